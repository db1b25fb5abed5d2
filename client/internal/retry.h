// The one rule for repeating a call, whether it blocks, streams or calls back.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/connection.h"
#include "client/options.h"

namespace vernier::internal {

// A call that is not idempotent is repeated only if the server refused it before it began.
enum class Idempotency : uint8_t { kIdempotent, kNonIdempotent };

class Attempts {
 public:
  Attempts(const RetryPolicy& retry, const BackoffPolicy& backoff, Idempotency idempotency,
           absl::Time deadline);

  // Counts a failed attempt. How long to wait before the next, or nothing if there is to be none.
  std::optional<absl::Duration> DelayAfter(const absl::Status& failure, absl::Time now);

  // The same, but waits that long. False if there is to be no next attempt.
  bool WaitAfter(const absl::Status& failure, const Connection& clock);

 private:
  int left_;
  BackoffPolicy backoff_;  // Its `initial` is the bound of the next wait.
  Idempotency idempotency_;
  absl::Time deadline_;
};

// The outcome of the last attempt, which is a Status or a StatusOr.
template <typename Attempt>
auto RetryLoop(Attempts attempts, const Connection& clock, const Attempt& attempt) {
  for (;;) {
    auto outcome = attempt();
    if (outcome.ok()) return outcome;
    if constexpr (requires { outcome.status(); }) {
      if (!attempts.WaitAfter(outcome.status(), clock)) return outcome;
    } else {
      if (!attempts.WaitAfter(outcome, clock)) return outcome;
    }
  }
}

}  // namespace vernier::internal
