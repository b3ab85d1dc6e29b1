#include "runtime/thread_pool.hpp"

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <thread>

#ifndef _WIN32
#include <pthread.h>
#include <sys/resource.h>
#endif
#ifdef __MINGW32__
#include <process.h>
#endif

namespace floodplane {
namespace {

using Clock = std::chrono::steady_clock;

// Longer than the Python code between two loops of one call takes.
constexpr std::chrono::microseconds kIdleTime{500};

// Enough for a thread's exception state, even where each allocation takes a page of its own.
constexpr std::size_t kSpareBytes = 1 << 16;

// A slot is null without a thread, else one of these two marks or the SharedWork on offer to it.
char idle;
char busy;
std::atomic<void*> slots[256];

bool change(std::atomic<void*>& slot, void* from, void* to) {
  return slot.load() == from && slot.compare_exchange_strong(from, to);
}

// Not `new (std::nothrow)`, which throws and catches inside.
bool has_spare_memory() {
  void* const volatile spare = std::malloc(kSpareBytes);
  const bool found = spare != nullptr;
  std::free(spare);
  return found;
}

bool memory_is_limited() {
#ifndef _WIN32
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit;
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) return true;
  }
#endif
  return false;
}

// Returns false if the system has no more threads to give.
template <void (*kServe)(std::atomic<void*>*)>
bool start_thread(std::atomic<void*>* slot) {
#ifdef __MINGW32__
  // Its std::thread can crash when many short threads are detached at once.
  const auto run = [](void* given) { kServe(static_cast<std::atomic<void*>*>(given)); };
  return _beginthread(run, 0, slot) != static_cast<std::uintptr_t>(-1);
#else
  try {
    std::thread(kServe, slot).detach();
    return true;
  } catch (const std::exception&) {
    return false;
  }
#endif
}

#ifndef _WIN32
[[maybe_unused]] const int forget_threads_in_child = pthread_atfork(nullptr, nullptr, [] {
  for (auto& slot : slots) slot = nullptr;
});
#endif

}  // namespace

void prepare_to_throw() { static_cast<void>(std::current_exception()); }

// Under a memory limit, threads start one at a time and the work is held back until all have.
// Otherwise one could take the spare memory that another has just found and is about to use.
SharedWork::SharedWork(int count, const std::function<void()>& work)
    : work_(work), held_back_(count > 0 && memory_is_limited()) {
  slots_.reserve(static_cast<std::size_t>(count));
  for (auto& slot : slots) {
    if (static_cast<int>(slots_.size()) == count) break;
    if (change(slot, nullptr, this)) {
      if (!start_thread<serve>(&slot)) {
        slot = nullptr;
        break;
      }
      while (held_back_ && slot == this) std::this_thread::yield();
    } else if (!change(slot, &idle, this)) {
      continue;
    }
    slots_.push_back(&slot);
    ++unfinished_;
  }
  held_back_ = false;
}

void SharedWork::finish(const std::function<void()>& meanwhile) {
  for (auto* slot : slots_) {
    if (change(*slot, this, &idle)) --unfinished_;
  }
  const auto start = Clock::now();
  while (unfinished_ > 0) {
    if (Clock::now() - start < 4 * kIdleTime) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(kIdleTime / 4);
      meanwhile();
    }
  }
}

void SharedWork::serve(std::atomic<void*>* slot) {
  const bool can_work = has_spare_memory();
  if (can_work) prepare_to_throw();
  for (auto since = Clock::now();; std::this_thread::yield()) {
    void* const offer = slot->load();
    if (offer == &idle) {
      if (Clock::now() - since > kIdleTime && change(*slot, &idle, nullptr)) return;
    } else if (change(*slot, offer, &busy)) {
      auto* const shared = static_cast<SharedWork*>(offer);
      while (shared->held_back_) std::this_thread::yield();
      if (can_work) shared->work_();
      *slot = &idle;
      --shared->unfinished_;
      since = Clock::now();
    }
  }
}

}  // namespace floodplane
