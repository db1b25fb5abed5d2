#include "kernels/budget.h"

#include <algorithm>

#include "absl/strings/str_format.h"

namespace vernier::kernels {
namespace {

// A quarter of memory is for queries, up to what their largest passes take.
constexpr int64_t kMaxWorkingShare = int64_t{8} << 30;
// Returning memory to the system takes milliseconds, and so does mapping it again.
constexpr int64_t kWorthReturning = 256 << 20;

int64_t Free(const MemoryUse& use) { return use.limit - use.resident - use.working; }

absl::Status CheckWorking(const MemoryUse& use, int64_t bytes) {
  if (bytes <= Free(use)) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrFormat(
      "The request needs %d more bytes of device memory, and %d of %d are free; ask for less at "
      "once, or delete a set.",
      bytes, Free(use), use.limit));
}

}  // namespace

int64_t ResidentRoom(const MemoryUse& use) {
  return std::max<int64_t>(std::min(Free(use), use.resident_limit - use.resident), 0);
}

absl::Status CheckResident(const MemoryUse& use, int64_t bytes) {
  if (bytes <= ResidentRoom(use)) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrFormat(
      "The points need %d more bytes of device memory, and %d of the %d that sets may use are "
      "free; delete a set, or allow more memory.",
      bytes, ResidentRoom(use), use.resident_limit));
}

MemoryBudget::MemoryBudget(int64_t limit)
    : use_{.limit = limit, .resident_limit = limit - std::min(limit / 4, kMaxWorkingShare)} {}

MemoryUse MemoryBudget::use() const {
  const std::scoped_lock lock(mutex_);
  return use_;
}

void MemoryBudget::Take(Purpose purpose, int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  absl::Status status =
      purpose == Purpose::kResident ? CheckResident(use_, bytes) : CheckWorking(use_, bytes);
  if (!status.ok()) throw OverBudget(std::move(status));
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
