#include "runtime/thread_pool.hpp"

#include <chrono>
#include <exception>
#include <thread>

#ifndef _WIN32
#include <pthread.h>
#endif

namespace floodplane {
namespace {

using Clock = std::chrono::steady_clock;

// Longer than the Python code between two loops of one call takes.
constexpr std::chrono::microseconds kIdleTime{500};

// A slot is null without a thread, else one of these two marks or the SharedWork on offer to it.
char idle;
char busy;
std::atomic<void*> slots[256];

bool change(std::atomic<void*>& slot, void* from, void* to) {
  return slot.load() == from && slot.compare_exchange_strong(from, to);
}

#ifndef _WIN32
[[maybe_unused]] const int forget_threads_in_child = pthread_atfork(nullptr, nullptr, [] {
  for (auto& slot : slots) slot = nullptr;
});
#endif

}  // namespace

SharedWork::SharedWork(int count, const std::function<void()>& work) : work_(work) {
  slots_.reserve(static_cast<std::size_t>(count));
  for (auto& slot : slots) {
    if (static_cast<int>(slots_.size()) == count) break;
    if (change(slot, nullptr, this)) {
      try {
        std::thread(serve, &slot).detach();
      } catch (const std::exception&) {
        slot = nullptr;  // the system has no more threads to give
        break;
      }
    } else if (!change(slot, &idle, this)) {
      continue;
    }
    slots_.push_back(&slot);
    ++unfinished_;
  }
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
  for (auto since = Clock::now();; std::this_thread::yield()) {
    void* const offer = slot->load();
    if (offer == &idle) {
      if (Clock::now() - since > kIdleTime && change(*slot, &idle, nullptr)) return;
    } else if (change(*slot, offer, &busy)) {
      auto* const shared = static_cast<SharedWork*>(offer);
      shared->work_();
      *slot = &idle;
      --shared->unfinished_;
      since = Clock::now();
    }
  }
}

}  // namespace floodplane
