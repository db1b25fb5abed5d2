#include "kernels/fleet/crew.h"

#include <new>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"

namespace vernier::kernels {

absl::Status Crew::ForEach(size_t count, absl::FunctionRef<absl::Status(size_t)> body) {
  if (count == 0) return absl::OkStatus();
  std::vector<std::future<absl::Status>> others;
  // Even after an exception, since they use the caller's stack.
  const absl::Cleanup wait = [&] {
    for (const auto& other : others) {
      if (other.valid()) other.wait();
    }
  };
  for (size_t i = 1; i < count; ++i) {
    Task task([body, i] { return body(i); });
    others.push_back(task.get_future());
    Start(std::move(task));
  }
  absl::Status status = body(0);
  for (auto& other : others) status.Update(other.get());
  return status;
}

void Crew::Start(Task task) try {
  const std::scoped_lock lock(mutex_);
  if (idle_ <= tasks_.size()) {
    threads_.emplace_back([this](const std::stop_token& stop) { Work(stop); });
    ++idle_;
  }
  tasks_.push_back(std::move(task));
  posted_.notify_one();
} catch (const std::system_error&) {
  throw std::bad_alloc();  // There is no room for another thread.
}

void Crew::Work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (posted_.wait(lock, stop, [&] { return !tasks_.empty(); })) {
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    --idle_;
    lock.unlock();
    task();
    lock.lock();
    ++idle_;
  }
}

}  // namespace vernier::kernels
