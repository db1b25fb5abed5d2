#include "server/rpc/errors.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <utility>

#include "absl/strings/cord.h"
#include "absl/strings/strip.h"
#include "spdlog/spdlog.h"

namespace vernier::server {
namespace {

// Longer messages can overflow a client's limit on trailers, which hides the real error.
constexpr size_t kMaxMessageBytes = 1024;

constexpr char kReasonPayload[] = "vernier.v1.ErrorReason";
constexpr char kErrorInfo[] = "type.googleapis.com/google.rpc.ErrorInfo";
constexpr char kRetryInfo[] = "type.googleapis.com/google.rpc.RetryInfo";

struct Cause {
  v1::ErrorReason reason;
  absl::StatusCode code;
};

// The first reason with each code is its usual one.
constexpr Cause kCauses[] = {
    {v1::ERROR_REASON_INVALID_FIELD, absl::StatusCode::kInvalidArgument},
    {v1::ERROR_REASON_MALFORMED_POINTS, absl::StatusCode::kInvalidArgument},
    {v1::ERROR_REASON_DIMENSION_MISMATCH, absl::StatusCode::kInvalidArgument},
    {v1::ERROR_REASON_UNDEFINED_DISTANCE, absl::StatusCode::kInvalidArgument},
    {v1::ERROR_REASON_LOSS_OF_PRECISION, absl::StatusCode::kInvalidArgument},
    {v1::ERROR_REASON_INCOMPLETE_WRITE, absl::StatusCode::kInvalidArgument},
    {v1::ERROR_REASON_SET_NOT_FOUND, absl::StatusCode::kNotFound},
    {v1::ERROR_REASON_POINT_NOT_FOUND, absl::StatusCode::kNotFound},
    {v1::ERROR_REASON_SET_EXISTS, absl::StatusCode::kAlreadyExists},
    {v1::ERROR_REASON_DISTANCE_OVERFLOW, absl::StatusCode::kOutOfRange},
    {v1::ERROR_REASON_OUT_OF_MEMORY, absl::StatusCode::kResourceExhausted},
    {v1::ERROR_REASON_TOO_MANY_CALLS, absl::StatusCode::kUnavailable},
    {v1::ERROR_REASON_DEVICE_FAULT, absl::StatusCode::kInternal},
    {v1::ERROR_REASON_OVERLOADED, absl::StatusCode::kUnavailable},
    {v1::ERROR_REASON_DUPLICATE_ID, absl::StatusCode::kInvalidArgument},
    {v1::ERROR_REASON_REQUEST_ID_REUSED, absl::StatusCode::kInvalidArgument},
    {v1::ERROR_REASON_DISK_FULL, absl::StatusCode::kResourceExhausted},
    {v1::ERROR_REASON_STORAGE_FAULT, absl::StatusCode::kFailedPrecondition},
    {v1::ERROR_REASON_SET_DAMAGED, absl::StatusCode::kDataLoss},
    {v1::ERROR_REASON_TOO_MANY_SETS, absl::StatusCode::kResourceExhausted},
    {v1::ERROR_REASON_IDS_EXHAUSTED, absl::StatusCode::kOutOfRange},
};
static_assert(std::size(kCauses) == v1::ErrorReason_MAX);

std::string NameOf(v1::ErrorReason reason) {
  return std::string(absl::StripPrefix(v1::ErrorReason_Name(reason), "ERROR_REASON_"));
}

// Cuts between characters: a message with half of one would not parse.
std::string Shortened(absl::string_view text) {
  size_t size = std::min(text.size(), kMaxMessageBytes);
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  return std::string(text.substr(0, size));
}

// Empty for a cancellation or a missed deadline.
std::string ReasonOf(const absl::Status& status) {
  if (const auto payload = status.GetPayload(kReasonPayload)) return std::string(*payload);
  const Cause* usual = std::ranges::find(kCauses, status.code(), &Cause::code);
  return usual == std::end(kCauses) ? "" : NameOf(usual->reason);
}

}  // namespace

absl::Status ErrorWithReason(v1::ErrorReason reason, const std::string& message) {
  absl::Status status(std::ranges::find(kCauses, reason, &Cause::reason)->code, message);
  status.SetPayload(kReasonPayload, absl::Cord(NameOf(reason)));
  return status;
}

absl::Status Defined(const absl::Status& check, const std::string& subject) {
  if (check.ok()) return check;
  return Error(v1::ERROR_REASON_UNDEFINED_DISTANCE, subject, ": ", check.message());
}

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
