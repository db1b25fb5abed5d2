// Accounts for memory before it is allocated.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"

namespace vernier::server {

// A number of bytes that calls share. Thread-safe, and must outlive its leases.
class Budget {
  struct Refund {
    int64_t bytes;
    void operator()(Budget* budget) const { budget->held_ -= bytes; }
  };

 public:
  // Gives its bytes back when it is destroyed.
  using Lease = std::unique_ptr<Budget, Refund>;

  explicit Budget(int64_t capacity) : capacity_(capacity) {}

  // RESOURCE_EXHAUSTED, with the sizes, if fewer than `bytes` are available.
  absl::StatusOr<Lease> Reserve(int64_t bytes);
  // Never fails: for callers that cannot go below some small amount.
  Lease Overdraw(int64_t bytes);

  int64_t capacity() const { return capacity_; }
  int64_t available() const { return capacity_ - held_; }
  int64_t held() const { return held_; }
  int64_t peak() const { return peak_; }

 private:
  Lease Grant(int64_t bytes, int64_t held);

  const int64_t capacity_;
  std::atomic<int64_t> held_ = 0;
  std::atomic<int64_t> peak_ = 0;
};

}  // namespace vernier::server
