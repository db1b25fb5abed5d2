// What a reduction over all pairs asks for and what it answers.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/query.h"

namespace vernier::kernels {

// With fewer points on either side, a far field does not repay its cells.
inline constexpr int64_t kMinFarFieldPoints = 4096;

enum class Reduction : uint8_t {
  kSums,      // The sum of each query's distances.
  kTotal,     // The sum over all the queries.
  kFarthest,  // Each query's farthest point.
};

// The farthest point of a query that has none.
inline constexpr Neighbor kNoFarthest = {-kInfinity, kNoId};

// Only the field that the reduction names is filled.
struct ReduceResult {
  std::vector<double> sums;
  double total = 0;
  std::vector<Neighbor> farthest;  // The exact score, and the least id that has it.
};

}  // namespace vernier::kernels
