// Checks certificates and keys before gRPC is given them.
#pragma once

#include <chrono>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace vernier::server {

// Returns when the first certificate of `chain` expires. INVALID_ARGUMENT if it has, if either text
// is cut short or damaged, or if TLS could not use the two together. No error repeats any of them.
absl::StatusOr<std::chrono::sys_seconds> CheckIdentity(std::string_view chain,
                                                       std::string_view key);

// INVALID_ARGUMENT unless `pem` holds one or more whole certificates.
absl::Status CheckAuthorities(std::string_view pem);

}  // namespace vernier::server
