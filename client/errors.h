// What a failure says beyond its code and its message.
#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace vernier {

namespace v1 {
class ErrorStatus;
}  // namespace v1

// The server's stable name for the cause, such as "SET_NOT_FOUND". Empty if the failure did not
// come from the server.
std::string ReasonOf(const absl::Status& status);

// How long the server asked to be left before another attempt, if it did.
std::optional<absl::Duration> RetryDelayOf(const absl::Status& status);

// The failure that a server reported, in the form that those two read.
absl::Status FromServer(const v1::ErrorStatus& error);

}  // namespace vernier
