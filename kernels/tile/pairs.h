// A block of pairs for a backend to measure directly.
//
// ForEachPair(device, block, sink) calls sink(member, column, distance) for each. The distance is
// the score, unless the block is `rough`: then it may have been added up in another order, and so
// differ by 1e-12 of the score, or for `dot` of the product of the norms.
#pragma once

#include <cstdint>

#include "kernels/batch.h"
#include "kernels/points.h"
#include "kernels/refine/candidates.h"

namespace vernier::kernels {

struct PairBlock {
  Batch batch;
  Members members;
  PointsView points;
  int stride = 1;  // Column c is row c * stride.
  bool rough = false;

  VERNIER_INLINE int64_t columns() const { return CeilDiv(points.rows, stride); }
  VERNIER_INLINE const double* Query(int64_t member) const { return batch.Query(members[member]); }
};

}  // namespace vernier::kernels
