// Counts one device's memory, and keeps a share of it back so that its sets can be queried.
#pragma once

#include <cstdint>
#include <mutex>
#include <new>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "kernels/engine_options.h"

namespace vernier::kernels {

// An allocation that the budget refused.
struct OverBudget : std::bad_alloc {
  explicit OverBudget(absl::Status why) : status(std::move(why)) {}

  absl::Status status;  // RESOURCE_EXHAUSTED, with the sizes.
};

// By how many bytes segments may grow; and RESOURCE_EXHAUSTED, with the sizes, if not by these.
int64_t ResidentRoom(const MemoryUse& use);
absl::Status CheckResident(const MemoryUse& use, int64_t bytes);

// Thread-safe.
class MemoryBudget {
 public:
  enum class Purpose : uint8_t { kResident, kWorking };

  explicit MemoryBudget(int64_t limit);

  MemoryUse use() const;

  void Take(Purpose purpose, int64_t bytes);  // Or throws OverBudget.
  void Give(Purpose purpose, int64_t bytes);

  // If segments have shrunk much since it last had an answer: how much the device should still hold
  // on to, which is the segments and what queries have lately needed.
  std::optional<int64_t> KeepAfterShrinking();

 private:
  mutable std::mutex mutex_;
  MemoryUse use_;
  int64_t resident_peak_ = 0;
  int64_t working_peak_ = 0;
};

}  // namespace vernier::kernels
