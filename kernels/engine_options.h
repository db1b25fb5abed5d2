// Which devices an engine may use, how much of them, and what it does when one fails.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace vernier::kernels {

struct EngineOptions {
  // The GPUs to use, as CUDA numbers them. A number given twice makes two logical devices, and on
  // the CPU each number makes one. If there are none: every GPU that the process sees, or the CPU.
  std::vector<int> devices = {0};

  // The most memory to hold on each device. If 0, what the device has free, less a margin.
  int64_t memory_bytes = 0;

  // With several devices, a segment that takes more than this, indexed, is sharded and not
  // replicated. If 0, a 32nd of what segments may take of the smallest device.
  int64_t replica_bytes = 0;

  // The device has hung if one step of a call takes this long. If 0, a minute on a GPU and ten on
  // the CPU.
  std::chrono::milliseconds hang_limit{0};

  // Told once, on any thread and with no lock held, that a device has failed for good: a sticky
  // error, or a hang. The call that hung may never return.
  std::function<void(const absl::Status&)> on_failure;

  // For tests. Runs wherever a call ends by waiting for the device. It may block, as a hung launch
  // would, or throw DeviceError: once for a passing fault, and every time for a sticky one.
  std::function<void()> on_wait;
};

// In bytes of device memory.
struct MemoryUse {
  int64_t limit = 0;
  int64_t resident_limit = 0;  // The rest of `limit` is kept for queries.
  int64_t resident = 0;        // Segments, and what building one has reserved.
  int64_t working = 0;         // Queries, bitmaps and copies of rows. May use all that is free.
};

struct DeviceReport {
  std::string name;
  MemoryUse memory;
  std::chrono::nanoseconds busy{0};  // With at least one call running on it, since it was opened.
};

}  // namespace vernier::kernels
