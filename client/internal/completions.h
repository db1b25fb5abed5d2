// The threads that carry on asynchronous gRPC operations.
#pragma once

#include <functional>

#include "absl/time/time.h"
#include "grpcpp/completion_queue.h"

namespace vernier::internal {

// The tag of an operation.
class Completion {
 public:
  virtual ~Completion() = default;
  virtual void Complete(bool ok) = 0;
};

// One of a few queues whose tags are Completions, each with a thread that runs them. They start on
// first use and last as long as the process, so a completion may destroy any Client.
grpc::CompletionQueue& CompletionQueueFor(int index);

// Runs `action` on one of those threads.
void RunAfter(absl::Duration delay, std::function<void()> action);

}  // namespace vernier::internal
