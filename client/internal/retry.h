// The one rule for repeating a call, whether it blocks, streams or calls back.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/options.h"

namespace vernier::internal {

// A call that is not idempotent is repeated only if the server refused it before it began.
enum class Idempotency : uint8_t { kIdempotent, kNonIdempotent };

// UNAVAILABLE, for a call that was turned away unread, for a cause that passes.
absl::Status RefusedUnread(const std::string& message);
// Whether a failure is that, or the refusal of a server that is only busy.
bool WasRefusedUnread(const absl::Status& failure);

class Attempts {
 public:
  Attempts(const RetryPolicy& retry, const BackoffPolicy& backoff, Idempotency idempotency,
           absl::Time deadline);

  // Counts a failed attempt. How long to wait before the next, or nothing if there is to be none.
  std::optional<absl::Duration> DelayAfter(const absl::Status& failure, absl::Time now);

 private:
  int left_;
  BackoffPolicy backoff_;  // Its `initial` is the bound of the next wait.
  Idempotency idempotency_;
  absl::Time deadline_;
};

}  // namespace vernier::internal
