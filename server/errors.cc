#include "server/errors.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/cord.h"
#include "absl/strings/strip.h"

namespace vernier::server {
namespace {

constexpr char kReasonPayload[] = "vernier.v1.ErrorReason";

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
    {v1::ERROR_REASON_READ_ONLY, absl::StatusCode::kFailedPrecondition},
};
static_assert(std::size(kCauses) == v1::ErrorReason_MAX);

std::string NameOf(v1::ErrorReason reason) {
  return std::string(absl::StripPrefix(v1::ErrorReason_Name(reason), "ERROR_REASON_"));
}

}  // namespace

std::string ReasonOf(const absl::Status& status) {
  if (const auto payload = status.GetPayload(kReasonPayload)) return std::string(*payload);
  // Only a failed engine says UNAVAILABLE without saying why.
  if (absl::IsUnavailable(status)) return NameOf(v1::ERROR_REASON_DEVICE_FAULT);
  const Cause* usual = std::ranges::find(kCauses, status.code(), &Cause::code);
  return usual == std::end(kCauses) ? "" : NameOf(usual->reason);
}

absl::Status ErrorWithReason(v1::ErrorReason reason, const std::string& message) {
  absl::Status status(std::ranges::find(kCauses, reason, &Cause::reason)->code, message);
  status.SetPayload(kReasonPayload, absl::Cord(NameOf(reason)));
  return status;
}

absl::Status Defined(const absl::Status& check, const std::string& subject) {
  if (check.ok()) return check;
  return Error(v1::ERROR_REASON_UNDEFINED_DISTANCE, subject, ": ", check.message());
}

}  // namespace vernier::server
