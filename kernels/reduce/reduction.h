// What a reduction over all pairs asks for and what it answers.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <vector>

#include "kernels/query.h"

namespace vernier::kernels {

// With fewer points on either side, a far field does not repay its cells.
inline constexpr int64_t kMinFarFieldPoints = 4096;

enum class Reduction : uint8_t {
  kSums,         // The sum of each query's distances.
  kTotal,        // The sum over all the queries.
  kSlicedTotal,  // The same, but one that would take long is left pending.
  kFarthest,     // Each query's farthest point.
};

// The farthest point of a query that has none.
inline constexpr Neighbor kNoFarthest = {-kInfinity, kNoId};

// Holds any sum of float64 values, so that a mean may be taken of one that float64 cannot hold.
using LongSum = long double;
static_assert(std::numeric_limits<LongSum>::max_exponent > 4096);

class Device;

// A total that is computed in short steps. It holds device memory, and nothing of its request.
class PendingTotal {
 public:
  virtual ~PendingTotal() = default;

  // Gives the total after the last step. `device` is of the backend that began it.
  virtual std::optional<double> Step(Device& device) = 0;
};

// Only the fields that the reduction names are filled.
struct ReduceResult {
  LongSum SumOf(int64_t query) const { return long_sums.empty() ? sums[query] : long_sums[query]; }

  std::vector<double> sums;        // One too large for float64 is infinite here,
  std::vector<LongSum> long_sums;  // and then all of them are here too.
  LongSum total = 0;
  std::vector<std::shared_ptr<PendingTotal>> pending;  // Each is yet to be added to `total`.
  std::vector<Neighbor> farthest;  // The exact score, and the least id that has it.
};

}  // namespace vernier::kernels
