#include "server/rpc/open_calls.h"

#include <condition_variable>
#include <utility>

#include "server/rpc/errors.h"
#include "spdlog/spdlog.h"

namespace vernier::server {

OpenCalls::Ticket::Ticket(OpenCalls& calls, std::function<void()> cancel)
    : calls_(calls), cancel_(std::move(cancel)) {
  const std::scoped_lock lock(calls_.mutex_);
  admitted_ = std::ssize(calls_.tickets_) < calls_.max_calls_;
  place_ = calls_.tickets_.insert(calls_.tickets_.end(), this);
}

OpenCalls::Ticket::~Ticket() {
  const std::scoped_lock lock(calls_.mutex_);
  calls_.tickets_.erase(place_);
}

absl::Status OpenCalls::Ticket::Admit() const {
  if (admitted_) return absl::OkStatus();
  return RetryAfter(std::chrono::milliseconds(50),
                    Error(v1::ERROR_REASON_TOO_MANY_CALLS, "The server has ", calls_.max_calls_,
                          " calls open, which is the most; try again shortly."));
}

OpenCalls::OpenCalls(int max_calls, std::chrono::milliseconds stall_timeout)
    : max_calls_(max_calls),
      stall_timeout_(stall_timeout),
      watchdog_([this](const std::stop_token& stop) { Watch(stop); }) {}

int OpenCalls::size() const {
  const std::scoped_lock lock(mutex_);
  return static_cast<int>(tickets_.size());
}

void OpenCalls::Watch(const std::stop_token& stop) {
  std::condition_variable_any stopping;
  std::unique_lock lock(mutex_);
  while (
      !stopping.wait_for(lock, stop, stall_timeout_ / 4, [&] { return stop.stop_requested(); })) {
    const Clock::time_point now = Clock::now();
    int stalled = 0;
    for (Ticket* ticket : tickets_) {
      if (now < ticket->stalls_at_.load()) continue;
      ticket->StopWaiting();
      ticket->cancel_();
      ++stalled;
    }
    if (stalled > 0) {
      spdlog::warn("Cancelled {} call(s) whose client stalled for {} ms", stalled,
                   stall_timeout_.count());
    }
  }
}

}  // namespace vernier::server
