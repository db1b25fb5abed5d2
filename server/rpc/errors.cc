#include "server/rpc/errors.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/strings/cord.h"
#include "spdlog/spdlog.h"

namespace vernier::server {
namespace {

// Longer messages can overflow a client's limit on trailers, which hides the real error.
constexpr size_t kMaxMessageBytes = 1024;

constexpr char kErrorInfo[] = "type.googleapis.com/google.rpc.ErrorInfo";
constexpr char kRetryInfo[] = "type.googleapis.com/google.rpc.RetryInfo";

// Cuts between characters: a message with half of one would not parse.
std::string Shortened(absl::string_view text) {
  size_t size = std::min(text.size(), kMaxMessageBytes);
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  return std::string(text.substr(0, size));
}

}  // namespace

absl::Status RetryAfter(std::chrono::nanoseconds delay, absl::Status status) {
  v1::RetryInfo info;
  info.mutable_retry_delay()->set_seconds(delay / std::chrono::seconds(1));
  info.mutable_retry_delay()->set_nanos((delay % std::chrono::seconds(1)).count());
  status.SetPayload(kRetryInfo, absl::Cord(info.SerializeAsString()));
  return status;
}

absl::Status Overloaded(std::chrono::nanoseconds delay) {
  return RetryAfter(delay, Error(v1::ERROR_REASON_OVERLOADED,
                                 "The server has more queries waiting than it can answer soon; try "
                                 "again in ",
                                 delay / std::chrono::milliseconds(1), " ms."));
}

v1::ErrorStatus ToErrorStatus(const absl::Status& status) {
  v1::ErrorStatus error;
  error.set_code(status.raw_code());
  error.set_message(Shortened(status.message()));
  if (absl::IsInternal(status)) spdlog::error("{}", error.message());

  const auto add = [&](const char* type, std::string value) {
    v1::ErrorStatus::Detail& detail = *error.add_details();
    detail.set_type_url(type);
    detail.set_value(std::move(value));
  };
  v1::ErrorInfo info;
  info.set_reason(ReasonOf(status));
  info.set_domain("vernier");
  if (!info.reason().empty()) add(kErrorInfo, info.SerializeAsString());
  if (const auto retry = status.GetPayload(kRetryInfo)) add(kRetryInfo, std::string(*retry));
  return error;
}

grpc::Status ToGrpc(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  const v1::ErrorStatus error = ToErrorStatus(status);
  return {static_cast<grpc::StatusCode>(error.code()), error.message(), error.SerializeAsString()};
}

}  // namespace vernier::server
