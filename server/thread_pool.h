// Threads for work that must stay off gRPC's threads and off the device's.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace vernier::server {

// Starts tasks in the order they are posted. Unlike oneTBB's, they may block. Thread-safe.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);
  ~ThreadPool();  // Runs what is still queued first.

  void Post(std::function<void()> task);

 private:
  std::function<void()> Take();  // Waits for a task. Null once the pool is closed and empty.

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> tasks_;
  bool closed_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace vernier::server
