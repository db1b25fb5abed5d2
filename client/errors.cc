#include "client/errors.h"

#include "absl/strings/cord.h"
#include "vernier/v1/errors.pb.h"

namespace vernier {
namespace {

// Each of the server's details is a payload under its own type.
template <typename Detail>
std::optional<Detail> Find(const absl::Status& status, const char* type_url) {
  const auto payload = status.GetPayload(type_url);
  Detail detail;
  if (!payload || !detail.ParseFromString(std::string(*payload))) return std::nullopt;
  return detail;
}

}  // namespace

std::string ReasonOf(const absl::Status& status) {
  const auto info = Find<v1::ErrorInfo>(status, "type.googleapis.com/google.rpc.ErrorInfo");
  return info ? info->reason() : "";
}

std::optional<absl::Duration> RetryDelayOf(const absl::Status& status) {
  const auto info = Find<v1::RetryInfo>(status, "type.googleapis.com/google.rpc.RetryInfo");
  if (!info) return std::nullopt;
  return absl::Seconds(info->retry_delay().seconds()) +
         absl::Nanoseconds(info->retry_delay().nanos());
}

absl::Status FromServer(const v1::ErrorStatus& error) {
  const auto code = static_cast<absl::StatusCode>(error.code());
  absl::Status failure(code == absl::StatusCode::kOk ? absl::StatusCode::kUnknown : code,
                       error.message());
  for (const v1::ErrorStatus::Detail& detail : error.details()) {
    failure.SetPayload(detail.type_url(), absl::Cord(detail.value()));
  }
  return failure;
}

}  // namespace vernier
