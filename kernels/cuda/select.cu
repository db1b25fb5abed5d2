// Selection within each query's list, on the GPU.
#include <cub/block/block_scan.cuh>

#include <cstdint>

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
// of keys by turns: it spreads bins from the least key in it to the greatest, and keeps the bin in
// which the rank falls. A long list takes its first extremes from a sample, and so most often
// needs only one pass.
template <int kThreads>
__device__ float Select(const Tightening& job, int64_t member, uint32_t rank) {
  constexpr int kBinsEach = 4;
  constexpr int kBins = kBinsEach * kThreads;
  constexpr uint32_t kAmpleSpare = 8;
  using BlockScan = cub::BlockScan<uint32_t, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename BlockScan::TempStorage scan;
  __shared__ uint32_t bins[kBins];
  __shared__ Interval<uint32_t> extremes;
  __shared__ uint3 chosen;  // A bin, the rank within it, and how many of its keys come later.

  const int32_t count = job.CountOf(member);
  const uint32_t spare = rank / 32;
  Interval<uint32_t> range = {0, UINT32_MAX};
  const auto for_each_key = [&](int32_t stride, const auto& body) {
    constexpr int kInFlight = 8;
    const int64_t step = int64_t{kThreads} * stride;
    for (int64_t first = threadIdx.x * stride; first < count; first += kInFlight * step) {
      float levels[kInFlight];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        if (first + i * step < count) levels[i] = job.Level(member, first + i * step);
      }
#pragma unroll
      for (int i = 0; i < kInFlight && first + i * step < count; ++i) {
        const uint32_t key = Ordered(levels[i]);
        if (key >= range.low && key <= range.high) body(key);
      }
    }
  };
  int32_t stride = spare >= kAmpleSpare ? Max(count / kThreads, 1) : 1;
  for (uint32_t later = count - rank;; stride = 1) {
    if (threadIdx.x == 0) extremes = {UINT32_MAX, 0};
    for (int i = 0; i < kBinsEach; ++i) bins[i * kThreads + threadIdx.x] = 0;
    __syncthreads();
    uint32_t least = UINT32_MAX;
    uint32_t most = 0;
    for_each_key(stride, [&](uint32_t key) { least = min(least, key), most = max(most, key); });
    const Warp warp = Warp::Current();
    least = warp.Least([&](int) { return least; });
    most = ~warp.Least([&](int) { return ~most; });
    warp.Once([&] { atomicMin(&extremes.low, least), atomicMax(&extremes.high, most); });
    __syncthreads();
    least = extremes.low;
    most = extremes.high;
    if (stride == 1 && (later <= spare || least == most)) return Unordered(most);

    const int shift = 32 - __clz((most - least) / kBins);
    const auto bin_of = [&](uint32_t key) { return (Clamp(key, least, most) - least) >> shift; };
    for_each_key(1, [&](uint32_t key) { atomicAdd(&bins[bin_of(key)], 1); });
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
    rank = chosen.y;
    later = chosen.z;
    if (chosen.x > 0) range.low = least + (chosen.x << shift);
    if (chosen.x == bin_of(most)) continue;
    range.high = least + ((chosen.x + 1) << shift) - 1;
    if (spare >= kAmpleSpare && later <= spare) return Unordered(range.high);
  }
}

// Moves the candidates at or under `ceiling` to the front. Each turn reads before it writes, and
// writes no further than it has read.
template <int kThreads>
__device__ void Prune(const CandidateLists& lists, int64_t member, float ceiling) {
  constexpr int kEach = kThreads == 1024 ? 8 : 4;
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

}  // namespace

void CudaDevice::Tighten(const Tightening& job) {
  // Few lists, or long ones, are done sooner by large blocks.
  const int64_t length = job.sample.best != nullptr ? job.sample.groups : job.lists.capacity / 4;
  const bool large = length > (job.members.size <= 2 * multiprocessors_ ? 512 : 8192);
  Launch(*this, large ? TightenKernel<1024> : TightenKernel<128>,
         {job.members.size, large ? 1024 : 128}, job);
}

}  // namespace vernier::kernels
