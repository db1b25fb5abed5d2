// The Shortlists in which a warp keeps the nearest points that it has seen.
#pragma once

#include <cstdint>

#include "kernels/cuda/warp.cuh"
#include "kernels/query.h"
#include "kernels/tree/walk.h"

namespace vernier::kernels {

// Up to 32 points in order, one in each lane.
class SortedLanes {
 public:
  __device__ explicit SortedLanes(Warp warp) : lane_(warp.lane) {}

  __device__ int size() const { return size_; }
  __device__ Found mine() const { return mine_; }
  __device__ Found At(int lane) const { return Shuffle(mine_, lane); }

  __device__ void Clear() {
    mine_ = Nothing();
    size_ = 0;
  }

  // Takes `offer` from the lanes in `mask`. Only the first `limit` points are sure to be right.
  __device__ __forceinline__ void Add(uint32_t mask, Found offer, int limit) {
    constexpr int kWorthSorting = 7;
    const int count = CountBits(mask);
    if ((mask >> lane_ & 1) == 0) offer = Nothing();
    if (Min(count, limit) >= kWorthSorting) {
      Merge(Sorted(offer));
    } else if (count > limit) {
      for (int i = 0; i < limit; ++i) {
        const int least = LaneOfLeast(offer);
        Insert(Shuffle(offer, least));
        if (lane_ == least) offer = Nothing();
      }
    } else {
      for (; mask != 0; mask &= mask - 1) Insert(Shuffle(offer, LowestBit(mask)));
    }
    size_ = Min(size_ + count, limit);
  }

 private:
  __device__ static Found Nothing() { return {kInfinity, INT32_MAX}; }

  __device__ static Found Shuffle(Found value, int lane) {
    return {__shfl_sync(kAllLanes, value.distance, lane), __shfl_sync(kAllLanes, value.row, lane)};
  }

  __device__ int LaneOfLeast(Found value) const {
    const Warp warp{lane_};
    const auto narrow = [&](bool tied, uint32_t key) {
      return warp.Least([&](int) { return tied ? key : UINT32_MAX; }) == key && tied;
    };
    bool least = narrow(true, __double2hiint(value.distance));
    least = narrow(least, __double2loint(value.distance));
    return LowestBit(__ballot_sync(kAllLanes, narrow(least, value.row)));
  }

  __device__ void Insert(Found next) {
    const Found before = Shuffle(mine_, lane_ - 1);
    if (next < mine_) mine_ = lane_ > 0 && next < before ? before : next;
  }

  // One step of a sorting network: of this lane and lane ^ `flip`, the lower keeps the lesser.
  __device__ Found Exchange(Found value, int flip) const {
    const Found other = Shuffle(value, lane_ ^ flip);
    return (other < value) == (lane_ < (lane_ ^ flip)) ? other : value;
  }

  __device__ Found Sorted(Found value) const {
#pragma unroll
    for (int run = 2; run <= kLanes; run *= 2) {
      value = Exchange(value, run - 1);
#pragma unroll
      for (int apart = run / 4; apart > 0; apart /= 2) value = Exchange(value, apart);
    }
    return value;
  }

  // Pairing one list with the other reversed leaves the lesser 32, rising and then falling.
  __device__ void Merge(Found sorted) {
    if (size_ == 0) {
      mine_ = sorted;
      return;
    }
    mine_ = Min(mine_, Shuffle(sorted, kLanes - 1 - lane_));
#pragma unroll
    for (int apart = kLanes / 2; apart > 0; apart /= 2) mine_ = Exchange(mine_, apart);
  }

  int lane_;
  int size_ = 0;
  Found mine_ = Nothing();
};

// For limits up to 32.
class RegisterList {
 public:
  __device__ RegisterList(Warp warp, Neighbor* out, int32_t limit)
      : lane_(warp.lane), out_(out), limit_(limit), best_(warp) {}

  __device__ bool full() const { return best_.size() == limit_; }
  __device__ Found last() const { return best_.At(limit_ - 1); }

  __device__ __forceinline__ void Offer(uint32_t mask, const Warp::Lanes<Found>& found) {
    best_.Add(mask, found.mine, limit_);
  }

  __device__ int32_t Finish(int64_t first_id) {
    if (lane_ < best_.size()) out_[lane_] = {best_.mine().distance, first_id + best_.mine().row};
    return best_.size();
  }

 private:
  int lane_;
  Neighbor* out_;
  int32_t limit_;
  SortedLanes best_;
};

// For any limit. New points gather in registers, and are merged 32 at a time into the sorted list
// in memory, which holds rows in place of ids until the end.
class SpillingList {
 public:
  __device__ SpillingList(Warp warp, Neighbor* out, int32_t limit)
      : lane_(warp.lane), out_(out), limit_(limit), recent_(warp) {}

  __device__ bool full() const { return stored_ == limit_; }
  __device__ Found last() const { return Stored(limit_ - 1); }

  __device__ __forceinline__ void Offer(uint32_t mask, const Warp::Lanes<Found>& found) {
    if (recent_.size() + CountBits(mask) > kLanes) Spill();
    recent_.Add(mask, found.mine, kLanes);
    if (!full() && stored_ + recent_.size() >= limit_) Spill();  // The first bound matters most.
  }

  __device__ __forceinline__ int32_t Finish(int64_t first_id) {
    if (recent_.size() > 0) Spill();
    if (first_id != 0) {
      for (int32_t i = lane_; i < stored_; i += kLanes) out_[i].id += first_id;
    }
    return stored_;
  }

 private:
  __device__ Found Stored(int32_t i) const {
    const Neighbor stored = out_[i];
    return {stored.distance, static_cast<int32_t>(stored.id)};
  }

  __device__ __forceinline__ void Spill() {
    const Found mine = recent_.mine();
    const bool real = lane_ < recent_.size();
    int32_t place = INT32_MAX;  // How many stored points come before mine.
    if (real) place = PartitionPoint(stored_, [&](int64_t i) { return Stored(i) < mine; });

    // From the back, each stored point moves up by the number of new ones that come before it.
    const int32_t unmoved = __shfl_sync(kAllLanes, place, 0);
    for (int32_t end = stored_; end > unmoved; end -= kLanes) {
      const int32_t i = end - 1 - lane_;
      const Neighbor moving = out_[Max(i, unmoved)];
      int before = 0;
#pragma unroll
      for (int step = kLanes / 2; step > 0; step /= 2) {
        if (__shfl_sync(kAllLanes, place, before + step - 1) <= i) before += step;
      }
      if (__shfl_sync(kAllLanes, place, before) <= i) ++before;
      __syncwarp();
      if (i >= unmoved && i + before < limit_) out_[i + before] = moving;
    }
    __syncwarp();
    if (real && place + lane_ < limit_) out_[place + lane_] = {mine.distance, mine.row};
    __syncwarp();
    stored_ = Min(stored_ + recent_.size(), limit_);
    recent_.Clear();
  }

  int lane_;
  Neighbor* out_;
  int32_t limit_;
  int32_t stored_ = 0;
  SortedLanes recent_;
};

}  // namespace vernier::kernels
