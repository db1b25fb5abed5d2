#include "server/budget.h"

#include "absl/strings/str_cat.h"

namespace vernier::server {

absl::StatusOr<Budget::Lease> Budget::Reserve(int64_t bytes) {
  int64_t held = held_;
  do {
    if (bytes > capacity_ - held) {
      return absl::ResourceExhaustedError(
          absl::StrCat("The request needs ", bytes, " more bytes of host memory, and ", held,
                       " of the ", capacity_, " allowed are in use; send fewer points at a time."));
    }
  } while (!held_.compare_exchange_weak(held, held + bytes));
  return Grant(bytes, held + bytes);
}

Budget::Lease Budget::Overdraw(int64_t bytes) { return Grant(bytes, held_ += bytes); }

Budget::Lease Budget::Grant(int64_t bytes, int64_t held) {
  int64_t peak = peak_;
  while (peak < held && !peak_.compare_exchange_weak(peak, held)) {
  }
  return Lease(this, {bytes});
}

}  // namespace vernier::server
