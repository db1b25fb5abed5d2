// Keys along a Hilbert curve. Unlike a Morton curve it never jumps, so any run of it has a tight
// box.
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
//
// Each level picks one of 2^width sub-cubes, which the curve visits in Gray-code order once the
// cube is reflected by `entry` and its axes are rotated by `turn`.
template <typename Cells>
VERNIER_INLINE uint32_t HilbertKey(int width, const Cells& cell) {
  const int levels = CurveLevels(width);
  uint32_t corners = 0;  // Bit level * width + axis is that level's bit of that axis.
  for (int axis = 0; axis < width; ++axis) {
    const uint32_t along = cell(axis);
    for (int level = 0; level < levels; ++level) {
      corners |= (along >> level & 1U) << (level * width + axis);
    }
  }

  const uint32_t all = (1U << width) - 1;
  const auto rotate_right = [&](uint32_t bits, int by) {
    return (bits >> by | bits << (width - by)) & all;
  };
  uint32_t key = 0;
  uint32_t entry = 0;
  int turn = 0;
  for (int level = levels - 1; level >= 0; --level) {
    uint32_t step = rotate_right((corners >> (level * width) & all) ^ entry, turn);
    for (int shift = 1; shift < width; shift *= 2) step ^= step >> shift;
    key = key << width | step;

    const uint32_t before = Max(step, 1U) - 1;
    entry ^= rotate_right((before & ~1U) ^ ((before & ~1U) >> 1), width - turn);
    const int direction = step == 0 || step == all ? 0 : LowestBit(~(before | 1U));
    turn += direction + 1;
    if (turn >= width) turn -= width;
  }
  return key;
}

}  // namespace vernier::kernels
