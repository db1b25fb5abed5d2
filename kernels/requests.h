// What Engine is asked, and what it answers.
#pragma once

#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "kernels/denials.h"
#include "kernels/metric/metric.h"
#include "kernels/points.h"
#include "kernels/query.h"
#include "kernels/reduce/reduction.h"
#include "kernels/segment.h"

namespace vernier::kernels {

// Query points: on the host, or resident already.
using QueryRows = std::variant<PointsView, SegmentRows>;

// A run of a request's queries, and the rows that they may return.
struct Filtered {
  int64_t queries = 0;
  // The request's segments, in their order, with bitmaps that keep only live rows. Empty if the run
  // has no filter.
  std::span<const LiveSegment> set;
};

struct SearchRequest {
  std::span<const LiveSegment> set;  // See set.h.
  Metric metric;
  Goal goal = Goal::kList;
  std::span<const QueryRows> queries;  // Numbered in order, across the parts.
  std::span<const Reach> reaches;      // One for each query, or one for all.
  DeniedLists denied_ids;
  std::span<const Filtered> filters;  // Runs that cover the queries, in order; or none.
};

struct SearchResult {
  // The neighbours of `query`, nearest first. A distance too large for float64 is infinite.
  std::span<const Neighbor> Of(int64_t query) const {
    return std::span(neighbors).subspan(starts[query], counts[query]);
  }

  // If the goal lists. The lists lie in `neighbors` in any order, with gaps.
  std::vector<int64_t> starts;
  std::vector<int64_t> counts;
  std::vector<Neighbor> neighbors;
  // If the goal counts: the points in each query's reach, whatever its limit.
  std::vector<int64_t> totals;
  // If the goal marks: for each segment, bit r % 32 of word r / 32 says whether row r was reached.
  std::vector<std::vector<uint32_t>> marks;
};

struct MatrixRequest {
  Metric metric;
  QueryRows rows;
  SegmentRows columns;
  DataType type = DataType::kFloat32;  // Of the result.
  bool paired = false;                 // Only row i with column i. There are as many of each.
  bool similarity = false;             // 1 / (1 + distance), for a metric that is never negative.
};

struct ReduceRequest {
  std::span<const LiveSegment> set;  // As for a search.
  Metric metric;
  Reduction reduction = Reduction::kSums;
  QueryRows queries;
  std::span<const int64_t> excluded_ids;  // One for each query, which may be kNoId; or empty.
  DeniedLists denied_ids;
};

}  // namespace vernier::kernels
