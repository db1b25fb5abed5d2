// The two kernels that multiply queries by rows and sift the products.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "kernels/scan/job.h"

namespace vernier::kernels {

// Readies the wgmma kernel, and says whether this binary has one for the current GPU.
bool EnableHopperScan();

void LaunchHopperScan(const ScanJob& job, int multiprocessors, cudaStream_t stream);
void LaunchPortableScan(const ScanJob& job, int multiprocessors, cudaStream_t stream);

// Block (x, y) takes the x-th block of queries through every gridDim.y-th step. Blocks that run at
// the same time then read the same rows, from the cache, and the grid is a whole number of waves
// unless that would leave each block too few steps to repay its start.
inline dim3 ScanGrid(const ScanJob& job, int queries_per_block, int blocks_at_once) {
  constexpr int kMinSteps = 8;
  const auto across = static_cast<int>(CeilDiv(job.members, queries_per_block));
  const int whole_waves = blocks_at_once / std::gcd(blocks_at_once, across);
  const int one_wave = std::clamp(blocks_at_once / across, 1, job.steps);
  return dim3(across, whole_waves * kMinSteps <= job.steps ? whole_waves : one_wave);
}

}  // namespace vernier::kernels
