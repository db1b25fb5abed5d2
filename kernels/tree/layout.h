// The tree in memory. Points lie in curve order. A leaf is a stretch of up to kLanes of them, and a
// node a stretch of up to kLanes boxes of the level below, so a team reads either in one step.
#pragma once

#include <cstdint>

#include "kernels/metric/key.h"
#include "kernels/portable.h"

namespace vernier::kernels {

inline constexpr int kMaxTreeWidth = 16;

// Full nodes would hold any segment in 6 levels. The rest is room for nodes that are not full.
inline constexpr int kMaxTreeHeight = 8;

struct alignas(8) Stretch {
  int32_t first;
  int32_t count;
};

struct TreeView {
  int width = 0;
  int height = 0;  // Levels of boxes. The lowest has a box for each leaf.
  Stretch root = {};
  Stretch levels[kMaxTreeHeight] = {};  // The boxes of each, from the lowest.

  // For each place on the curve.
  int32_t size = 0;
  void* points = nullptr;  // Axis by axis. Transformed, except that none is wrapped.
  int32_t* rows = nullptr;

  // For each box. Extents are float64 and exact, so a far origin or an outlier costs nothing.
  int32_t boxes = 0;
  int32_t leaves = 0;                   // Their boxes come first.
  Interval<double>* extents = nullptr;  // Axis by axis.
  Stretch* contents = nullptr;
  int32_t* least_rows = nullptr;
  int32_t* populations = nullptr;

  template <typename T>
  VERNIER_INLINE T& Point(int32_t place, int axis) const {
    return (static_cast<T*>(points) + int64_t{axis} * size)[place];
  }

  VERNIER_INLINE Interval<double>& Extent(int32_t box, int axis) const {
    return (extents + int64_t{axis} * boxes)[box];
  }

  // The boxes over the leaves, of a few hundred points each.
  VERNIER_INLINE Stretch branches() const { return levels[height > 1 ? 1 : 0]; }

  // Of all the points under a box.
  VERNIER_INLINE Stretch PlacesOf(int32_t box) const {
    int32_t first = box;
    while (first >= leaves) first = contents[first].first;
    return {contents[first].first, populations[box]};
  }
};

}  // namespace vernier::kernels
