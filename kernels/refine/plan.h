// How large a sample bounds a batch, and how many candidates to expect under that bound.
#pragma once

#include <cstdint>

#include "kernels/batch.h"
#include "kernels/refine/candidates.h"

namespace vernier::kernels {

// A filter walks its rows in tiles of this many, and samples whole tiles.
inline constexpr int kTileRows = 128;
inline constexpr int kGroupsPerTile = kTileRows / Sample::kGroupRows;

struct FilterPlan {
  int stride = 1;
  int groups = 0;        // 0 if no sample would bound any query.
  int64_t capacity = 0;  // Of each query's list, on its first try.
};

// `pair_cost` is the filter's time for one axis of one pair, over its time to handle a candidate.
FilterPlan PlanFilter(int64_t rows, const Batch& batch, double pair_cost);

}  // namespace vernier::kernels
