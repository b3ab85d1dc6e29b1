#include "spread/offsets.hpp"

#include <cstdlib>
#include <utility>

namespace floodplane {
namespace {

// A step in terms of words: cells move `bits` up, and what spills over lands in the next word.
struct Jump {
  const Step* step;
  Index rows;
  Index words;
  int bits;
};

// A step that can be repeated inside one word.
struct Slide {
  int dx;
  const Word* allowed;

  // Takes it any number of times, by doubling. `from` has the cells that may take it.
  Word repeat(Word cells, Word from, Word open) const {
    if (dx > 0) {
      Word path = (from << dx) & open;
      for (int distance = dx; distance < 64 && (cells << distance) & path; distance *= 2) {
        cells |= (cells << distance) & path;
        path &= path << distance;
      }
    } else {
      Word path = (from >> -dx) & open;
      for (int distance = -dx; distance < 64 && (cells >> distance) & path; distance *= 2) {
        cells |= (cells >> distance) & path;
        path &= path >> distance;
      }
    }
    return cells;
  }
};

class Spreader {
 public:
  Spreader(const Grid& grid, const std::vector<Step>& steps, const Word* open, Word* reached)
      : grid_(grid),
        open_(open),
        reached_(reached),
        pending_(reached, reached + grid.size()),
        waiting_(static_cast<std::size_t>((grid.size() + 63) / 64)),
        reach_(grid.outer.size()),
        index_(grid.outer.size()) {
    for (const Step& step : steps) add(step);
    for (Index w = 0; w < grid.size(); ++w) {
      if (pending_[w]) enlist(w);
    }
  }

  // The newest block goes first, while its words are in the cache: on a photograph that is three
  // times as fast as taking the oldest.
  void run(InterruptCheck& interrupts) {
    while (!blocks_.empty()) {
      const Index block = blocks_.back();
      blocks_.pop_back();
      // The word at hand stays marked while it is visited, so its block is not listed again.
      for (Word& words = waiting_[block]; words;) {
        const int k = lowest_position(words);
        visit(64 * block + k);
        if (!pending_[64 * block + k]) words &= ~(Word{1} << k);
        interrupts.add(1 + static_cast<Index>(jumps_.size()));
      }
    }
  }

 private:
  void add(const Step& step) {
    Index rows = 0;
    for (std::size_t axis = 0; axis < grid_.outer.size(); ++axis) {
      rows = rows * grid_.outer[axis] + step.offset[axis];
      reach_[axis] = std::max(reach_[axis], std::abs(step.offset[axis]));
    }
    const Index dx = step.offset.back();
    const int bits = static_cast<int>(dx & 63);
    jumps_.push_back({&step, rows, (dx - bits) / 64, bits});
    if (rows == 0 && dx != 0 && std::abs(dx) < 64) {
      slides_.push_back({static_cast<int>(dx), step.allowed});
    }
  }

  // The list is of blocks of 64 words, so that words next to each other are visited together.
  void enlist(Index w) {
    if (!waiting_[w >> 6]) blocks_.push_back(w >> 6);
    set_bit(waiting_.data(), w, 1);
  }

  void go_to_row(Index row) {
    row_start_ = row * grid_.words;
    near_edge_ = false;
    for (std::size_t axis = index_.size(); axis-- > 0;) {
      const Index length = grid_.outer[axis];
      index_[axis] = axis > 0 ? row % length : row;
      if (axis > 0) row /= length;
      near_edge_ |= index_[axis] < reach_[axis] || index_[axis] + reach_[axis] >= length;
    }
  }

  bool leaves_grid(const Step& step) const {
    for (std::size_t axis = 0; axis < index_.size(); ++axis) {
      const Index position = index_[axis] + step.offset[axis];
      if (position < 0 || position >= grid_.outer[axis]) return true;
    }
    return false;
  }

  void visit(Index w) {
    if (w < row_start_ || w >= row_start_ + grid_.words) go_to_row(w / grid_.words);
    Word cells = std::exchange(pending_[w], 0);
    for (const Slide& slide : slides_) {
      const Word from = slide.allowed ? slide.allowed[w] : kAllBits;
      cells = slide.repeat(cells, from, open_[w] & ~reached_[w]);
      reached_[w] |= cells;
    }
    for (const Jump& jump : jumps_) {
      const Word moving = jump.step->allowed ? cells & jump.step->allowed[w] : cells;
      if (near_edge_ && leaves_grid(*jump.step)) continue;
      const Index start = row_start_ + jump.rows * grid_.words;
      const Index i = w - row_start_ + jump.words;
      enter(start, i, moving << jump.bits);
      if (jump.bits) enter(start, i + 1, moving >> (64 - jump.bits));
    }
  }

  void enter(Index row_start, Index i, Word cells) {
    if (i < 0 || i >= grid_.words) return;
    const Index w = row_start + i;
    cells &= open_[w] & ~reached_[w];
    if (!cells) return;
    reached_[w] |= cells;
    pending_[w] |= cells;
    enlist(w);
  }

  const Grid& grid_;
  const Word* open_;
  Word* reached_;
  std::vector<Word> pending_;  // reached cells that have not stepped yet
  std::vector<Word> waiting_;  // a bit for each word with pending cells
  std::vector<Index> blocks_;  // the words of `waiting_` that are not zero
  std::vector<Jump> jumps_;
  std::vector<Slide> slides_;
  std::vector<Index> reach_;  // the longest step on each outer axis

  // The row at hand.
  std::vector<Index> index_;
  Index row_start_ = grid_.size();
  bool near_edge_ = false;
};

}  // namespace

void spread_by_offsets(const Grid& grid, const std::vector<Step>& steps, const Word* open,
                       Word* reached, Workers& workers) {
  InterruptCheck interrupts(workers);
  Spreader(grid, steps, open, reached).run(interrupts);
}

}  // namespace floodplane
