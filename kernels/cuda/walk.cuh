// Runs tree traversals, a warp for each.
#pragma once

#include <cstdint>

#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/warp.cuh"
#include "kernels/tree/walk.h"

namespace vernier::kernels {

// Traversals end at different times, and a block's room is free only when its last warp is done. So
// blocks are small, and their registers are held to what keeps 40 or 48 warps on a multiprocessor.
inline constexpr int kWalkWarps = 4;

#if __CUDA_ARCH__ >= 800
#define VERNIER_WALK_BOUNDS __launch_bounds__(kWalkWarps* kLanes, Kernel::kLight ? 12 : 10)
#else
#define VERNIER_WALK_BOUNDS __launch_bounds__(kWalkWarps* kLanes)
#endif

// A block plans up to 32 tasks, a thread each, and its warps then take them in turn.
template <typename Kernel>
__global__ void VERNIER_WALK_BOUNDS EachWalk(int64_t count, int per_block,
                                             const __grid_constant__ Kernel kernel) {
  __shared__ decltype(kernel.Plan(0)) tasks[kLanes];
  __shared__ TrailRoom rooms[kWalkWarps];
  const int64_t first = int64_t{blockIdx.x} * per_block;
  const auto planned = static_cast<uint32_t>(Min<int64_t>(count - first, per_block));
  if (threadIdx.x < planned) tasks[threadIdx.x] = kernel.Plan(first + threadIdx.x);
  __syncthreads();
  const uint32_t warp = WarpInBlock();
  for (uint32_t i = warp; i < planned; i += kWalkWarps) {
    kernel.Run(Warp::Current(), rooms[warp], tasks[i]);
  }
}

#undef VERNIER_WALK_BOUNDS

template <typename Kernel>
void ForEachWalk(CudaDevice& device, int64_t count, const Kernel& kernel) {
  // Fuller blocks plan more cheaply, but there must be enough that the last few do not run alone.
  constexpr int64_t kEnoughBlocks = 12'000;
  const int per_block =
      kWalkWarps * static_cast<int>(Clamp<int64_t>(count / (kEnoughBlocks * kWalkWarps), 1,
                                                   kLanes / kWalkWarps));
  Launch(device, EachWalk<Kernel>, {CeilDiv(count, per_block), kWalkWarps * kLanes}, count,
         per_block, kernel);
}

}  // namespace vernier::kernels
