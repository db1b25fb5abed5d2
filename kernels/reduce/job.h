// What a backend is asked to reduce. Every pointer here is to device memory.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/batch.h"
#include "kernels/metric/formula.h"
#include "kernels/points.h"
#include "kernels/portable.h"
#include "kernels/query.h"
#include "kernels/reduce/reduction.h"

namespace vernier::kernels {

inline constexpr int kMaxRootsDim = 4;
inline constexpr int kMaxFarFieldDim = 3;

enum class ReduceMethod : uint8_t {
  kScores,    // Scores every pair: scores.h.
  kRoots,     // Measures every pair in float32: roots.h.
  kSquares,   // A closed form: squares.h.
  kFarField,  // Expands the distances between far cells: far_total.h.
};

struct ReduceQueries {
  PointsView points;
  const int64_t* excluded_ids = nullptr;  // Null if there are none.

  // The live row of `target` that `query` leaves out, or kNoRow.
  VERNIER_INLINE int32_t ExcludedRow(int64_t query, const Target& target) const {
    const int32_t row = excluded_ids != nullptr ? target.RowOf(excluded_ids[query]) : kNoRow;
    return row != kNoRow && target.IsLive(row) ? row : kNoRow;
  }

  ReduceQueries Slice(int64_t first, int64_t count) const {
    return {points.Slice(first, count), excluded_ids != nullptr ? excluded_ids + first : nullptr};
  }
};

// The rows of `whole` from `first` on, as `points` has them. `first` is on a word of the bitmap.
inline Target PartOf(const Target& whole, int64_t first, PointsView points) {
  return {points, whole.first_id + first,
          whole.live != nullptr ? whole.live + first / 32 : nullptr};
}

// There is at least one query and one target.
struct ReduceJob {
  Reduction reduction = Reduction::kSums;
  ReduceMethod method = ReduceMethod::kScores;
  Formula formula;
  ReduceQueries queries;
  std::vector<Target> targets;
};

}  // namespace vernier::kernels
