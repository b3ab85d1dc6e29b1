// Reconstruction by any steps, for scikit-image's odd footprints.
//
// A step that has no opposite makes passes one-way, and then basins cannot be merged. So a sweep
// each way does what it can, and the cells that still have something to pass on are taken from the
// highest down.
#pragma once

#include <cstdlib>
#include <queue>
#include <utility>
#include <vector>

#include "runtime/workers.hpp"

namespace floodplane {

// Both arrays are flat, with no NaN, and padded with minus infinity as far as any step reaches.
template <class T>
void dilate_under(T* levels, const T* mask, Index count, const std::vector<Index>& steps,
                  Workers& workers) {
  Index reach = 0;
  for (const Index step : steps) reach = std::max(reach, std::abs(step));
  InterruptCheck interrupts(workers);
  std::priority_queue<std::pair<T, Index>> queue;
  // Raises a cell's neighbours, and queues those that lie after `done`.
  const auto pass_on = [&](Index cell, Index done) {
    const T own = levels[cell];
    for (const Index step : steps) {
      const Index other = cell + step;
      const T level = std::min(own, mask[other]);
      if (level <= levels[other]) continue;
      levels[other] = level;
      if (other > done && other >= reach && other < count - reach) queue.push({level, other});
    }
    interrupts.add(1);
  };
  for (Index cell = reach; cell < count - reach; ++cell) pass_on(cell, count);
  for (Index cell = count - reach; cell-- > reach;) pass_on(cell, cell);
  while (!queue.empty()) {
    const auto [level, cell] = queue.top();
    queue.pop();
    if (level == levels[cell]) pass_on(cell, -1);
  }
}

}  // namespace floodplane
