#include "server/thread_pool.h"

#include <utility>

namespace vernier::server {

ThreadPool::ThreadPool(int threads) {
  for (int i = 0; i < threads; ++i) {
    threads_.emplace_back([this] {
      while (const std::function<void()> task = Take()) task();
    });
  }
}

ThreadPool::~ThreadPool() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

void ThreadPool::Post(std::function<void()> task, uint64_t line) {
  const std::scoped_lock lock(mutex_);
  lines_[line].push_back(std::move(task));
  changed_.notify_one();
}

std::function<void()> ThreadPool::Take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return closed_ || !lines_.empty(); });
  if (lines_.empty()) return nullptr;
  auto line = lines_.upper_bound(last_line_);
  if (line == lines_.end()) line = lines_.begin();
  last_line_ = line->first;
  std::function<void()> task = std::move(line->second.front());
  line->second.pop_front();
  if (line->second.empty()) lines_.erase(line);
  return task;
}

}  // namespace vernier::server
