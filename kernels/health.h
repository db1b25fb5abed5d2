// Whether all of an engine's devices still work.
#pragma once

#include <atomic>
#include <mutex>
#include <utility>

#include "absl/status/status.h"

namespace vernier::kernels {

// Thread-safe.
class Health {
 public:
  absl::Status status() const { return failed_ ? failure_ : absl::OkStatus(); }

  // Only the first failure counts. Says whether this is it.
  bool Fail(absl::Status failure) {
    const std::scoped_lock lock(mutex_);
    if (failed_) return false;
    failure_ = std::move(failure);
    failed_ = true;
    return true;
  }

 private:
  std::mutex mutex_;
  std::atomic<bool> failed_ = false;
  absl::Status failure_;  // Constant once `failed_` is set.
};

}  // namespace vernier::kernels
