// What an index is asked and what it answers. Every pointer here is to device memory.
#pragma once

#include <cstdint>

#include "kernels/memory.h"
#include "kernels/metric/formula.h"
#include "kernels/points.h"
#include "kernels/portable.h"
#include "kernels/query.h"

namespace vernier::kernels {

// Each query's reach, and what the host needs to know of them to size its launches.
struct Reaches {
  const Reach* each = nullptr;  // Null if all the queries have `common`.
  Reach common;
  int64_t max_limit = 0;  // For these two, each limit is cut to the rows of the set.
  int64_t mean_limit = 0;
  bool any_resumes = false;
  bool any_excludes = false;

  VERNIER_INLINE Reach operator[](int64_t query) const {
    return each != nullptr ? each[query] : common;
  }
};

// Stand-ins for the queries, which a scan filters by when it holds stand-ins for the rows. Their
// Euclidean distances are nearly the scores: see scan/whitened.h.
struct Proxies {
  const double* queries = nullptr;
  double error = 0;
};

// Queries that have been through their formula's transform.
struct Batch {
  const double* queries = nullptr;
  int32_t size = 0;
  int width = 0;
  bool single = false;  // Whether every value is a float32.
  Formula formula;
  Goal goal = Goal::kList;
  Reaches reaches;
  Proxies proxies;

  VERNIER_INLINE const double* Query(int64_t query) const { return queries + query * width; }
};

inline constexpr int32_t kNoRow = -1;

// The rows of one segment, as a kernel sees them: row r has the id first_id + r. Ids with gaps are
// translated on the way in and out.
struct Target {
  PointsView points;
  int64_t first_id = 0;
  const uint32_t* live = nullptr;  // Null if all are.
  int64_t most_live = INT64_MAX;   // No more rows than this are live.

  VERNIER_INLINE bool IsLive(int32_t row) const {
    return live == nullptr || ((live[row / 32] >> (row % 32)) & 1U) != 0;
  }

  // The row with `id`, live or not, or kNoRow.
  VERNIER_INLINE int32_t RowOf(int64_t id) const {
    const uint64_t offset = static_cast<uint64_t>(id) - first_id;
    return offset < static_cast<uint64_t>(points.rows) ? static_cast<int32_t>(offset) : kNoRow;
  }
};

// SearchResult on the device. The arrays that the goal has no use for are empty.
struct Answers {
  Array<int64_t> starts;
  Array<int64_t> counts;
  Array<Neighbor> neighbors;
  Array<int64_t> totals;
  Array<uint32_t> marks;
};

// The answers of queries that reach nothing.
inline Answers EmptyAnswers(Memory& memory, const Target& target, const Batch& batch) {
  const int64_t lists = Lists(batch.goal) ? batch.size : 0;
  const int64_t words = batch.goal == Goal::kMark ? CeilDiv(target.points.rows, 32) : 0;
  return {.starts = Array<int64_t>::Zeros(memory, lists),
          .counts = Array<int64_t>::Zeros(memory, lists),
          .neighbors = {},
          .totals = Array<int64_t>::Zeros(memory, Counts(batch.goal) ? batch.size : 0),
          .marks = Array<uint32_t>::Zeros(memory, words)};
}

}  // namespace vernier::kernels
