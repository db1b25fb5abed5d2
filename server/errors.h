// Errors with a code, a stable reason, and a sentence that says what to change.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "vernier/v1/errors.pb.h"

namespace vernier::server {

// An error with the code that errors.proto gives for `reason`.
absl::Status ErrorWithReason(v1::ErrorReason reason, const std::string& message);

template <typename... Pieces>
absl::Status Error(v1::ErrorReason reason, const Pieces&... pieces) {
  return ErrorWithReason(reason, absl::StrCat(pieces...));
}

template <typename... Pieces>
absl::Status InvalidField(const Pieces&... pieces) {
  return Error(v1::ERROR_REASON_INVALID_FIELD, pieces...);
}

// Passes on the result of one of the checks in kernels/metric/domain.h, which was about `subject`.
absl::Status Defined(const absl::Status& check, const std::string& subject);

// As in ErrorInfo. An error that was given no reason has the usual one for its code, and a
// cancellation or a missed deadline has none.
std::string ReasonOf(const absl::Status& status);

}  // namespace vernier::server
