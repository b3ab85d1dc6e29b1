// Large scratch arrays, left uninitialised so that pages which stay unused take no memory.
#pragma once

#include <algorithm>
#include <memory>
#include <type_traits>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "grid/bits.hpp"

namespace floodplane {

struct FreeScratch {
  void* allocation = nullptr;  // which may begin before the array

  void operator()(const void*) const { ::operator delete(allocation); }
};

template <class T>
using Scratch = std::unique_ptr<T[], FreeScratch>;

template <class T>
Scratch<T> scratch_array(Index count) {
  static_assert(std::is_trivial_v<T>);
  const std::size_t size = static_cast<std::size_t>(count) * sizeof(T);
#ifdef MADV_HUGEPAGE
  // Touching fresh small pages can cost more than the work that is done in them. So the array
  // starts on a huge page, and gets every one that it fills to three quarters.
  constexpr std::size_t kHugePage = 1 << 21;
  if (const std::size_t huge = (size + kHugePage / 4) / kHugePage * kHugePage) {
    std::size_t room = std::max(size, huge) + kHugePage;
    const FreeScratch owner{::operator new(room)};
    void* start = owner.allocation;
    madvise(std::align(kHugePage, huge, start, room), huge, MADV_HUGEPAGE);
    return {static_cast<T*>(start), owner};
  }
#endif
  void* const start = ::operator new(size);
  return {static_cast<T*>(start), FreeScratch{start}};
}

}  // namespace floodplane
