// Keys along a Morton curve. The points whose keys share a prefix fill one cell of a grid, and the
// cells of different prefixes do not overlap.
#pragma once

#include <cstdint>

#include "kernels/portable.h"
#include "kernels/team.h"

namespace vernier::kernels {

VERNIER_INLINE constexpr int CurveLevels(int width) { return width == 1 ? 30 : 32 / width; }
VERNIER_INLINE constexpr int CurveBits(int width) { return width * CurveLevels(width); }

// One axis of the grid that the curve fills. Values outside it go to its outermost cells.
struct GridAxis {
  double origin;  // Halved, as the values are, so that no difference overflows.
  double scale;
  double offset;

  // The axis that starts at `low`, in a cube whose side is twice `half_side`. A cube of no size
  // still parts the values below it, on it and above it.
  VERNIER_INLINE static GridAxis From(double low, double half_side, int width) {
    const auto cells = static_cast<double>(1U << CurveLevels(width));
    return {low / 2, cells / Max(half_side, 0x1p-990), half_side == 0 ? cells / 2 : 0};
  }

  VERNIER_INLINE uint32_t Cell(double value, int width) const {
    const auto last = static_cast<double>((1U << CurveLevels(width)) - 1);
    return static_cast<uint32_t>(Clamp((value / 2 - origin) * scale + offset, 0.0, last));
  }
};

// The place on the curve of the cell at cell(0) ... cell(width - 1).
template <typename Cells>
VERNIER_INLINE uint32_t MortonKey(int width, const Cells& cell) {
  uint32_t key = 0;
  for (int axis = 0; axis < width; ++axis) {
    const uint32_t along = cell(axis);
    for (int level = 0; level < CurveLevels(width); ++level) {
      key |= (along >> level & 1U) << (level * width + axis);
    }
  }
  return key;
}

// How far down the hierarchy of cells two neighbours on the curve part: at their first differing
// bit, after the bits of all earlier rounds of sorting. Equal keys part below every round, at the
// first differing bit of their places, which halves a run of duplicates again and again.
using Depth = uint16_t;

inline constexpr int kMaxSortRounds = 24;

VERNIER_INLINE Depth DepthBetween(uint32_t before, uint32_t key, int round, int64_t place) {
  if (before != key) return 32 * round + LeadingZeros(before ^ key);
  return 32 * kMaxSortRounds + LeadingZeros(static_cast<uint32_t>((place - 1) ^ place));
}

}  // namespace vernier::kernels
