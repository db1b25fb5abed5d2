#include "client/internal/retry.h"

#include <algorithm>
#include <future>
#include <memory>
#include <random>
#include <string>

#include "client/errors.h"

namespace vernier::internal {
namespace {

bool MayRepeat(const absl::Status& failure, Idempotency idempotency) {
  if (!absl::IsUnavailable(failure) && !absl::IsAborted(failure)) return false;
  if (idempotency == Idempotency::kIdempotent) return true;
  const std::string reason = ReasonOf(failure);
  return reason == "OVERLOADED" || reason == "TOO_MANY_CALLS";
}

// So that callers who were refused together do not return together.
double Jitter() {
  thread_local std::minstd_rand random(std::random_device{}());
  return std::uniform_real_distribution(0.5, 1.0)(random);
}

}  // namespace

Attempts::Attempts(const RetryPolicy& retry, const BackoffPolicy& backoff, Idempotency idempotency,
                   absl::Time deadline)
    : left_(retry.max_attempts),
      backoff_(backoff),
      idempotency_(idempotency),
      deadline_(deadline) {}

std::optional<absl::Duration> Attempts::DelayAfter(const absl::Status& failure, absl::Time now) {
  if (left_ <= 1 || !MayRepeat(failure, idempotency_)) return std::nullopt;
  --left_;
  const absl::Duration bound = std::min(backoff_.initial, backoff_.maximum);
  backoff_.initial = bound * backoff_.multiplier;
  const absl::Duration delay =
      RetryDelayOf(failure).value_or(absl::ZeroDuration()) + bound * Jitter();
  if (now + delay >= deadline_) return std::nullopt;
  return delay;
}

bool Attempts::WaitAfter(const absl::Status& failure, const Connection& clock) {
  const std::optional<absl::Duration> delay = DelayAfter(failure, clock.Now());
  if (!delay) return false;
  const auto passed = std::make_shared<std::promise<void>>();
  clock.After(*delay, [passed] { passed->set_value(); });
  passed->get_future().wait();
  return true;
}

}  // namespace vernier::internal
