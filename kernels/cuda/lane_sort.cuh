// Sorting networks over the lanes of a warp, one value in each.
#pragma once

#include <cstdint>

#include "kernels/cuda/warp.cuh"
#include "kernels/tree/walk.h"

namespace vernier::kernels {

// Leaves out the padding.
__device__ inline Found Shuffle(Found value, int lane) {
  return {Shuffle(value.distance, lane), Shuffle(value.row, lane)};
}

// Lanes l and l ^ flip compare values. The one without bit `upper`, the top of `flip`, keeps the
// lesser.
__device__ inline uint32_t Exchange(Warp warp, uint32_t value, int flip, int upper) {
  const uint32_t other = __shfl_xor_sync(kAllLanes, value, flip);
  return (warp.lane & upper) == 0 ? min(value, other) : max(value, other);
}

__device__ inline Found Exchange(Warp warp, Found value, int flip, int upper) {
  const Found other{__shfl_xor_sync(kAllLanes, value.distance, flip),
                    __shfl_xor_sync(kAllLanes, value.row, flip)};
  return (other < value) == ((warp.lane & upper) == 0) ? other : value;
}

template <typename T>
__device__ __forceinline__ T SortLanes(Warp warp, T value) {
#pragma unroll
  for (int run = 2; run <= kLanes; run *= 2) {
    value = Exchange(warp, value, run - 1, run / 2);
#pragma unroll
    for (int apart = run / 4; apart > 0; apart /= 2) value = Exchange(warp, value, apart, apart);
  }
  return value;
}

// The least 32 of two sorted lists. Pairing one with the other reversed leaves them rising and then
// falling, which the last round of the network sorts.
template <typename T>
__device__ __forceinline__ T MergeLanes(Warp warp, T a, T b) {
  T value = Min(a, Shuffle(b, kLanes - 1 - warp.lane));
#pragma unroll
  for (int apart = kLanes / 2; apart > 0; apart /= 2) value = Exchange(warp, value, apart, apart);
  return value;
}

// Comes after every point.
__device__ inline Found NotFound() { return {kInfinity, INT32_MAX}; }

// Sorting tickets takes a quarter of the instructions, and is right unless two of them tie.
__device__ __forceinline__ Found SortFound(Warp warp, Found found) {
  const Ticket none = ~kLaneBits | warp.lane;
  const Ticket ticket =
      SortLanes(warp, found.row == INT32_MAX ? none : TicketOf(found.distance, warp.lane));
  const Ticket next = Shuffle(ticket, warp.lane + 1);
  const bool tie = (ticket ^ next) <= kLaneBits && ticket < ~kLaneBits;
  return __any_sync(kAllLanes, tie) ? SortLanes(warp, found) : Shuffle(found, ticket & kLaneBits);
}

}  // namespace vernier::kernels
