// Threads that each wait for one device, so that a call can use several at once.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <future>
#include <mutex>
#include <stop_token>
#include <thread>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace vernier::kernels {

// For a body of Crew::ForEach to leave its result.
template <typename T>
absl::Status Assign(T& to, absl::StatusOr<T> from) {
  if (!from.ok()) return from.status();
  to = *std::move(from);
  return absl::OkStatus();
}

// It keeps as many threads as have been needed at once, so a search never waits behind a load.
// Thread-safe.
class Crew {
 public:
  // Runs body(0) to body(count - 1) side by side, the first on this thread, and waits for them all.
  // Gives the first failure, or throws what a body threw.
  absl::Status ForEach(size_t count, absl::FunctionRef<absl::Status(size_t)> body);

 private:
  using Task = std::packaged_task<absl::Status()>;

  void Start(Task task);
  void Work(const std::stop_token& stop);

  std::mutex mutex_;
  std::condition_variable_any posted_;
  std::deque<Task> tasks_;
  size_t idle_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace vernier::kernels
