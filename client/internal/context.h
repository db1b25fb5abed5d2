// What the copies of a Client, and their open calls, share.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "absl/time/time.h"
#include "client/connection.h"
#include "client/internal/fleet.h"
#include "client/internal/floors.h"
#include "client/options.h"

namespace vernier::internal {

struct Context {
  Context(std::shared_ptr<Fleet> servers, ClientOptions settings)
      : fleet(std::move(servers)), options(std::move(settings)) {}
  ~Context() { fleet->Stop(); }

  absl::Time Deadline(absl::Duration timeout = absl::InfiniteDuration()) const {
    timeout = std::min(timeout, options.timeout);
    return timeout == absl::InfiniteDuration() ? absl::InfiniteFuture()
                                               : fleet->clock().Now() + timeout;
  }

  // For a request that lists ids, and cannot be divided.
  absl::Status CheckFits(const google::protobuf::MessageLite& request) const {
    const auto bytes = static_cast<int64_t>(request.ByteSizeLong());
    if (bytes <= options.max_request_bytes) return absl::OkStatus();
    return absl::InvalidArgumentError(
        "these ids take " + std::to_string(bytes) + " bytes, and a request holds " +
        std::to_string(options.max_request_bytes) + ": make several calls");
  }

  std::shared_ptr<Fleet> fleet;
  ClientOptions options;
  mutable Floors floors;
};

}  // namespace vernier::internal
