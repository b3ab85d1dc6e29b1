#include "helpers.hpp"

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
constexpr std::chrono::microseconds kPatience{500};

// A seat is null without a thread, else one of these two marks or the Helpers on offer to it.
char idle;
char busy;
std::atomic<void*> seats[256];

bool change(std::atomic<void*>& seat, void* from, void* to) {
  return seat.load() == from && seat.compare_exchange_strong(from, to);
}

#ifndef _WIN32
[[maybe_unused]] const int forget_threads_in_child = pthread_atfork(nullptr, nullptr, [] {
  for (auto& seat : seats) seat = nullptr;
});
#endif

}  // namespace

Helpers::Helpers(int count, const std::function<void()>& work) : work_(work) {
  seats_.reserve(static_cast<std::size_t>(count));
  for (auto& seat : seats) {
    if (static_cast<int>(seats_.size()) == count) break;
    if (change(seat, nullptr, this)) {
      try {
        std::thread(serve, &seat).detach();
      } catch (const std::exception&) {
        seat = nullptr;  // the system has no more threads to give
        break;
      }
    } else if (!change(seat, &idle, this)) {
      continue;
    }
    seats_.push_back(&seat);
    ++unfinished_;
  }
}

void Helpers::finish(const std::function<void()>& meanwhile) {
  for (auto* seat : seats_) {
    if (change(*seat, this, &idle)) --unfinished_;
  }
  const auto start = Clock::now();
  while (unfinished_ > 0) {
    if (Clock::now() - start < 4 * kPatience) {
      std::this_thread::yield();
    } else {
      std::this_thread::sleep_for(kPatience / 4);
      meanwhile();
    }
  }
}

void Helpers::serve(std::atomic<void*>* seat) {
  for (auto since = Clock::now();; std::this_thread::yield()) {
    void* const offer = seat->load();
    if (offer == &idle) {
      if (Clock::now() - since > kPatience && change(*seat, &idle, nullptr)) return;
    } else if (change(*seat, offer, &busy)) {
      auto* const helpers = static_cast<Helpers*>(offer);
      helpers->work_();
      *seat = &idle;
      --helpers->unfinished_;
      since = Clock::now();
    }
  }
}

}  // namespace floodplane
