// A block of pairs for a backend to measure directly.
//
// ForEachPair(device, block, sink) calls sink(member, column, distance) for each. The distance is
// the score, unless the block is `rough`. Then it may differ by kRoughError of the score if both
// sides are float32, and otherwise by 1e-12 of it, or for `dot` of the product of the norms.
#pragma once

#include <cstdint>

#include "kernels/batch.h"
#include "kernels/points.h"
#include "kernels/refine/candidates.h"

namespace vernier::kernels {

inline constexpr float kRoughError = 29 * 0x1p-24F;

struct PairBlock {
  Batch batch;
  Members members;
  PointsView points;
  int stride = 1;       // Column c is row c * stride.
  bool paired = false;  // Each member has one column, which is the row of its own number.
  bool rough = false;
  PointsView around = {};  // If any: rows like `points` that are the same for every slice.

  // Whether both sides are float32, with no transform.
  VERNIER_INLINE bool single() const { return batch.single && points.type == DataType::kFloat32; }

  VERNIER_INLINE int32_t columns() const {
    return paired ? 1 : (static_cast<int32_t>(points.rows) + stride - 1) / stride;
  }
  VERNIER_INLINE int64_t RowAt(int64_t member, int64_t column) const {
    return paired ? member : column * stride;
  }
  VERNIER_INLINE const double* Query(int64_t member) const { return batch.Query(members[member]); }
};

}  // namespace vernier::kernels
