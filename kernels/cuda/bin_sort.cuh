// Orders a list by dealing its hits to narrow bins of distance, in shared memory.
//
// A block counts the hits in each bin, which gives every bin its first rank. It then takes a window
// of ranks at a time: it reads the list again, puts that window's hits in their bins, and ranks
// each against the few that share its bin. Bins past the answer's end are never filled, so this
// selects as it sorts. A list whose distances crowd into few bins is left for a merge sort.
//
// Roofline: a hit is read from memory once, again from L2, and written once; at 16 bytes each way
// that is 90 G hits/s on an H100.
#pragma once

#include <cub/block/block_scan.cuh>

#include <algorithm>
#include <cstdint>

#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"

namespace vernier::kernels {

template <int kThreads>
class BinSort {
 public:
  static constexpr int kBinsEach = 8;
  static constexpr int kBins = kBinsEach * kThreads;
  static constexpr int kMostInBin = kThreads;
  static constexpr int kMostWindows = 8;
  static constexpr int kHitBytes = sizeof(double) + sizeof(uint32_t);

  using BlockScan = cub::BlockScan<uint32_t, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;

  struct Store {
    typename BlockScan::TempStorage scan;
    Interval<double> extremes[kThreads / kLanes];
    uint32_t comparisons;
    // Each one's count, then its first rank, then the rank after it.
    alignas(16) uint32_t bins[kBins + 1];
  };

  // `room` holds window + kMostInBin hits.
  __device__ BinSort(const Ordering& job, int64_t member, int window, Store& store, double* room)
      : job_(job),
        member_(member),
        count_(job.lists.Stored(member)),
        kept_(job.Kept(member)),
        window_(window),
        store_(store),
        distances_(room),
        rows_(reinterpret_cast<uint32_t*>(room + window + kMostInBin)) {}

  // Writes the `share`-th of `shares` parts of the answer, or returns false, as they all then do.
  __device__ bool Run(int share, int shares) {
    if (kept_ == 0) return true;
    if (count_ > kMostBinned / (1024 / kThreads) || kept_ > kMostWindows * window_ * shares) {
      return false;
    }
    SpreadBins();
    if (!CountBins()) return false;
    const auto each = static_cast<uint32_t>(CeilDiv(kept_, shares));
    const int end = FirstBinFrom(0, Min<uint32_t>((share + 1) * each, kept_));
    for (int first = FirstBinFrom(0, share * each); first < end;) {
      const int next = Min(end, FirstBinFrom(first, store_.bins[first] + window_));
      WriteWindow(first, next);
      first = next;
    }
    return true;
  }

 private:
  __device__ Hit At(int64_t slot) const { return job_.hits[member_ * job_.lists.capacity + slot]; }

  template <typename Body>
  __device__ __forceinline__ void ForEachHit(const Body& body) const {
    constexpr int kInFlight = 5;
    for (int first = threadIdx.x; first < count_; first += kInFlight * kThreads) {
      Hit hits[kInFlight];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const int slot = first + i * kThreads;
        hits[i] = slot < count_ ? At(slot) : Hit::Of(0, 0, false);
      }
#pragma unroll
      for (const Hit& hit : hits) {
        if (hit.row < Hit::kRejected) body(hit, BinOf(hit.distance));
      }
    }
  }

  // Never falls as the distance grows, whatever the origin and the scale.
  __device__ int BinOf(double distance) const {
    return static_cast<int>(Clamp(static_cast<float>((distance - origin_) * scale_), 0.0F,
                                  static_cast<float>(kBins - 1)));
  }

  // Over a sample's range, less the warp with either extreme, which may be the query itself or a
  // stray. The near end gets some more, since distances thin out there.
  __device__ void SpreadBins() {
    constexpr int kWarps = kThreads / kLanes;
    const Warp warp = Warp::Current();
    const Hit hit =
        At(int64_t{threadIdx.x % kLanes * kWarps + threadIdx.x / kLanes} * count_ / kThreads);
    const double least = warp.Reduce([&](int) { return hit.distance; }, Lesser{});
    const double most = warp.Reduce(
        [&](int) { return hit.distance < kInfinity ? hit.distance : -kInfinity; }, Greater{});
    warp.Once([&] { store_.extremes[threadIdx.x / kLanes] = {least, most}; });
    for (int i = threadIdx.x; i <= kBins; i += kThreads) store_.bins[i] = 0;
    if (threadIdx.x == 0) store_.comparisons = 0;
    __syncthreads();

    const Interval<double> mine = store_.extremes[warp.lane % kWarps];
    const double low = SecondLeast(mine.low);
    const double high = -SecondLeast(-mine.high);
    origin_ = low - (high - low) / 4;
    scale_ = high > low ? kBins / (high - origin_) : 0;
  }

  // Of the warp's distinct values, or the least if there is but one.
  __device__ static double SecondLeast(double value) {
    const Warp warp = Warp::Current();
    const double least = warp.Reduce([&](int) { return value; }, Lesser{});
    const double next =
        warp.Reduce([&](int) { return value > least ? value : kInfinity; }, Lesser{});
    return next < kInfinity ? next : least;
  }

  // Returns whether ranking within the bins is quicker than merging.
  __device__ bool CountBins() {
    constexpr uint32_t kComparisonsEach = 64;
    ForEachHit([&](const Hit&, int bin) { atomicAdd(&store_.bins[bin], 1); });
    __syncthreads();
    uint32_t* mine = store_.bins + threadIdx.x * kBinsEach;
    uint32_t counts[kBinsEach];
    uint32_t firsts[kBinsEach];
    for (int i = 0; i < kBinsEach; ++i) counts[i] = mine[i];
    BlockScan(store_.scan).ExclusiveSum(counts, firsts);
    if (threadIdx.x == kThreads - 1)
      mine[kBinsEach] = firsts[kBinsEach - 1] + counts[kBinsEach - 1];
    uint32_t comparisons = 0;
    bool overfull = false;
    for (int i = 0; i < kBinsEach; ++i) {
      mine[i] = firsts[i];
      if (firsts[i] >= kept_) continue;
      comparisons += counts[i] * counts[i];
      overfull |= counts[i] > kMostInBin;
    }
    comparisons = Warp::Current().Reduce([&](int) { return comparisons; }, Add{});
    Warp::Current().Once([&] { atomicAdd(&store_.comparisons, comparisons); });
    return __syncthreads_or(overfull) == 0 &&
           store_.comparisons <= kComparisonsEach * (kept_ + kThreads);
  }

  // The first bin from `first` on that begins at `rank` or later.
  __device__ int FirstBinFrom(int first, uint32_t rank) const {
    return first +
           PartitionPoint(kBins - first, [&](int i) { return store_.bins[first + i] < rank; });
  }

  __device__ void WriteWindow(int first, int end) {
    const uint32_t base = store_.bins[first];
    const uint32_t size = store_.bins[end] - base;
    __syncthreads();
    ForEachHit([&](const Hit& hit, int bin) {
      if (bin < first || bin >= end) return;
      const uint32_t place = atomicAdd(&store_.bins[bin], 1) - base;
      distances_[place] = hit.distance;
      rows_[place] = hit.row;
    });
    __syncthreads();
    Neighbor* out = job_.ListOf(member_);
    for (uint32_t place = threadIdx.x; place < size; place += kThreads) {
      const Hit hit = {distances_[place], rows_[place]};
      const int bin = BinOf(hit.distance);
      uint32_t rank = bin == first ? base : store_.bins[bin - 1];
      const uint32_t stop = store_.bins[bin] - base;
      for (uint32_t other = rank - base; other < stop; ++other) {
        rank += Hit{distances_[other], rows_[other]} < hit;
      }
      if (rank < kept_) out[rank] = job_.NeighborOf(hit);
    }
  }

  const Ordering& job_;
  int64_t member_;
  int32_t count_;
  uint32_t kept_;
  int window_;
  Store& store_;
  double* distances_;
  uint32_t* rows_;
  double origin_;
  double scale_;
};

template <int kThreads>
__global__ void __launch_bounds__(kThreads)
    BinSortKernel(const __grid_constant__ Ordering job, int shares, int window, int32_t* done) {
  __shared__ typename BinSort<kThreads>::Store store;
  extern __shared__ double room[];
  const int64_t member = blockIdx.x / shares;
  const bool sorted =
      BinSort<kThreads>(job, member, window, store, room).Run(blockIdx.x % shares, shares);
  if (threadIdx.x == 0) done[member] = sorted ? 1 : 0;
}

// Writes the answers of the lists that bins suit, and says in `done` which those were.
template <int kThreads>
void SortByBins(CudaDevice& device, const Ordering& job, int32_t* done) {
  using Sort = BinSort<kThreads>;
  int gpu = 0;
  int bytes = 0;
  device.stream().MakeCurrent();
  Check(cudaGetDevice(&gpu));
  Check(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, gpu));
  bytes -= sizeof(typename Sort::Store) + 1024;
  Check(cudaFuncSetAttribute(BinSortKernel<kThreads>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             bytes));

  // Where there are processors to spare, several share a list. Each counts all its bins.
  const int64_t usual = std::min(job.most_kept, 2 * job.expected);
  const auto shares = static_cast<int>(std::clamp<int64_t>(
      device.multiprocessors() / job.members.size, 1, CeilDiv(usual, kThreads)));
  const auto window = static_cast<int>(
      std::min<int64_t>(CeilDiv(usual, shares), bytes / Sort::kHitBytes - Sort::kMostInBin));
  Launch(
      device, BinSortKernel<kThreads>,
      {int64_t{job.members.size} * shares, kThreads, (window + Sort::kMostInBin) * Sort::kHitBytes},
      job, shares, window, done);
}

}  // namespace vernier::kernels
