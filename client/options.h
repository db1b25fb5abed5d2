// The settings of a Client.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/time/time.h"

namespace vernier {

// Whether to try again. Only a failure that may pass is: UNAVAILABLE, the CANCELLED of a
// server that is stopping, or the ABORTED of a split query that met a write. To go to another
// server costs no attempt.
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

// How the client and its servers know each other. The files may be replaced at any time: a new
// token is sent within a second, and new certificates serve the next connection. If they cannot be
// read, calls fail with FAILED_PRECONDITION; if only TLS finds them wrong, with UNAVAILABLE.
struct SecurityOptions {
  bool tls = false;         // Any of the next four turns it on too.
  std::string ca_file;      // PEM. Whom to trust, in place of the system's authorities.
  std::string cert_file;    // PEM. The client's own certificate chain, for mutual TLS.
  std::string key_file;     // PEM. Its private key.
  std::string server_name;  // What a server's certificate must name, in place of its address.
  std::string token_file;   // Holds a bearer token.
  // Without this or TLS, a token goes only to a loopback address or a Unix socket.
  bool allow_cleartext_token = false;
};

struct ClientOptions {
  // The longest that any call may take, with its retries. A call's own timeout can only shorten it.
  absl::Duration timeout = absl::InfiniteDuration();
  RetryPolicy retry;
  BackoffPolicy backoff;
  // The most connections to each server. One is made only when all the others are busy.
  int connections = 8;
  // Sends the small queries of blocking and asynchronous calls, from all threads, in shared
  // messages on this many Pipeline streams. With 0, each query is a call of its own.
  int pipelines = 0;
  // Queries that would make a larger request are sent as several. This is the server's limit.
  int64_t max_request_bytes = int64_t{64} << 20;
  SecurityOptions security;
  // Read replicas, which then share the queries. A DNS name stands for all of its addresses.
  std::vector<std::string> readers;
  // Takes a replica's answer however far behind it is. Otherwise an answer has all of this client's
  // writes, and all that were acknowledged before it first used the set.
  bool stale_reads = false;
};

}  // namespace vernier
