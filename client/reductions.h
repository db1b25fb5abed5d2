// Reductions: their options and their answers.
//
// They are over ordered pairs of a query and a point, so n points against themselves make n * n, or
// n * (n - 1) with `exclude_self`. query.h describes the options that all queries share.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "client/ids.h"
#include "client/metric.h"
#include "client/query.h"
#include "client/results.h"

namespace vernier {

// A tie for the minimum or the maximum goes to the first query, then to the least id.
enum class Reduction : uint8_t { kSum, kMean, kMin, kMax };

struct ReduceOptions {
  Reduction reduction = Reduction::kSum;
  std::optional<int64_t> k;  // Pairs each query with its k nearest points only.
  std::optional<Metric> metric;
  bool exclude_self = false;
  Filter filter;
  std::span<const IdList> denied_per_query;
  Priority priority = Priority::kNormal;
  absl::Duration timeout = absl::InfiniteDuration();
};

struct PairCountOptions {
  std::vector<double> radii;  // From 1 to 4,096, in any order. Inclusive.
  std::optional<Metric> metric;
  bool exclude_self = false;
  Filter filter;
  std::span<const IdList> denied_per_query;
  Priority priority = Priority::kNormal;
  absl::Duration timeout = absl::InfiniteDuration();
};

// In both of these, `count` is the number of pairs. No pairs have the sum 0, and no other value.

// The reduction of one query's pairs.
struct ReducedQuery {
  int64_t query = 0;
  int64_t query_id = 0;
  int64_t count = 0;
  std::optional<double> value;
  std::optional<int64_t> id;  // Of the point at a minimum or a maximum, if it has an int64 id.

  friend bool operator==(const ReducedQuery&, const ReducedQuery&) = default;
};

// The reduction of all the pairs.
struct ReducedTotal {
  struct Pair {
    int64_t query = 0;
    int64_t query_id = 0;
    int64_t id = 0;
    std::string query_string_id;
    std::string string_id;

    friend bool operator==(const Pair&, const Pair&) = default;
  };

  ReplyInfo info;
  int64_t count = 0;
  std::optional<double> value;
  std::optional<Pair> pair;  // At a minimum or a maximum.
};

// The reductions of consecutive queries.
struct ReducedBatch {
  auto begin() const { return queries.begin(); }
  auto end() const { return queries.end(); }

  ReplyInfo info;
  std::vector<ReducedQuery> queries;
  // One for each of `queries`, if its side has string ids. The second is for a minimum or a
  // maximum.
  std::vector<std::string> query_string_ids;
  std::vector<std::string> string_ids;
};

}  // namespace vernier
