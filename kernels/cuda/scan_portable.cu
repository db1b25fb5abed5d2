// The scan's product for sm_75 and later.
//
// A block of 8 warps takes 128 queries. For each tile of rows it stages one chunk of both sides at
// a time in shared memory, and each warp multiplies its 16 queries by the tile with mma. Every warp
// reads the whole chunk of rows, so shared memory bounds it: 2,048 operations on halves a cycle for
// each multiprocessor, which is the tensor cores' own rate on an A100 and twice theirs on a T4.
#include <cstdint>

#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/scan_kernels.h"
#include "kernels/cuda/scan_sieve.cuh"
#include "kernels/scan/shape.h"

namespace vernier::kernels {
namespace {

constexpr int kGroups = 2;  // Tiles of queries.
constexpr int kGroupWarps = kTileQueries / kWarpQueries;
constexpr int kThreads = kGroups * kGroupWarps * kLanes;
constexpr int kBlocksPerMultiprocessor = 2;
constexpr int kPiece = sizeof(uint4);
constexpr int kChunkPieces = 8;

__device__ void Stage(const std::byte* from, int pieces, uint4* to) {
  for (int i = threadIdx.x; i < pieces; i += kThreads)
    to[i] = reinterpret_cast<const uint4*>(from)[i];
}

// Loads one piece of each of 32 lines, as four fragments of 8.
__device__ void LoadFragments(const uint4* lines, uint32_t (&fragments)[4]) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(fragments[0]), "=r"(fragments[1]), "=r"(fragments[2]), "=r"(fragments[3])
               : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(lines + Warp::Current().lane)))
               : "memory");
}

__device__ void MultiplyAdd(const uint32_t (&queries)[2], uint32_t rows, float (&sums)[2][2]) {
  asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
      "{%0, %1, %2, %3};"
      : "+f"(sums[0][0]), "+f"(sums[0][1]), "+f"(sums[1][0]), "+f"(sums[1][1])
      : "r"(queries[0]), "r"(queries[1]), "r"(rows));
}

__device__ void MultiplyAdd(const uint32_t (&queries)[2], uint32_t rows, int32_t (&sums)[2][2]) {
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+r"(sums[i][0]), "+r"(sums[i][1])
        : "r"(queries[i]), "r"(rows));
  }
}

// `queries` begins at the warp's first.
template <typename T>
__device__ __forceinline__ void MultiplyChunk(const uint4* queries, const uint4* rows, int pieces,
                                              Products<T>& products) {
  for (int piece = 0; piece < pieces; ++piece) {
    const auto* words = reinterpret_cast<const uint32_t*>(queries + piece * kTileQueries);
    const uint32_t sixteen[2] = {words[Warp::Current().lane], words[kLanes + Warp::Current().lane]};
#pragma unroll
    for (int line = 0; line < kTileRows; line += kLanes) {
      uint32_t eights[4];
      LoadFragments(rows + piece * kTileRows + line, eights);
#pragma unroll
      for (int i = 0; i < 4; ++i) MultiplyAdd(sixteen, eights[i], products.at[line / 8 + i]);
    }
  }
}

template <typename T, bool kBounds>
__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor)
    PortableScan(const __grid_constant__ ScanJob job, ScanGrid grid) {
  __shared__ uint4 queries[kGroups][kChunkPieces * kTileQueries];
  __shared__ uint4 rows[kChunkPieces * kTileRows];
  __shared__ SieveStore<T> stores[kGroups * kGroupWarps];

  const int warp = WarpInBlock();
  const int32_t first_group = blockIdx.x % grid.across * kGroups;
  const int32_t first_member = first_group * kTileQueries + warp * kWarpQueries;
  const bool working = first_member < job.members;
  Sieve<T, kBounds> sieve(job, stores[warp]);
  sieve.Serve(first_member);
  for (int32_t tile = job.first_tile + blockIdx.x / grid.across; tile < job.end_tile;
       tile += grid.down) {
    const TileHeader& header = job.headers[tile];
    Products<T> products{};
    for (int done = 0; done < job.pitch; done += kChunkPieces * kPiece) {
      const int pieces = Min((job.pitch - done) / kPiece, kChunkPieces);
      __syncthreads();
      for (int group = 0; group < Min(kGroups, job.query_tiles() - first_group); ++group) {
        Stage(job.QueryTile(header.part, first_group + group) + done * kTileQueries,
              pieces * kTileQueries, queries[group]);
      }
      Stage(job.PointTile(tile) + done * kTileRows, pieces * kTileRows, rows);
      __syncthreads();
      if (!working) continue;
      MultiplyChunk(queries[warp / kGroupWarps] + warp % kGroupWarps * kWarpQueries, rows, pieces,
                    products);
    }
    if (!working) continue;
    sieve.Expect(header);
    sieve.Sift(tile, products);
  }
  if constexpr (!kBounds) sieve.Flush();
}

}  // namespace

void LaunchPortableScan(CudaDevice& device, const ScanJob& job) {
  const auto kernel = WithCode(job.code, [&]<typename Element>(Element) {
    using T = typename Element::Product;
    return job.bounds() ? PortableScan<T, true> : PortableScan<T, false>;
  });
  const ScanGrid grid = ScanGrid::For(static_cast<int32_t>(CeilDiv(job.query_tiles(), kGroups)),
                                      job.end_tile - job.first_tile,
                                      device.multiprocessors() * kBlocksPerMultiprocessor);
  Launch(device, kernel, {grid.pieces(), kThreads}, job, grid);
}

}  // namespace vernier::kernels
