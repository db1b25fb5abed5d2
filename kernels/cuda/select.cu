// Selection and ordering within each query's list, on the GPU.
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_scan.cuh>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"

namespace vernier::kernels {
namespace {

// Maps floats to unsigned integers in the same order.
__device__ uint32_t Ordered(float value) {
  const uint32_t bits = __float_as_uint(value);
  return bits ^ (bits >> 31 != 0 ? 0xFFFFFFFF : 0x80000000);
}

__device__ float Unordered(uint32_t key) {
  return __uint_as_float(key ^ (key >> 31 != 0 ? 0x80000000 : 0xFFFFFFFF));
}

// A level at or a little above the `rank`-th least, which there must be. The block narrows a range
// of keys by turns: to the least and greatest within it, then to the bin in which the rank falls.
template <int kThreads>
__device__ float Select(const Tightening& job, int64_t member, uint32_t rank) {
  constexpr int kBinsEach = 4;
  constexpr int kBins = kBinsEach * kThreads;
  using BlockScan = cub::BlockScan<uint32_t, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename BlockScan::TempStorage scan;
  __shared__ uint32_t bins[kBins];
  __shared__ uint32_t least;
  __shared__ uint32_t most;
  __shared__ uint3 chosen;  // A bin, the rank within it, and how many of its keys come later.

  const int32_t count = job.CountOf(member);
  const uint32_t spare = rank / 32;
  uint32_t low = 0;
  uint32_t span = UINT32_MAX;
  const auto for_each_key = [&](const auto& body) {
#pragma unroll 4
    for (int32_t i = threadIdx.x; i < count; i += kThreads) {
      const uint32_t key = Ordered(job.Level(member, i));
      if (key - low <= span) body(key);
    }
  };
  for (uint32_t later = count - rank;;) {
    if (threadIdx.x == 0) least = UINT32_MAX, most = 0;
    for (int i = 0; i < kBinsEach; ++i) bins[i * kThreads + threadIdx.x] = 0;
    __syncthreads();
    uint32_t my_least = UINT32_MAX;
    uint32_t my_most = 0;
    for_each_key([&](uint32_t key) { my_least = min(my_least, key), my_most = max(my_most, key); });
    const Warp warp = Warp::Current();
    my_least = warp.Least([&](int) { return my_least; });
    my_most = ~warp.Least([&](int) { return ~my_most; });
    warp.Once([&] { atomicMin(&least, my_least), atomicMax(&most, my_most); });
    __syncthreads();
    low = least;
    span = most - least;
    if (later <= spare || span == 0) return Unordered(low + span);

    const int shift = 32 - __clz(span / kBins);
    for_each_key([&](uint32_t key) { atomicAdd(&bins[(key - low) >> shift], 1); });
    __syncthreads();
    uint32_t mine[kBinsEach];
    uint32_t before[kBinsEach];
    for (int i = 0; i < kBinsEach; ++i) mine[i] = bins[threadIdx.x * kBinsEach + i];
    BlockScan(scan).ExclusiveSum(mine, before);
    for (int i = 0; i < kBinsEach; ++i) {
      if (before[i] < rank && rank <= before[i] + mine[i]) {
        chosen = {threadIdx.x * kBinsEach + i, rank - before[i], before[i] + mine[i] - rank};
      }
    }
    __syncthreads();
    low += chosen.x << shift;
    span = min(span - (chosen.x << shift), (1U << shift) - 1);
    rank = chosen.y;
    later = chosen.z;
  }
}

// Moves the candidates at or under `ceiling` to the front. Each turn reads before it writes, and
// writes no further than it has read.
template <int kThreads>
__device__ void Prune(const CandidateLists& lists, int64_t member, float ceiling) {
  constexpr int kEach = 4;
  __shared__ uint32_t kept;
  if (threadIdx.x == 0) kept = 0;
  Candidate* list = lists.Of(member);
  const int32_t count = lists.Stored(member);
  for (int64_t first = 0; first < count; first += kEach * kThreads) {
    Candidate held[kEach];
#pragma unroll
    for (int i = 0; i < kEach; ++i) {
      const int64_t slot = first + i * kThreads + threadIdx.x;
      held[i] = slot < count ? list[slot] : Candidate{0, NAN, NAN};
    }
    __syncthreads();
#pragma unroll
    for (const Candidate& candidate : held) {
      if (candidate.low <= ceiling) list[atomicAdd(&kept, 1)] = candidate;
    }
  }
  __syncthreads();
  if (threadIdx.x == 0) lists.counts[member] = kept;
}

// A block for each member.
template <int kThreads>
__global__ void __launch_bounds__(kThreads) TightenKernel(const __grid_constant__ Tightening job) {
  const int64_t member = blockIdx.x;
  if (job.RankOf(member) > job.CountOf(member)) return;
  const float before = job.lists.ceilings[member];
  const float level = Select<kThreads>(job, member, static_cast<uint32_t>(job.RankOf(member)));
  if (job.cuts != nullptr) {
    if (threadIdx.x == 0) job.cuts[member] = level;
    return;
  }
  const float ceiling = Min(before, level);
  if (threadIdx.x == 0) job.lists.ceilings[member] = ceiling;
  if (job.Prunes(member)) Prune<kThreads>(job.lists, member, ceiling);
}

constexpr int kSortThreads = 256;
constexpr int kSortEach = 8;
constexpr int kSortedRun = kSortThreads * kSortEach;

// Does what MergeRuns would from runs of 1 to runs of kSortedRun, with a block for each.
__global__ void __launch_bounds__(kSortThreads)
    SortRunsKernel(const __grid_constant__ Ordering job, Hit* to, uint32_t runs) {
  using Sort = cub::BlockMergeSort<Hit, kSortThreads, kSortEach>;
  __shared__ Sort::TempStorage storage;
  const int64_t member = blockIdx.x / runs;
  const int64_t first = int64_t{blockIdx.x % runs} * kSortedRun;
  const int32_t count = job.lists.Stored(member);
  const int32_t kept = job.Kept(member);
  if (kept == 0 || first >= count) return;
  const int64_t start = member * job.lists.capacity + first;
  Hit hits[kSortEach];
#pragma unroll
  for (int i = 0; i < kSortEach; ++i) {
    const int slot = i * kSortThreads + threadIdx.x;
    hits[i] = first + slot < count ? job.hits[start + slot] : Hit{kInfinity, UINT32_MAX};
  }
  Sort(storage).Sort(hits, cuda::std::less<>());
#pragma unroll
  for (int i = 0; i < kSortEach; ++i) {
    const int rank = threadIdx.x * kSortEach + i;
    if (rank >= kept || first + rank >= count) break;
    if (count <= kSortedRun) {
      job.Write(member, rank, hits[i]);
    } else {
      to[start + rank] = hits[i];
    }
  }
}

// One step of a merge sort: each `fan` sorted runs of `run` hits become one. A thread finds its
// hit's place by counting the lesser ones in every run. No more of a run is kept than of the whole
// list, and a list that ends as one run goes to the answer and takes no further steps.
void MergeRuns(CudaDevice& device, Ordering job, const Hit* from, Hit* to, int64_t run, int fan) {
  constexpr int64_t kBusyWarps = 4096;
  constexpr int64_t kMostInTurn = 512;
  const int64_t capacity = job.lists.capacity;
  const int64_t warps =
      std::min(std::max(kBusyWarps / job.members.size, CeilDiv(capacity, kMostInTurn)),
               CeilDiv(capacity, kLanes));
  ForEachTeam(device, job.members.size * warps, [=] __device__(Warp warp, int64_t i) {
    const int64_t member = i / warps;
    const int64_t count = job.lists.Stored(member);
    const int32_t kept = job.Kept(member);
    if (kept == 0 || (run > 1 && count <= run)) return;
    const Hit* list = from + member * capacity;
    for (int64_t slot = i % warps * kLanes + warp.lane; slot < count; slot += warps * kLanes) {
      if ((slot & (run - 1)) >= kept) continue;
      const Hit mine = list[slot];
      const bool last = count <= run * fan;
      if (last && mine.row >= Hit::kRejected) continue;
      const int64_t first = slot & -(run * fan);
      const int64_t end = Min(count, first + run * fan);
      int32_t rank = 0;
      if (run == 1) {
#pragma unroll 8
        for (int other = 0; other < static_cast<int>(end - first); ++other) {
          rank += list[first + other] < mine;
        }
      } else {
        for (int64_t other = first; other < end && rank < kept; other += run) {
          const auto length = static_cast<int32_t>(Min<int64_t>(Min(run, end - other), kept));
          rank += PartitionPoint(length, [&](int32_t j) { return list[other + j] < mine; });
        }
      }
      if (rank >= kept) continue;
      if (last) {
        job.Write(member, rank, mine);
      } else {
        to[member * capacity + first + rank] = mine;
      }
    }
  });
}

}  // namespace

void CudaDevice::Tighten(const Tightening& job) {
  // Few lists, or long ones, are done sooner by large blocks.
  const int64_t length = job.sample.best != nullptr ? job.sample.groups : job.lists.capacity / 4;
  const bool large = length > (job.members.size <= 2 * multiprocessors_ ? 512 : 8192);
  Launch(*this, large ? TightenKernel<1024> : TightenKernel<128>,
         {job.members.size, large ? 1024 : 128}, job);
}

void CudaDevice::Order(const Ordering& job) {
  constexpr int kFirstFan = 128;
  constexpr int kFan = 16;
  static_assert(sizeof(Hit) == sizeof(Candidate));
  Hit* from = job.hits;
  Hit* to = reinterpret_cast<Hit*>(job.lists.slots);
  const bool long_lists = job.expected > 3 * kSortedRun / 4;
  if (long_lists) {
    const auto runs = static_cast<uint32_t>(CeilDiv(job.lists.capacity, kSortedRun));
    Launch(*this, SortRunsKernel, {int64_t{job.members.size} * runs, kSortThreads}, job, to, runs);
  } else {
    MergeRuns(*this, job, from, to, 1, kFirstFan);
  }
  for (int64_t run = long_lists ? kSortedRun : kFirstFan; run < job.lists.capacity; run *= kFan) {
    std::swap(from, to);
    MergeRuns(*this, job, from, to, run, kFan);
  }
}

}  // namespace vernier::kernels
