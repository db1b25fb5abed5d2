// The tree in memory. Rows lie in curve order, kLanes to a leaf, and a node has kLanes children, so
// a team reads a leaf or a node with one load for each axis. Node i's children are kLanes * i and
// on.
#pragma once

#include <cstdint>

#include "kernels/metric/key.h"
#include "kernels/portable.h"
#include "kernels/team.h"

namespace vernier::kernels {

inline constexpr int kMaxTreeWidth = 16;
inline constexpr int kMaxTreeHeight = 6;  // 32^7 rows are more than a segment holds.

// Where item `item` keeps `axis`, in an array of groups of kLanes items stored axis by axis.
VERNIER_INLINE int64_t Interleaved(int32_t group, int lane, int axis, int width) {
  return (int64_t{group} * width + axis) * kLanes + lane;
}

struct TreeLevel {
  int32_t boxes = 0;
  int32_t first_node = 0;  // How many nodes the levels below take up.
};

struct TreeView {
  int32_t size = 0;
  int width = 0;
  int height = 0;
  TreeLevel levels[kMaxTreeHeight];  // Level 0 has a box for each leaf; the last fits one node.

  void* points = nullptr;   // Interleaved by leaf. Transformed, except that none is wrapped.
  int32_t* rows = nullptr;  // The segment's row at each place on the curve.

  // Interleaved by node. Boxes are float64 and exact, so a far origin or an outlier costs nothing.
  Interval<double>* boxes = nullptr;
  int32_t* least_rows = nullptr;  // In each box.
};

}  // namespace vernier::kernels
