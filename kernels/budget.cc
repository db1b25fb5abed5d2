#include "kernels/budget.h"

#include <algorithm>

#include "absl/strings/str_format.h"

namespace vernier::kernels {
namespace {

// A quarter of memory is for queries, up to what their largest passes take.
constexpr int64_t kMaxWorkingShare = int64_t{8} << 30;
// Returning memory to the system takes milliseconds, and so does mapping it again.
constexpr int64_t kWorthReturning = 256 << 20;

absl::Status Check(const MemoryUse& use, MemoryBudget::Purpose purpose, int64_t bytes) {
  const int64_t free = use.limit - use.resident - use.working;
  if (purpose == MemoryBudget::Purpose::kWorking) {
    if (bytes <= free) return absl::OkStatus();
    return absl::ResourceExhaustedError(absl::StrFormat(
        "The request needs %d more bytes of device memory, and %d of %d are free; ask for less at "
        "once, or delete a set.",
        bytes, free, use.limit));
  }
  const int64_t room = std::min(free, use.resident_limit - use.resident);
  if (bytes <= room) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrFormat(
      "The points need %d more bytes of device memory, and %d of the %d that sets may use are "
      "free; delete a set, or allow more memory.",
      bytes, room, use.resident_limit));
}

}  // namespace

MemoryBudget::MemoryBudget(int64_t limit)
    : use_{.limit = limit, .resident_limit = limit - std::min(limit / 4, kMaxWorkingShare)} {}

MemoryUse MemoryBudget::use() const {
  const std::scoped_lock lock(mutex_);
  return use_;
}

absl::Status MemoryBudget::CheckRoom(int64_t resident_bytes) const {
  return Check(use(), Purpose::kResident, resident_bytes);
}

void MemoryBudget::Take(Purpose purpose, int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  if (absl::Status status = Check(use_, purpose, bytes); !status.ok()) {
    throw OverBudget(std::move(status));
  }
  (purpose == Purpose::kResident ? use_.resident : use_.working) += bytes;
  resident_peak_ = std::max(resident_peak_, use_.resident);
  working_peak_ = std::max(working_peak_, use_.working);
}

void MemoryBudget::Give(Purpose purpose, int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  (purpose == Purpose::kResident ? use_.resident : use_.working) -= bytes;
}

std::optional<int64_t> MemoryBudget::KeepAfterShrinking() {
  const std::scoped_lock lock(mutex_);
  if (resident_peak_ - use_.resident < kWorthReturning) return std::nullopt;
  resident_peak_ = use_.resident;
  return use_.resident + std::exchange(working_peak_, use_.working);
}

}  // namespace vernier::kernels
