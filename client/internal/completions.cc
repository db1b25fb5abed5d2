#include "client/internal/completions.h"

#include <algorithm>
#include <thread>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "grpcpp/alarm.h"

namespace vernier::internal {
namespace {

std::vector<grpc::CompletionQueue>* StartQueues() {
  auto* queues = new std::vector<grpc::CompletionQueue>(
      std::clamp(std::thread::hardware_concurrency() / 2, 2U, 8U));
  for (grpc::CompletionQueue& queue : *queues) {
    std::thread([&queue] {
      void* tag = nullptr;
      for (bool ok = false; queue.Next(&tag, &ok);) static_cast<Completion*>(tag)->Complete(ok);
    }).detach();
  }
  return queues;
}

struct Timer final : Completion {
  void Complete(bool /*ok*/) override {
    action();
    delete this;
  }

  std::function<void()> action;
  grpc::Alarm alarm;
};

}  // namespace

grpc::CompletionQueue& CompletionQueueFor(int index) {
  static std::vector<grpc::CompletionQueue>* const queues = StartQueues();
  return (*queues)[index % queues->size()];
}

void RunAfter(absl::Duration delay, std::function<void()> action) {
  auto* timer = new Timer;
  timer->action = std::move(action);
  timer->alarm.Set(&CompletionQueueFor(0), absl::ToChronoTime(absl::Now() + delay),
                   static_cast<Completion*>(timer));
}

}  // namespace vernier::internal
