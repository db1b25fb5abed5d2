// Errors, as callers see them.
#pragma once

#include <chrono>

#include "absl/status/status.h"
#include "grpcpp/support/status.h"
#include "server/errors.h"
#include "vernier/v1/errors.pb.h"

namespace vernier::server {

// `status`, with a hint that the call is worth repeating after `delay`.
absl::Status RetryAfter(std::chrono::nanoseconds delay, absl::Status status);

absl::Status Overloaded(std::chrono::nanoseconds delay);

v1::ErrorStatus ToErrorStatus(const absl::Status& status);
grpc::Status ToGrpc(const absl::Status& status);

}  // namespace vernier::server
