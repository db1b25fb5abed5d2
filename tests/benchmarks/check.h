// Compares a sample of a timed answer with a brute force. A wrong one is a std::runtime_error.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "kernels/points.h"
#include "kernels/query.h"
#include "kernels/row_mask.h"
#include "tests/support/oracle.h"

namespace vernier::benchmarks {

// The host's copy of what was asked. Ids are row numbers.
struct Problem {
  test::Space space;
  kernels::PointsView points;
  kernels::PointsView queries;
  const kernels::RowMask* live = nullptr;  // Null if all are.
  uint64_t seed = 0;                       // Picks the sample.
};

// Fetches the part of an answer that belongs to one query, row or entry.
template <typename Part>
using Fetch = absl::FunctionRef<Part(int64_t)>;

// `reaches` holds one for each query, or one for all.
void CheckLists(const Problem& problem, std::span<const kernels::Reach> reaches,
                Fetch<std::vector<kernels::Neighbor>> list);
void CheckCounts(const Problem& problem, std::span<const kernels::Reach> reaches,
                 Fetch<int64_t> count);
void CheckUnion(const Problem& problem, double radius, Fetch<bool> has_row);

// Entries are numbered row by row. These three allow the tolerance of float32 sides.
void CheckMatrix(const Problem& problem, bool paired, Fetch<double> entry);
void CheckSums(const Problem& problem, Fetch<double> sum);
void CheckTotal(double total, double expected);

void CheckFarthest(const Problem& problem, Fetch<kernels::Neighbor> farthest);

}  // namespace vernier::benchmarks
