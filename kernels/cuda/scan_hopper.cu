// The scan's product for sm_90a.
//
// A block stays on its multiprocessor and takes piece after piece of a ScanGrid. One thread has the
// copy engine bring chunks of 128 rows by 128 bytes into a ring of stages. Up to four warpgroups
// each multiply their 64 queries by every chunk with wgmma, and sift a tile's products while the
// others keep the tensor cores busy. HopperShape says what else is in shared memory.
//
// Roofline for a chunk of either code and four warpgroups, on an H100:
//   tensor cores    16 wgmma of 64 cycles                                1,024 cycles
//   shared memory   96 KB read and up to 48 KB written, at 128 a cycle   768 to 1,152
//   device memory   16 KB at 13 bytes a cycle, if no other block shares  1,260
// So one block of queries waits on memory, and several on the tensor cores.
#include <cuda/ptx>

#include <cstdint>

#include "kernels/cuda/device.h"
#include "kernels/cuda/hopper.cuh"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/scan_kernels.h"
#include "kernels/cuda/scan_sieve.cuh"
#include "kernels/scan/shape.h"

namespace vernier::kernels {
namespace {

constexpr int kGroupWarps = kTileQueries / kWarpQueries;
constexpr int kGroupThreads = kGroupWarps * kLanes;  // Registers move by whole warpgroups.

struct Control {
  uint64_t filled[HopperShape::kMaxStages];
  uint64_t emptied[HopperShape::kMaxStages];
  // Each comes with its tile's last chunk, and must outlast that stage by a lap: an arrival at a
  // barrier can overtake the warp's earlier loads from shared memory.
  TileHeader headers[2][HopperShape::kMaxStages];
};
static_assert(sizeof(Control) <= HopperShape::kControlBytes);
static_assert(sizeof(SieveStore<float>) * kGroupWarps == HopperShape::kGroupStoreBytes);

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

namespace ptx = cuda::ptx;

constexpr int kChunk = HopperShape::kChunk;
constexpr int kStep = CudaDevice::ScanLayout::kStepBytes;

extern __shared__ __align__(128) std::byte memory[];

__device__ Control& TheControl() { return *reinterpret_cast<Control*>(memory); }

// A place in the ring of stages, and the parity of the lap.
struct Ring {
  __device__ void Advance(const HopperShape& shape) {
    if (++stage < shape.stages) return;
    stage = 0;
    lap ^= 1;
  }

  __device__ int RowsAt(const HopperShape& shape) const {
    return shape.stages_at + stage * shape.stage_bytes;
  }

  // Where a group's queries are, for the `bytes` of each from `done` on.
  __device__ int QueriesAt(const ScanJob& job, const HopperShape& shape, int group, int done,
                           int bytes) const {
    return shape.resident ? shape.queries_at() + (group * job.pitch + done) * kTileQueries
                          : RowsAt(shape) + (kTileRows + group * kTileQueries) * bytes;
  }

  int stage = 0;
  uint32_t lap = 0;
};

__device__ void Produce(const ScanJob& job, const HopperShape& shape) {
  Control& control = TheControl();
  Ring ring;
  Ring last{shape.stages - 1, 1};
  for (int32_t piece = blockIdx.x; piece < shape.grid.pieces(); piece += gridDim.x) {
    const int32_t first_group = piece % shape.grid.across * shape.groups;
    const int groups = Min(shape.groups, job.query_tiles() - first_group);
    // The last piece's queries are in use until its last stage comes back.
    if (shape.resident) hopper::WaitFor(control.emptied[last.stage], last.lap);
    bool brings_queries = true;
    for (int32_t tile = job.first_tile + piece / shape.grid.across; tile < job.end_tile;
         tile += shape.grid.down, brings_queries = !shape.resident) {
      const int32_t part = job.parts > 1 ? job.headers[tile].part : 0;
      for (int done = 0; done < job.pitch; done += kChunk, last = ring, ring.Advance(shape)) {
        const int bytes = Min(job.pitch - done, kChunk);
        uint64_t* filled = &control.filled[ring.stage];
        uint32_t expected = 0;
        const auto copy = [&](void* to, const void* from, uint32_t size) {
          ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, to, from, size, filled);
          expected += size;
        };
        hopper::WaitFor(control.emptied[ring.stage], ring.lap ^ 1);
        copy(memory + ring.RowsAt(shape), job.PointTile(tile) + done * kTileRows,
             bytes * kTileRows);
        if (done + bytes == job.pitch) {
          copy(&control.headers[ring.lap][ring.stage], &job.headers[tile], sizeof(TileHeader));
        }
#pragma unroll 1
        for (int group = 0; brings_queries && group < groups; ++group) {
          copy(memory + ring.QueriesAt(job, shape, group, done, bytes),
               job.QueryTile(part, first_group + group) + done * kTileQueries,
               bytes * kTileQueries);
        }
        ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, filled,
                                       expected);
      }
    }
  }
}

// Starts the products of one chunk, which has `bytes` of each row from `done` on.
template <typename T>
__device__ __forceinline__ void MultiplyChunk(const ScanJob& job, const HopperShape& shape,
                                              const Ring& ring, int group, int done, int bytes,
                                              Products<T>& products) {
  const auto base = static_cast<uint32_t>(__cvta_generic_to_shared(memory)) & 0x3FFFF;
  const uint64_t rows = hopper::Describe<kTileRows>(base + ring.RowsAt(shape));
  const uint64_t queries =
      hopper::Describe<kTileQueries>(base + ring.QueriesAt(job, shape, group, done, bytes));
  const auto step = [&](int at) {
    hopper::Multiply(queries + at * kTileQueries / 16, rows + at * kTileRows / 16, done + at,
                     products);
  };
  hopper::WaitFor(TheControl().filled[ring.stage], ring.lap);
  if (bytes == kChunk) {
    hopper::BeginGroup();
#pragma unroll
    for (int at = 0; at < kChunk; at += kStep) step(at);
    hopper::EndGroup();
  } else {
#pragma unroll 1
    for (int at = 0; at < bytes; at += kStep) {
      hopper::BeginGroup();
      step(at);
      hopper::EndGroup();
    }
  }
}

template <typename T, bool kBounds>
__device__ __forceinline__ void Consume(const ScanJob& job, const HopperShape& shape, int warp) {
  Control& control = TheControl();
  auto* stores = reinterpret_cast<SieveStore<T>*>(memory + HopperShape::kControlBytes);
  Sieve<T, kBounds> sieve(job, stores[warp]);
  const int group = warp / kGroupWarps;
  Ring ring;
  Products<T> products;
  for (int32_t piece = blockIdx.x; piece < shape.grid.pieces(); piece += gridDim.x) {
    const int32_t first_group = piece % shape.grid.across * shape.groups;
    int32_t tile = job.first_tile + piece / shape.grid.across;
    for (; first_group + group >= job.query_tiles() && tile < job.end_tile;
         tile += shape.grid.down) {
      for (int done = 0; done < job.pitch; done += kChunk, ring.Advance(shape)) {
        hopper::WaitFor(control.filled[ring.stage], ring.lap);  // It has no queries: keeps step.
        hopper::ArriveOnce(control.emptied[ring.stage]);
      }
    }
    sieve.Serve(first_group * kTileQueries + warp * kWarpQueries);
    for (; tile < job.end_tile; tile += shape.grid.down) {
      Ring held = ring;
      MultiplyChunk(job, shape, ring, group, 0, Min(job.pitch, kChunk), products);
      ring.Advance(shape);
#pragma unroll 1
      for (int done = kChunk; done < job.pitch; done += kChunk, ring.Advance(shape)) {
        MultiplyChunk(job, shape, ring, group, done, Min(job.pitch - done, kChunk), products);
        hopper::WaitForAllButLastGroup();
        hopper::ArriveOnce(control.emptied[held.stage]);
        held = ring;
      }
      sieve.Expect(control.headers[held.lap][held.stage]);
      hopper::WaitForAll(products);
      hopper::ArriveOnce(control.emptied[held.stage]);
      sieve.Sift(tile, products);
    }
  }
  if constexpr (!kBounds) sieve.Flush();
}

#endif

template <typename T, bool kBounds>
__global__ void __launch_bounds__((HopperShape::kMaxGroups + 1) * kGroupThreads, 1)
    HopperScan(const __grid_constant__ ScanJob job, const __grid_constant__ HopperShape shape) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  const int warp = WarpInBlock();
  if (threadIdx.x < HopperShape::kMaxStages) {
    ptx::mbarrier_init(&TheControl().filled[threadIdx.x], 1);
    ptx::mbarrier_init(&TheControl().emptied[threadIdx.x], shape.groups * kGroupWarps);
    ptx::fence_proxy_async();
  }
  __syncthreads();

  if (warp >= shape.groups * kGroupWarps) {
    hopper::ShrinkRegistersTo<32>();
    if (threadIdx.x == shape.groups * kGroupThreads) Produce(job, shape);
  } else {
    hopper::GrowRegistersTo<112>();
    Consume<T, kBounds>(job, shape, warp);
  }
#endif
}

auto KernelFor(Code code, bool bounds) {
  return WithCode(code, [&]<typename Element>(Element) {
    using T = typename Element::Product;
    return bounds ? HopperScan<T, true> : HopperScan<T, false>;
  });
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
  for (const Code code : {Code::kByte, Code::kHalf}) {
    for (const bool bounds : {false, true}) {
      Check(cudaFuncSetAttribute(KernelFor(code, bounds),
                                 cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 HopperShape::kBlockBytes));
    }
  }
  return true;
}

void LaunchHopperScan(CudaDevice& device, const ScanJob& job) {
  const HopperShape shape = HopperShape::For(job, device.multiprocessors());
  Launch(device, KernelFor(job.code, job.bounds()),
         {shape.blocks, (shape.groups + 1) * kGroupThreads, shape.bytes()}, job, shape);
}

}  // namespace vernier::kernels
