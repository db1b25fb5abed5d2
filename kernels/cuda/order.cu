// Orders each query's list on the GPU: by bins where they suit it, and else by merging.
#include <cub/block/block_merge_sort.cuh>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "kernels/cuda/bin_sort.cuh"
#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"

namespace vernier::kernels {
namespace {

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

void CudaDevice::Order(const Ordering& all) {
  constexpr int kFirstFan = 128;
  constexpr int kFan = 16;
  static_assert(sizeof(Hit) == sizeof(Candidate));
  if (all.most_kept == 0) return;
  const bool long_lists = all.expected > 3 * kSortedRun / 4;
  const bool binned = all.expected > kFirstFan;
  const Array<int32_t> done(*this, binned ? all.members.size : 0);
  if (binned) (long_lists ? SortByBins<1024> : SortByBins<128>)(*this, all, done.data());

  Ordering job = all;
  job.done = done.data();
  Hit* from = job.hits;
  Hit* to = reinterpret_cast<Hit*>(job.lists.slots);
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
