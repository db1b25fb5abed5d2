// The Shortlists in which a warp keeps the nearest points that it has seen.
//
// A traversal is bound by the instructions that it issues, and finishing and ordering a distance
// takes as many for one point as for 32. So points wait, as keys, until there is a warp's worth.
#pragma once

#include <cstdint>

#include "kernels/cuda/lane_sort.cuh"
#include "kernels/cuda/walk.cuh"
#include "kernels/cuda/warp.cuh"
#include "kernels/query.h"
#include "kernels/tree/visitors.h"
#include "kernels/tree/walk.h"

namespace vernier::kernels {

// Points in order, one in each lane, then NotFound.
struct SortedPoints {
  Found mine;
  int count;
};

// The points that are waiting, in shared memory.
class Backlog {
 public:
  static constexpr int kRoom = 2 * kLanes;

  __device__ explicit Backlog(Warp warp) : warp_(warp), entries_(Storage()) {}

  __device__ int size() const { return size_; }

  __device__ void Append(uint32_t lanes, double key, int32_t place) {
    const uint32_t me = 1U << warp_.lane;
    if ((lanes & me) != 0) entries_[size_ + CountBits(lanes & (me - 1))] = {key, place};
    size_ += CountBits(lanes);
  }

  __device__ void DropBeyond(const Cutoff& cutoff) {
    const int count = size_;
    size_ = 0;
    for (int first = 0; first < count; first += kLanes) {
      __syncwarp();
      const int i = first + warp_.lane;
      const Entry entry = entries_[Min(i, count - 1)];
      __syncwarp();
      Append(__ballot_sync(kAllLanes, i < count && UpperHalf(entry.key) <= cutoff.farthest),
             entry.key, entry.place);
    }
  }

  // Removes up to 32 points, of which there must be one, and returns those before the cutoff.
  template <typename Probe>
  __device__ __forceinline__ SortedPoints Take(const Probe& probe, const Cutoff& cutoff) {
    const int taken = Min(size_, kLanes);
    size_ -= taken;
    __syncwarp();
    const Entry entry = entries_[size_ + Min(warp_.lane, taken - 1)];
    __syncwarp();
    const Found found = Examine(probe, entry.place, entry.key);
    const bool wanted =
        (warp_.lane < taken) & (UpperHalf(entry.key) <= cutoff.farthest) & (found < cutoff.last);
    const uint32_t lanes = __ballot_sync(kAllLanes, wanted);
    const Found mine = wanted ? found : NotFound();
    const int count = CountBits(lanes);
    if (count > 1) return {SortFound(warp_, mine), count};
    return {Shuffle(mine, warp_.lane ^ LowestBit(lanes | 1U << (kLanes - 1))), count};
  }

 private:
  struct alignas(16) Entry {
    double key;
    int32_t place;
  };

  __device__ static Entry* Storage() {
    __shared__ Entry entries[kWalkWarps][kRoom];
    return entries[WarpInBlock()];
  }

  Warp warp_;
  Entry* entries_;
  int size_ = 0;
};

// For limits up to 32. The least keys so far, as 32-bit integers, bound the search; most queries
// then take one exact look, at the end, at little more than their answer.
class RegisterList {
 public:
  static constexpr bool kShort = true;

  __device__ RegisterList(Warp warp, Neighbor* out, int32_t limit)
      : warp_(warp), out_(out), limit_(limit), backlog_(warp) {}

  template <typename Probe>
  __device__ __forceinline__ void Offer(const Probe& probe, Cutoff& cutoff, uint32_t lanes,
                                        int32_t first, const Warp::Lanes<double>& keys) {
    if (backlog_.size() + CountBits(lanes) > Backlog::kRoom) {
      Settle(probe, cutoff);
      if (best_.count == limit_) cutoff.EndAt(probe, Shuffle(best_.mine, limit_ - 1));
    }
    const uint32_t key = (lanes >> warp_.lane & 1) != 0 ? UpperHalf(keys.mine) : kNoKey;
    cutoff.LowerTo(probe.UpperHalfPast(Rank(lanes, key)));
    backlog_.Append(lanes & __ballot_sync(kAllLanes, key <= cutoff.farthest), keys.mine,
                    first + warp_.lane);
  }

  template <typename Probe>
  __device__ __forceinline__ int32_t Finish(const Probe& probe, Cutoff& cutoff, int64_t first_id) {
    Settle(probe, cutoff);
    if (warp_.lane < best_.count)
      out_[warp_.lane] = {best_.mine.distance, first_id + best_.mine.row};
    return best_.count;
  }

 private:
  static constexpr uint32_t kNoKey = INT32_MAX;  // Above the upper half of infinity.
  static constexpr int kWorthSorting = 6;

  // Adds `key` from each of `lanes`, and returns the last of the first `limit_` so far.
  __device__ __forceinline__ uint32_t Rank(uint32_t lanes, uint32_t key) {
    if (limit_ == 1) return warp_.Least([&](int) { return key; });  // The cutoff keeps the earlier.
    if (CountBits(lanes) >= kWorthSorting) {
      const uint32_t sorted = SortLanes(warp_, key);
      least_keys_ =
          backlog_.size() + best_.count == 0 ? sorted : MergeLanes(warp_, least_keys_, sorted);
    } else {
      while (lanes != 0) {
        const int source = kLanes - 1 - LeadingZeros(lanes);
        lanes ^= 1U << source;
        const uint32_t before = __shfl_up_sync(kAllLanes, least_keys_, 1);
        least_keys_ = min(least_keys_, max(warp_.lane > 0 ? before : 0, Shuffle(key, source)));
      }
    }
    return Shuffle(least_keys_, limit_ - 1);
  }

  template <typename Probe>
  __device__ __forceinline__ void Settle(const Probe& probe, const Cutoff& cutoff) {
    if (backlog_.size() > kLanes) backlog_.DropBeyond(cutoff);
    while (backlog_.size() > 0) {
      const SortedPoints more = backlog_.Take(probe, cutoff);
      if (more.count == 0) continue;
      best_ = {best_.count == 0 ? more.mine : MergeLanes(warp_, best_.mine, more.mine),
               Min(best_.count + more.count, limit_)};
    }
  }

  Warp warp_;
  Neighbor* out_;
  int32_t limit_;
  Backlog backlog_;
  uint32_t least_keys_ = kNoKey;  // Upper halves, in order across the lanes.
  SortedPoints best_ = {NotFound(), 0};
};

// For any limit. Merges 32 points at a time into the sorted list in memory, which holds rows in
// place of ids until the end.
class SpillingList {
 public:
  static constexpr bool kShort = false;

  __device__ SpillingList(Warp warp, Neighbor* out, int32_t limit)
      : lane_(warp.lane), out_(out), limit_(limit), backlog_(warp) {}

  template <typename Probe>
  __device__ __forceinline__ void Offer(const Probe& probe, Cutoff& cutoff, uint32_t lanes,
                                        int32_t first, const Warp::Lanes<double>& keys) {
    backlog_.Append(lanes, keys.mine, first + lane_);
    if (backlog_.size() < kLanes) return;
    Spill(backlog_.Take(probe, cutoff));
    if (stored_ == limit_) cutoff.EndAt(probe, Stored(limit_ - 1));
  }

  template <typename Probe>
  __device__ __forceinline__ int32_t Finish(const Probe& probe, Cutoff& cutoff, int64_t first_id) {
    if (backlog_.size() > 0) Spill(backlog_.Take(probe, cutoff));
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

  __device__ __forceinline__ void Spill(SortedPoints more) {
    const Found mine = more.mine;
    const bool real = lane_ < more.count;
    int32_t place = INT32_MAX;  // How many stored points come before mine.
    if (real) place = PartitionPoint(stored_, [&](int32_t i) { return Stored(i) < mine; });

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
    stored_ = Min(stored_ + more.count, limit_);
  }

  int lane_;
  Neighbor* out_;
  int32_t limit_;
  int32_t stored_ = 0;
  Backlog backlog_;
};

}  // namespace vernier::kernels
