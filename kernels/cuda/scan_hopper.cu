// The scan's product for sm_90a.
//
// A block takes 256 queries through many tiles. One thread copies chunks of 128 rows by 64 axes
// into a ring of stages. Four warpgroups each multiply their 64 queries by every chunk with wgmma,
// and sift a tile's products while the other three keep the tensor cores busy. Up to 256 dimensions
// the queries stay in shared memory; past that they share the ring.
//
// Roofline for a chunk, on an H100:
//   tensor cores    4 x 64 x 128 x 64 multiply-adds at 2,048 a cycle     1,024 cycles
//   shared memory   96 KB read and up to 48 KB written, at 128 a cycle   768 to 1,152
//   device memory   16 KB at 13 bytes a cycle, if no other block shares  1,260
// So one block of queries waits on memory, and several on the tensor cores.
#include <cuda/ptx>

#include <cstdint>

#include "kernels/cuda/device.h"
#include "kernels/cuda/hopper.cuh"
#include "kernels/cuda/scan_kernels.h"
#include "kernels/cuda/scan_sieve.cuh"

namespace vernier::kernels {
namespace {

constexpr int kChunk = CudaDevice::ScanLayout::kChunk;
constexpr int kConsumerWarps = 16;
constexpr int kThreads = (kConsumerWarps + 4) * kLanes;  // Registers move by whole warpgroups.
constexpr int kBlockQueries = kConsumerWarps * kWarpQueries;
constexpr int kSlots = 12;
constexpr int kMaxStages = 8;

struct Shared {
  // The queries' chunks, two slots each, then a slot for each stage's rows.
  Half slots[kSlots][kTileRows * kChunk];
  // A tile's header is still being read after its stages have been given back.
  TileHeader headers[2 * kMaxStages];
  SurvivorQueue queues[kConsumerWarps];
  uint64_t filled[kMaxStages];
  uint64_t emptied[kMaxStages];
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

namespace ptx = cuda::ptx;

constexpr int kMaxQueryChunks = 4;
constexpr int kGroupQueries = 4 * kWarpQueries;

// A place in the ring of stages, and the parity of the lap.
class Ring {
 public:
  __device__ explicit Ring(const ScanJob& job)
      : chunks_(job.width / kChunk),
        stages_(Min(kSlots - 2 * Min(chunks_, kMaxQueryChunks), kMaxStages)) {}

  __device__ int chunks() const { return chunks_; }
  __device__ bool keeps_queries() const { return chunks_ <= kMaxQueryChunks; }
  __device__ int stage() const { return stage_; }
  __device__ uint32_t lap() const { return lap_; }
  __device__ int QuerySlot(int chunk) const { return 2 * (keeps_queries() ? chunk : stage_); }
  __device__ int RowSlot() const { return kSlots - 1 - stage_; }

  __device__ void Advance() {
    if (++stage_ < stages_) return;
    stage_ = 0;
    lap_ ^= 1;
  }

 private:
  int chunks_;
  int stages_;
  int stage_ = 0;
  uint32_t lap_ = 0;
};

__device__ void Produce(const ScanJob& job, int groups, Shared& shared) {
  constexpr int kChunkHalves = kTileRows * kChunk;
  Ring ring(job);
  int visit = 0;
  for (int32_t step = blockIdx.y; step < job.steps; step += gridDim.y, ++visit) {
    const int32_t tile = step * job.sample.stride;
    for (int chunk = 0; chunk < ring.chunks(); ++chunk, ring.Advance()) {
      uint64_t* filled = &shared.filled[ring.stage()];
      uint32_t expected = 0;
      const auto copy = [&](void* to, const void* from, uint32_t bytes) {
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, to, from, bytes, filled);
        expected += bytes;
      };
      hopper::WaitFor(shared.emptied[ring.stage()], ring.lap() ^ 1);
      copy(shared.slots[ring.RowSlot()], job.points + job.TileOffset(tile) + chunk * kChunkHalves,
           kChunkHalves * sizeof(Half));
      if (chunk == 0) {
        copy(&shared.headers[visit % (2 * kMaxStages)], &job.headers[tile], sizeof(TileHeader));
      }
      if (visit == 0 || !ring.keeps_queries()) {
        for (int half = 0; 2 * half < groups; ++half) {
          copy(shared.slots[ring.QuerySlot(chunk) + half],
               job.queries + job.TileOffset(2 * blockIdx.x + half) + chunk * kChunkHalves,
               Min(groups - 2 * half, 2) * kGroupQueries * kChunk * sizeof(Half));
        }
      }
      ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, filled,
                                     expected);
    }
  }
}

template <bool kBounds>
__device__ __forceinline__ void Consume(const ScanJob& job, int warp, Shared& shared) {
  Sieve<kBounds> sieve(job, blockIdx.x * kBlockQueries + warp * kWarpQueries, shared.queues[warp]);
  const auto give_back = [&](int stage) {
    if (Warp::Current().lane == 0) ptx::mbarrier_arrive(&shared.emptied[stage]);
  };
  Ring ring(job);
  Products products;
  int visit = 0;
  for (int32_t step = blockIdx.y; step < job.steps; step += gridDim.y, ++visit) {
    int previous = 0;
    for (int chunk = 0; chunk < ring.chunks(); ++chunk, ring.Advance()) {
      const uint64_t rows = hopper::Describe(shared.slots[ring.RowSlot()]);
      const uint64_t queries =
          hopper::Describe(shared.slots[ring.QuerySlot(chunk)] + warp / 4 * kGroupQueries * kChunk);
      hopper::WaitFor(shared.filled[ring.stage()], ring.lap());
      hopper::BeginGroup();
#pragma unroll
      for (int i = 0; i < kChunk / 16; ++i) {
        hopper::Multiply(queries + 2 * i, rows + 2 * i, chunk > 0 || i > 0, products);
      }
      hopper::EndGroup();
      hopper::WaitForAllButLastGroup();
      if (chunk > 0) give_back(previous);
      previous = ring.stage();
    }
    hopper::WaitForAll(products);
    give_back(previous);
    sieve.Sift(step, shared.headers[visit % (2 * kMaxStages)], products);
    __syncwarp();  // Every lane has read the header before the next stage goes back.
  }
  sieve.Flush();
}

#endif

template <bool kBounds>
__global__ void __launch_bounds__(kThreads, 1) HopperScan(const __grid_constant__ ScanJob job) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  extern __shared__ __align__(1024) std::byte memory[];
  auto& shared = *reinterpret_cast<Shared*>(memory);
  const int warp = __shfl_sync(kAllLanes, threadIdx.x / kLanes, 0);
  // The warpgroups that have queries.
  const int groups = Min<int>(CeilDiv(job.members - blockIdx.x * kBlockQueries, kGroupQueries), 4);

  if (threadIdx.x < kMaxStages) {
    ptx::mbarrier_init(&shared.filled[threadIdx.x], 1);
    ptx::mbarrier_init(&shared.emptied[threadIdx.x], 4 * groups);
    ptx::fence_proxy_async();
  }
  __syncthreads();

  if (warp >= kConsumerWarps) {
    hopper::ShrinkRegistersTo<32>();
    if (threadIdx.x == kConsumerWarps * kLanes) Produce(job, groups, shared);
  } else {
    hopper::GrowRegistersTo<112>();
    if (warp < 4 * groups) Consume<kBounds>(job, warp, shared);
  }
#endif
}

// Tells the host which of the binary's architectures the driver chose.
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
__device__ bool has_wgmma = true;
#else
__device__ bool has_wgmma = false;
#endif

}  // namespace

bool EnableHopperScan() {
  bool has = false;
  Check(cudaMemcpyFromSymbol(&has, has_wgmma, sizeof(has)));
  if (!has) return false;
  for (const auto kernel : {HopperScan<true>, HopperScan<false>}) {
    Check(
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, sizeof(Shared)));
  }
  return true;
}

void LaunchHopperScan(const ScanJob& job, int multiprocessors, cudaStream_t stream) {
  const auto kernel = job.bounds() ? HopperScan<true> : HopperScan<false>;
  kernel<<<ScanGrid(job, kBlockQueries, multiprocessors), kThreads, sizeof(Shared), stream>>>(job);
}

}  // namespace vernier::kernels
