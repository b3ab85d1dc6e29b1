// The class Pieces as Python holds it. Its methods are bound in pieces.cpp and shapes.cpp.
#pragma once

#include <variant>

#include "bindings/call.hpp"
#include "pieces/pieces.hpp"
#include "runtime/simd.hpp"

namespace floodplane {

using AnyPieces = std::variant<Pieces<std::uint32_t>, Pieces<Index>>;

// Finds the pieces of a mask. With a rule, neighbours are joined only if they meet it.
AnyPieces find_pieces(const Grid& grid, const Word* open, const std::optional<LinkRule>& link_rule,
                      Index most_32_bit_labels, Workers& workers);

// Both builds can be loaded at once, and nanobind wants a type of its own from each.
template <bool kBuild>
struct PiecesOfBuild {
  nb::tuple layout;
  AnyPieces all;
};
using Bound = PiecesOfBuild<kVectorBuild>;

// A call of one of the methods.
class Method : public Call {
 public:
  explicit Method(const Bound& self)
      : Call(self.layout),
        count(std::visit([](const auto& pieces) { return pieces.count(); }, self.all)),
        parts(std::visit([](const auto& pieces) { return pieces.parts(); }, self.all)),
        all_(self.all) {}

  const Index count;
  const Index parts;

  View single(View view) {
    require(view.channels == 1, "one channel");
    return view;
  }

  // An array of one of the types that `with_number` knows.
  View numbers(nb::handle array) {
    const View image = single(view(array));
    require(!image.swapped && (image.kind != Kind::kFloat || image.item_size > 2),
            "native numbers");
    return image;
  }

  // Runs kernel(pieces, workers).
  template <class Kernel>
  void run(Kernel kernel, bool interruptible = true) {
    Call::run(
        [&](Workers& workers) {
          std::visit([&](const auto& pieces) { kernel(pieces, workers); }, all_);
        },
        interruptible);
  }

 private:
  const AnyPieces& all_;
};

inline bool are_below(Index limit, const Index* numbers, Index count) {
  return std::all_of(numbers, numbers + count, [=](Index n) { return n >= 0 && n < limit; });
}

void bind_shapes(nb::module_& module, nb::class_<Bound>& type);

}  // namespace floodplane
