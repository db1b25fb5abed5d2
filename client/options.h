// The settings of a Client.
#pragma once

#include <cstdint>

#include "absl/time/time.h"

namespace vernier {

// Whether to try again. Only a failure that may pass is: UNAVAILABLE, or the ABORTED of a split
// query that met a write.
struct RetryPolicy {
  int max_attempts = 5;  // The first included, so 1 turns retries off.
};

// When to try again. Each wait is drawn from the upper half of a bound that grows, and is added to
// any delay that the server asked for.
struct BackoffPolicy {
  absl::Duration initial = absl::Milliseconds(50);
  absl::Duration maximum = absl::Seconds(5);
  double multiplier = 2;
};

struct ClientOptions {
  // The longest that any call may take, with its retries. A call's own timeout can only shorten it.
  absl::Duration timeout = absl::InfiniteDuration();
  RetryPolicy retry;
  BackoffPolicy backoff;
  // The most connections to the server. One is made only when all the others are busy.
  int connections = 8;
  // Sends the small queries of blocking and asynchronous calls, from all threads, in shared
  // messages on this many Pipeline streams. With 0, each query is a call of its own.
  int pipelines = 0;
  // Queries that would make a larger request are sent as several. This is the server's limit.
  int64_t max_request_bytes = int64_t{64} << 20;
};

}  // namespace vernier
