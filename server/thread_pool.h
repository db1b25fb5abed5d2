// Threads for work that must stay off gRPC's threads and off the device's.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

namespace vernier::server {

// Starts each line's tasks in the order they are posted, and takes the lines in turn. Unlike
// oneTBB's, the tasks may block. Thread-safe.
class ThreadPool {
 public:
  explicit ThreadPool(int threads);
  ~ThreadPool();  // Runs what is still queued first.

  void Post(std::function<void()> task, uint64_t line = 0);

 private:
  std::function<void()> Take();  // Waits for a task. Null once the pool is closed and empty.

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<uint64_t, std::deque<std::function<void()>>> lines_;  // None is empty.
  uint64_t last_line_ = 0;
  bool closed_ = false;
  std::vector<std::jthread> threads_;
};

}  // namespace vernier::server
