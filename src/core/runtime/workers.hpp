// The threads of one call, and stopping it early.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <functional>
#include <thread>

#include "grid/bits.hpp"

namespace floodplane {

struct Interrupted {};

class Workers {
 public:
  // With `shares_cpus`, the threads are divided among the calls that are running. `interrupted`,
  // which may be null, is asked now and then, and only on the calling thread.
  Workers(int threads, bool shares_cpus, bool (*interrupted)());
  ~Workers();
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;

  int threads() const { return threads_; }

  // Throws Interrupted if the call is to stop. Any of the threads may call this.
  void check();

  // Calls task(0) to task(count - 1), and rethrows the first exception.
  void run(Index count, const std::function<void(Index)>& task);

  // Calls task(begin, end) on ranges of at most `grain` that cover 0 to count.
  template <class Task>
  void run_ranges(Index count, Index grain, Task task) {
    grain = std::max<Index>(1, std::min(grain, (count + threads_ - 1) / threads_));
    // Tasks that run at the same time lie far apart, or they would race to fault in the same pages.
    const Index share = ((count + grain - 1) / grain + threads_ - 1) / threads_;
    run(share * threads_, [&](Index k) {
      const Index begin = (k % threads_ * share + k / threads_) * grain;
      if (begin < count) task(begin, std::min(count, begin + grain));
    });
  }

 private:
  using Clock = std::chrono::steady_clock;

  int threads_;
  bool (*interrupted_)();
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_check_{};
  std::atomic<bool> stopped_{false};
};

// Words to a task: a few tens of microseconds, so that threads finish together.
constexpr Index kTaskWords = 8192;

// Checks for an interrupt from inside a long loop, too rarely to cost anything.
class InterruptCheck {
 public:
  explicit InterruptCheck(Workers& workers) : workers_(workers) {}

  void add(Index work) {
    if ((work_ += work) < kTaskWords) return;
    work_ = 0;
    workers_.check();
  }

 private:
  Workers& workers_;
  Index work_ = 0;
};

}  // namespace floodplane
