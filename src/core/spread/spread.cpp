#include "spread/spread.hpp"

#include "spread/slices.hpp"
#include "spread/stack.hpp"
#include "spread/sweep.hpp"
#include "spread/unite.hpp"
#include "spread/work_list.hpp"

namespace floodplane {
namespace {

constexpr int kLastSweep = 254;

bool finish_by_lists(std::vector<WorkList>& lists, const Byte* changed_in, int oldest,
                     Workers& workers) {
  const Index count = static_cast<Index>(lists.size());
  std::atomic<bool> going{true};
  workers.run(count, [&](Index s) {
    if (going && !lists[s].spread_from_changes(changed_in, oldest, workers)) going = false;
  });
  while (going && count > 1) {
    bool done = true;
    for (WorkList& list : lists) {
      if (!list.list_seams()) return false;
      done &= list.is_empty();
    }
    if (done) break;
    workers.run(count, [&](Index s) {
      if (!lists[s].spread(workers)) going = false;
    });
  }
  return going;
}

// Sweeps and the work list. Returns whether the region is complete.
bool advance(const Grid& grid, const Word* open, Word* reached, const Effort& effort,
             Workers& workers) {
  const std::vector<Strip> strips = cut_into_strips(grid, workers.threads());
  const int count = static_cast<int>(strips.size());
  std::vector<Byte> changed_in(static_cast<std::size_t>(grid.rows));
  std::vector<Sweeper> sweepers;
  for (Strip strip : strips) sweepers.emplace_back(grid, strip, open, reached, changed_in.data());

  std::vector<Index> gains(strips.size());
  // A sweep by slices passes over what has not changed faster than the work list does.
  const double least_share = SliceSweeper::suits(grid) ? 0 : effort.least_gain;
  const double least_gain = least_share * static_cast<double>(grid.size()) / count;
  Index total_gain = 0;
  int number = 1;
  for (bool worthwhile = true; worthwhile; ++number) {
    // Neighbouring strips go opposite ways, so both reach their seam, and then both leave it.
    workers.run(count, [&](Index s) {
      gains[s] = sweepers[s].has_changes(number)
                     ? sweepers[s].sweep(number, (number + s) % 2, workers)
                     : 0;
    });
    bool done = true;
    for (Sweeper& sweeper : sweepers) {
      if (count > 1) sweeper.cross_seams(number);
      done &= !sweeper.has_changes(number + 1);
    }
    if (done) return true;
    for (Index gain : gains) total_gain += gain;
    const Index best = *std::max_element(gains.begin(), gains.end());
    worthwhile = number < std::min(kLastSweep, effort.most_sweeps + count - 1) &&
                 (number == 1 || static_cast<double>(best) >= least_gain);
  }

  const auto budget = static_cast<Index>(effort.visits_per_gain * static_cast<double>(total_gain));
  std::vector<WorkList> lists;
  for (Strip strip : strips) {
    lists.emplace_back(grid, strip, open, reached, std::max(budget, effort.least_visits));
  }
  return finish_by_lists(lists, changed_in.data(), sweepers[0].oldest_change(number), workers);
}

}  // namespace

void spread(const Graph& graph, Word* reached, const Effort& effort, Workers& workers) {
  if (effort.stack_visits && !graph.links &&
      spread_by_stack(graph.grid, graph.open, reached, effort.stack_visits, workers))
    return;
  if (graph.links || !effort.most_sweeps) {
    std::transform(reached, reached + graph.grid.size(), graph.open, reached, std::bit_and<>());
  } else if (advance(graph.grid, graph.open, reached, effort, workers)) {
    return;
  }
  unite(graph, reached, effort.most_32_bit_labels, workers);
}

}  // namespace floodplane
