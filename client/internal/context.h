// What the copies of a Client, and their open calls, share.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/time/time.h"
#include "client/connection.h"
#include "client/internal/batcher.h"
#include "client/internal/retry.h"
#include "client/options.h"

namespace vernier::internal {

struct Context {
  Context(std::shared_ptr<const Connection> opened, const ClientOptions& settings)
      : connection(std::move(opened)), options(settings) {
    if (options.pipelines > 0) batcher = std::make_unique<Batcher>(connection, options.pipelines);
  }

  absl::Time Deadline(absl::Duration timeout = absl::InfiniteDuration()) const {
    timeout = std::min(timeout, options.timeout);
    return timeout == absl::InfiniteDuration() ? absl::InfiniteFuture()
                                               : connection->Now() + timeout;
  }

  // For a request that lists ids, and cannot be divided.
  absl::Status CheckFits(const google::protobuf::MessageLite& request) const {
    const auto bytes = static_cast<int64_t>(request.ByteSizeLong());
    if (bytes <= options.max_request_bytes) return absl::OkStatus();
    return absl::InvalidArgumentError(
        "these ids take " + std::to_string(bytes) + " bytes, and a request holds " +
        std::to_string(options.max_request_bytes) + ": make several calls");
  }

  Attempts AttemptsUntil(absl::Time deadline,
                         Idempotency idempotency = Idempotency::kIdempotent) const {
    return {options.retry, options.backoff, idempotency, deadline};
  }

  // Repeats attempt(deadline) as far as the options allow.
  template <typename Attempt>
  auto Retry(Idempotency idempotency, absl::Time deadline, const Attempt& attempt) const {
    return RetryLoop(AttemptsUntil(deadline, idempotency), *connection,
                     [&] { return attempt(deadline); });
  }

  // The same for method(connection, requests..., deadline), under the client's own timeout.
  template <typename Method, typename... Requests>
  auto Call(Idempotency idempotency, Method method, const Requests&... requests) const {
    return Retry(idempotency, Deadline(), [&](absl::Time deadline) {
      return std::invoke(method, *connection, requests..., deadline);
    });
  }

  std::shared_ptr<const Connection> connection;
  ClientOptions options;
  std::unique_ptr<Batcher> batcher;  // Null without pipelines.
};

}  // namespace vernier::internal
