// Reduces each query's distances to one value, a slice of queries at a time.
#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/query.h"
#include "kernels/reduce/reduction.h"
#include "server/options.h"
#include "server/rpc/neighbor_query.h"
#include "server/scheduler/work.h"

namespace vernier::server {

// A sum whose error does not grow with its length. It may pass the range of float64.
class CompensatedSum {
 public:
  void Add(kernels::LongSum term) {
    const kernels::LongSum sum = sum_ + term;
    error_ += std::abs(sum_) >= std::abs(term) ? (sum_ - sum) + term : (term - sum) + sum_;
    sum_ = sum;
  }

  kernels::LongSum value() const { return sum_ + error_; }

 private:
  kernels::LongSum sum_ = 0;
  kernels::LongSum error_ = 0;
};

enum class Fold : uint8_t { kSum, kMin, kMax };

// What some distances fold into: their sum; or their extreme, and the id of its point.
struct Folded {
  // Whether this takes the place of `earlier` as the extreme. It loses a tie.
  bool Beats(const Folded& earlier, Fold fold) const {
    if (id == kernels::kNoId) return false;
    if (earlier.id == kernels::kNoId) return true;
    return fold == Fold::kMin ? value < earlier.value : value > earlier.value;
  }

  kernels::LongSum value = 0;
  int64_t id = kernels::kNoId;  // Stays so for a sum, and if there were no distances.
};

// Until it is done, calls alternate: Next, then Accept with the outcome.
class ReduceSource {
 public:
  // The most host memory that one query's value takes on its way to a message.
  static constexpr int64_t kQueryBytes = 2 * sizeof(Folded);

  // Folds the distances from each query to its `query.limit` nearest points. Without `per_query`,
  // sums may come added up over runs of queries. No value depends on `options` or on the windows.
  // It borrows `query`.
  static std::unique_ptr<ReduceSource> Open(const NeighborQuery& query, Fold fold, bool per_query,
                                            const SliceOptions& options);

  virtual ~ReduceSource() = default;

  virtual bool done() const = 0;
  virtual Slice Next(int64_t window) = 0;
  // The values of the queries that the slice finished, in order.
  virtual std::vector<Folded> Accept(const Outcome& outcome) = 0;
};

}  // namespace vernier::server
