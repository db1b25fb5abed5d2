// Choices that change an answer's speed and never its bits.
#pragma once

#include <cstdint>

namespace vernier::kernels {

enum class Backend : uint8_t { kCpu, kCuda };

// How a segment finds candidates. Only tests and benchmarks ask for anything but kAuto; a path
// that cannot serve the metric or the dimension gives way to kDirect. kScan picks its own codes.
enum class Path : uint8_t { kAuto, kTree, kScan, kByteScan, kHalfScan, kDirect };

struct DeviceOptions {
  Backend backend = Backend::kCpu;
  // Runs the scan kernel for sm_75 and later even on a GPU that has a faster one.
  bool portable = false;
};

}  // namespace vernier::kernels
