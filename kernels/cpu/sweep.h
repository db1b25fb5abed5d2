// The scan's kernel on the CPU: the product of two sides' codes, fused with its filter.
#pragma once

#include <cstdint>

#include "kernels/scan/job.h"

namespace vernier::kernels {

// One thread's share of a job.
struct SweepTask {
  int32_t first_query_tile;
  int32_t end_query_tile;
  int32_t first_tile;
  int32_t end_tile;
};

// Both sides are in the order of CpuDevice::ScanLayout.
void Sweep(const ScanJob& job, const SweepTask& task);

}  // namespace vernier::kernels
