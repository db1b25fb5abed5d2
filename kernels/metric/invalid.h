// Refusals of input.
#pragma once

#include "absl/status/status.h"
#include "absl/strings/str_format.h"

namespace vernier::kernels {

template <typename... Args>
absl::Status Invalid(const absl::FormatSpec<Args...>& format, const Args&... args) {
  return absl::InvalidArgumentError(absl::StrFormat(format, args...));
}

}  // namespace vernier::kernels
