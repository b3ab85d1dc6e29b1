// Large scratch arrays, left uninitialised so that pages which stay unused take no memory.
#pragma once

#include <memory>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "grid/bits.hpp"

namespace floodplane {

template <class T>
std::unique_ptr<T[]> scratch_array(Index count) {
  std::unique_ptr<T[]> array(new T[static_cast<std::size_t>(count)]);
#ifdef MADV_HUGEPAGE
  // Touching fresh small pages can cost more than the work that is done in them.
  constexpr std::uintptr_t kHugePage = 1 << 21;
  const auto begin =
      (reinterpret_cast<std::uintptr_t>(array.get()) + kHugePage - 1) & ~(kHugePage - 1);
  const auto end = reinterpret_cast<std::uintptr_t>(array.get() + count) & ~(kHugePage - 1);
  if (begin < end) madvise(reinterpret_cast<void*>(begin), end - begin, MADV_HUGEPAGE);
#endif
  return array;
}

}  // namespace floodplane
