// A flood that looks only at the words that it reaches, so a small region is as cheap in a huge
// array as in a small one. Each word costs far more than in a pass over a whole mask, which is
// why it has a budget.
#pragma once

#include <optional>
#include <vector>

#include "kernels/links.hpp"
#include "kernels/paint.hpp"
#include "kernels/select.hpp"

namespace floodplane {

struct Budget {
  Index visits;  // to words; looking at one for the first time counts too
  Index cells = std::numeric_limits<Index>::max();
};

// The region of the seeds, or nothing if finding it takes too many visits. Of a region with too
// many cells, it may give just a part that has too many.
// A seed is the position of its bit in a mask. `link_rule` may be null.
std::optional<std::vector<SparseWord>> flood_nearby(const Grid& grid,
                                                    const std::vector<Condition>& conditions,
                                                    const LinkRule* link_rule,
                                                    const std::vector<Index>& seeds, Budget budget,
                                                    Workers& workers);

}  // namespace floodplane
