// Sizes the slices of a long search.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>

#include "kernels/metric/metric.h"
#include "server/options.h"
#include "server/scheduler/cost.h"

namespace vernier::server {

// What a query costs varies a millionfold with the index, the data and the radius, so it is
// measured rather than modelled: each slice is sized by how long the one before it took.
class Pace {
 public:
  Pace(const SliceOptions& options, int dim, const kernels::Metric& metric = {})
      : most_(std::clamp<int64_t>(kMaxValues / dim, 1, kMaxQueries)),
        fewest_(std::clamp<int64_t>(options.min_queries / CostOf(metric, dim), 1, most_)),
        duration_(options.duration),
        queries_(fewest_) {}

  // The most queries that the next slice should have.
  int64_t queries() const { return queries_; }

  void Record(int64_t queries, std::chrono::nanoseconds elapsed) {
    const int64_t on_time = queries * duration_ / std::max(elapsed, std::chrono::nanoseconds(1));
    queries_ = std::clamp(std::min(on_time, kMaxGrowth * queries_), fewest_, most_);
  }

 private:
  static constexpr int64_t kMaxQueries = 1 << 18;
  static constexpr int64_t kMaxValues = 1 << 24;  // The engine makes working copies of queries.
  static constexpr int64_t kMaxGrowth = 16;       // The next queries may cost more than the last.

  int64_t most_;
  int64_t fewest_;
  std::chrono::nanoseconds duration_;
  int64_t queries_;
};

}  // namespace vernier::server
