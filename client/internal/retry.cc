#include "client/internal/retry.h"

#include <algorithm>
#include <random>
#include <string>

#include "absl/strings/cord.h"
#include "client/errors.h"

namespace vernier::internal {
namespace {

constexpr char kUnread[] = "vernier/refused-unread";

bool MayRepeat(const absl::Status& failure, Idempotency idempotency) {
  // A server that is stopping cancels the calls that cross its GOAWAY, or outlast its grace.
  if (!absl::IsUnavailable(failure) && !absl::IsAborted(failure) && !absl::IsCancelled(failure)) {
    return false;
  }
  return idempotency == Idempotency::kIdempotent || WasRefusedUnread(failure);
}

// So that callers who were refused together do not return together.
double Jitter() {
  thread_local std::minstd_rand random(std::random_device{}());
  return std::uniform_real_distribution(0.5, 1.0)(random);
}

}  // namespace

absl::Status RefusedUnread(const std::string& message) {
  absl::Status status = absl::UnavailableError(message);
  status.SetPayload(kUnread, absl::Cord());
  return status;
}

bool WasRefusedUnread(const absl::Status& failure) {
  const std::string reason = ReasonOf(failure);
  return reason == "OVERLOADED" || reason == "TOO_MANY_CALLS" || failure.GetPayload(kUnread);
}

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

}  // namespace vernier::internal
