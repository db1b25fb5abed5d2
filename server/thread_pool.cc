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

void ThreadPool::Post(std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  tasks_.push_back(std::move(task));
  changed_.notify_one();
}

std::function<void()> ThreadPool::Take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return closed_ || !tasks_.empty(); });
  if (tasks_.empty()) return nullptr;
  std::function<void()> task = std::move(tasks_.front());
  tasks_.pop_front();
  return task;
}

}  // namespace vernier::server
