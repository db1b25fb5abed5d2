// The scan's product for sm_75 and later.
//
// A block of 8 warps takes 128 queries. For each tile of rows it stages one chunk of both sides at
// a time in shared memory, and each warp multiplies its 16 queries by the tile with mma. Every warp
// reads the whole chunk of rows, so shared memory bounds it: 2,048 operations a cycle for each
// multiprocessor, which is the tensor cores' own rate on an A100 and twice theirs on a T4.
#include <cstdint>

#include "kernels/cuda/device.h"
#include "kernels/cuda/scan_kernels.h"
#include "kernels/cuda/scan_sieve.cuh"

namespace vernier::kernels {
namespace {

using Layout = CudaDevice::ScanLayout;

constexpr int kWarps = kTileRows / kWarpQueries;
constexpr int kThreads = kWarps * kLanes;
constexpr int kBlocksPerMultiprocessor = 2;
constexpr int kChunkHalves = kTileRows * Layout::kChunk;

__device__ void Stage(const Half* from, Half* to) {
  for (int i = threadIdx.x; i < kChunkHalves / 8; i += kThreads) {
    reinterpret_cast<uint4*>(to)[i] = reinterpret_cast<const uint4*>(from)[i];
  }
}

// Loads 32 axes of 8 rows, as four 8 x 8 fragments.
__device__ void LoadFragments(const Half* chunk, int first_slot, int first_axis,
                              uint32_t (&fragments)[4]) {
  const int lane = Warp::Current().lane;
  const Half* piece = chunk + Layout::Offset(first_slot + lane % 8, first_axis + lane / 8 * 8);
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(fragments[0]), "=r"(fragments[1]), "=r"(fragments[2]), "=r"(fragments[3])
               : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(piece)))
               : "memory");
}

__device__ void MultiplyAdd(uint32_t upper, uint32_t lower, uint32_t rows, float (&sums)[2][2]) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
      "{%0, %1, %2, %3};"
      : "+f"(sums[0][0]), "+f"(sums[0][1]), "+f"(sums[1][0]), "+f"(sums[1][1])
      : "r"(upper), "r"(lower), "r"(rows));
}

__device__ __forceinline__ void MultiplyChunk(const Half* queries, int first_query,
                                              const Half* rows, Products& products) {
#pragma unroll
  for (int axis = 0; axis < Layout::kChunk; axis += 32) {
    uint32_t upper[4];
    uint32_t lower[4];
    LoadFragments(queries, first_query, axis, upper);
    LoadFragments(queries, first_query + 8, axis, lower);
#pragma unroll
    for (int run = 0; run < kTileRows / 8; ++run) {
      uint32_t eight[4];
      LoadFragments(rows, 8 * run, axis, eight);
#pragma unroll
      for (int i = 0; i < 4; ++i) MultiplyAdd(upper[i], lower[i], eight[i], products.at[run]);
    }
  }
}

template <bool kBounds>
__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor)
    PortableScan(const __grid_constant__ ScanJob job) {
  __shared__ __align__(128) Half queries[kChunkHalves];
  __shared__ __align__(128) Half rows[kChunkHalves];
  __shared__ SurvivorQueue queues[kWarps];

  const int warp = threadIdx.x / kLanes;
  const int32_t first_member = blockIdx.x * kTileRows + warp * kWarpQueries;
  const bool working = first_member < job.members;
  Sieve<kBounds> sieve(job, first_member, queues[warp]);
  for (int32_t step = blockIdx.y; step < job.steps; step += gridDim.y) {
    const int32_t tile = step * job.sample.stride;
    Products products{};
    for (int chunk = 0; chunk < job.width / Layout::kChunk; ++chunk) {
      __syncthreads();
      Stage(job.queries + job.TileOffset(blockIdx.x) + chunk * kChunkHalves, queries);
      Stage(job.points + job.TileOffset(tile) + chunk * kChunkHalves, rows);
      __syncthreads();
      if (working) MultiplyChunk(queries, warp * kWarpQueries, rows, products);
    }
    if (working) sieve.Sift(step, job.headers[tile], products);
  }
  sieve.Flush();
}

}  // namespace

void LaunchPortableScan(const ScanJob& job, int multiprocessors, cudaStream_t stream) {
  const auto kernel = job.bounds() ? PortableScan<true> : PortableScan<false>;
  const dim3 grid = ScanGrid(job, kTileRows, multiprocessors * kBlocksPerMultiprocessor);
  kernel<<<grid, kThreads, 0, stream>>>(job);
}

}  // namespace vernier::kernels
