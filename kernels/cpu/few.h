// Orders a few values with vectors. Among so few, comparing all the pairs costs less than the
// branches that a sort mispredicts.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/query.h"

namespace vernier::kernels {

inline constexpr int kFew = 128;

// Room for the least of some integers, in order.
struct alignas(64) LeastFew {
  static constexpr int kPadding = 16;  // The most that a vector holds.

  int32_t of[kFew];
};

// Adds the upper halves of `keys`, which are not negative, to the least `count` so far. The caller
// starts those at INT32_MAX, and so many more that they make a multiple of kPadding.
void KeepLeast(std::span<const double> keys, int count, LeastFew& least);

// Writes up to kFew neighbours to `sorted`, in order. Their ids are distinct and under 2^53.
void SortFew(std::span<const Neighbor> neighbors, Neighbor* sorted);

}  // namespace vernier::kernels
