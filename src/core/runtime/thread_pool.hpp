// The thread pool.
//
// A fill is several parallel loops of well under a millisecond each, too short to start threads
// for. So a thread waits a moment for the next loop, and then ends. No thread outlives a call by
// more than that moment, and nothing here takes a lock, so forking is safe at any time.
#pragma once

#include <atomic>
#include <functional>
#include <vector>

namespace floodplane {

// A thread's exception state is allocated at its first use, and glibc ends the process if that
// fails. So each thread calls this while there is memory, or it could not throw std::bad_alloc.
void prepare_to_throw();

// Offers `work`, which may not throw, to up to `count` other threads. Any number of them may take
// it up, or none, so the caller has to do the same work itself.
class SharedWork {
 public:
  SharedWork(int count, const std::function<void()>& work);
  SharedWork(const SharedWork&) = delete;
  SharedWork& operator=(const SharedWork&) = delete;

  // Withdraws the offer and waits for those that took it, calling `meanwhile` if that is long.
  // Must be called once, and `meanwhile` may not throw.
  void finish(const std::function<void()>& meanwhile);

 private:
  static void serve(std::atomic<void*>* slot);

  const std::function<void()>& work_;
  std::atomic<bool> held_back_;
  std::vector<std::atomic<void*>*> slots_;
  std::atomic<int> unfinished_{0};
};

}  // namespace floodplane
