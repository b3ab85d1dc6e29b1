#include "runtime/workers.hpp"

#include <exception>

#include "runtime/thread_pool.hpp"

namespace floodplane {
namespace {

// Asking takes the interpreter's lock, which another thread may hold for milliseconds.
constexpr std::chrono::milliseconds kCheckInterval{100};

std::atomic<int> running_calls{0};

}  // namespace

Workers::Workers(int threads, bool shares_cpus, bool (*interrupted)()) : interrupted_(interrupted) {
  prepare_to_throw();
  const int calls = ++running_calls;
  threads_ = std::max(1, shares_cpus ? threads / calls : threads);
}

Workers::~Workers() { --running_calls; }

void Workers::check() {
  if (stopped_.load(std::memory_order_relaxed)) throw Interrupted{};
  if (!interrupted_ || std::this_thread::get_id() != caller_) return;
  const auto now = Clock::now();
  if (now < next_check_) return;
  const bool first_time = next_check_ == Clock::time_point{};
  next_check_ = now + kCheckInterval;
  if (!first_time && interrupted_()) throw Interrupted{};
}

void Workers::run(Index count, const std::function<void(Index)>& task) {
  if (threads_ == 1) {
    for (Index k = 0; k < count; ++k) check(), task(k);
    return;
  }
  std::atomic<Index> next{0};
  std::exception_ptr failure;
  const auto guarded = [&](const auto& action) {
    try {
      action();
    } catch (...) {
      if (!stopped_.exchange(true)) failure = std::current_exception();
    }
  };
  const std::function<void()> work = [&] {
    guarded([&] {
      for (Index k = next++; k < count; k = next++) {
        check();
        task(k);
      }
    });
  };

  const std::function<void()> keep_checking = [&] { guarded([&] { check(); }); };
  SharedWork shared(static_cast<int>(std::clamp<Index>(count, 1, threads_)) - 1, work);
  work();
  shared.finish(keep_checking);
  if (failure) std::rethrow_exception(failure);
}

}  // namespace floodplane
