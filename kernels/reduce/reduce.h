// Runs a reduction by its method.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "kernels/memory.h"
#include "kernels/reduce/far_field.h"
#include "kernels/reduce/job.h"
#include "kernels/reduce/partials.h"
#include "kernels/reduce/reduction.h"
#include "kernels/reduce/roots.h"
#include "kernels/reduce/scores.h"
#include "kernels/reduce/squares.h"

namespace vernier::kernels {

// Calls body(first, slab) with the transformed rows from `first` on, in float64, as many at a time
// as scratch memory holds. `first` is on a word of a bitmap.
template <typename Backend, typename Body>
void ForEachSlab(Backend& device, PointsView points, const Formula& formula, const Body& body) {
  const int width = formula.Width(points.dim);
  const int64_t most = RoundUp(CeilDiv(Backend::kScratchCandidates, width), 32);
  const Array<double> values(device, Min(most, points.rows) * width);
  for (int64_t first = 0; first < points.rows; first += most) {
    const int64_t count = Min(most, points.rows - first);
    device.Prepare(points.Slice(first, count), formula, values.data());
    body(first, PointsView{values.data(), DataType::kFloat64, count, width});
  }
}

// The same for the queries of `job`.
template <typename Backend, typename Body>
void ForEachQuerySlab(Backend& device, const ReduceJob& job, const Body& body) {
  ForEachSlab(device, job.queries.points, job.formula, [&](int64_t first, PointsView slab) {
    body(first, ReduceQueries{slab, job.queries.Slice(first, slab.rows).excluded_ids});
  });
}

template <typename Backend>
void ReduceScores(Backend& device, const ReduceJob& job, double* sums, Neighbor* farthest) {
  ForEachQuerySlab(device, job, [&](int64_t first, const ReduceQueries& queries) {
    for (const Target& target : job.targets) {
      AddScores(device, job.formula, queries, target, sums + first,
                farthest != nullptr ? farthest + first : nullptr);
    }
  });
}

template <typename Backend>
void ReduceSquares(Backend& device, const ReduceJob& job, double* sums) {
  const double scale = FinishSquares(job.formula.finish, 1);
  for (const Target& target : job.targets) {
    if (job.formula.transform == Transform::kNone) {
      AddSquares(device, job.queries, target, scale, sums);
      continue;
    }
    ForEachSlab(device, target.points, job.formula, [&](int64_t row, PointsView points) {
      const Target slab{points, target.first_id + row,
                        target.live != nullptr ? target.live + row / 32 : nullptr};
      ForEachQuerySlab(device, job, [&](int64_t first, const ReduceQueries& queries) {
        AddSquares(device, queries, slab, scale, sums + first);
      });
    });
  }
}

template <typename Backend>
ReduceResult RunReduction(Backend& device, const ReduceJob& job) {
  if (job.method == ReduceMethod::kFarField) {
    if (const std::optional<double> total = FarFieldTotal(device, job)) return {.total = *total};
  }
  const int64_t queries = job.queries.points.rows;
  auto sums = Array<double>::Zeros(device, queries);
  if (job.reduction == Reduction::kFarthest) {
    const auto farthest = Array<Neighbor>::CopyOf(device, std::vector(queries, kNoFarthest));
    ReduceScores(device, job, sums.data(), farthest.data());
    return {.farthest = farthest.ToHost()};
  }

  if (job.method == ReduceMethod::kScores) {
    ReduceScores(device, job, sums.data(), nullptr);
  } else if (job.method == ReduceMethod::kSquares) {
    ReduceSquares(device, job, sums.data());
  } else {
    for (const Target& target : job.targets) AddRoots(device, job.queries, target, sums.data());
  }
  if (job.reduction == Reduction::kSums) return {.sums = sums.ToHost()};
  return {.total = TotalOf(device, std::move(sums))};
}

}  // namespace vernier::kernels
