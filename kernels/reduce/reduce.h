// Runs a reduction by its method.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "kernels/memory.h"
#include "kernels/reduce/far_total.h"
#include "kernels/reduce/job.h"
#include "kernels/reduce/partials.h"
#include "kernels/reduce/reduction.h"
#include "kernels/reduce/roots.h"
#include "kernels/reduce/scores.h"
#include "kernels/reduce/split_sum.h"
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
void ReduceScores(Backend& device, const ReduceJob& job, QuerySums sums, Neighbor* farthest) {
  const bool exact = farthest != nullptr;
  const bool single =
      job.queries.points.type == DataType::kFloat32 && job.formula.transform == Transform::kNone;
  ForEachQuerySlab(device, job, [&](int64_t first, const ReduceQueries& queries) {
    for (const Target& target : job.targets) {
      AddTallies(device, {job.formula, queries, target, single, exact}, sums.From(first),
                 exact ? farthest + first : nullptr);
    }
  });
}

template <typename Backend>
void ReduceSquares(Backend& device, const ReduceJob& job, QuerySums sums) {
  const double scale = FinishSquares(job.formula.finish, 1);
  for (const Target& target : job.targets) {
    if (job.formula.transform == Transform::kNone) {
      AddSquares(device, job.queries, target, scale, sums);
      continue;
    }
    ForEachSlab(device, target.points, job.formula, [&](int64_t row, PointsView points) {
      const Target slab = PartOf(target, row, points);
      ForEachQuerySlab(device, job, [&](int64_t first, const ReduceQueries& queries) {
        AddSquares(device, queries, slab, scale, sums.From(first));
      });
    });
  }
}

inline LongSum Joined(const SplitSum& sum) {
  return sum.plain + LongSum{sum.huge} / SplitSum::kShrink / SplitSum::kShrink;
}

// `huge` is empty if all its values would be zero.
inline ReduceResult JoinedSums(std::vector<double> plain, const std::vector<double>& huge) {
  ReduceResult result{.sums = std::move(plain)};
  for (size_t i = 0; i < huge.size(); ++i) {
    result.long_sums.push_back(Joined({result.sums[i], huge[i]}));
    result.sums[i] = static_cast<double>(result.long_sums.back());
  }
  return result;
}

template <typename Backend>
ReduceResult RunReduction(Backend& device, const ReduceJob& job) {
  if (job.method == ReduceMethod::kFarField) {
    if (std::shared_ptr<PendingTotal> pending = BeginFarTotal(device, job)) {
      if (job.reduction == Reduction::kSlicedTotal) return {.pending = {std::move(pending)}};
      while (true) {
        if (const std::optional<double> total = pending->Step(device)) return {.total = *total};
      }
    }
  }
  const int64_t queries = job.queries.points.rows;
  auto plain = Array<double>::Zeros(device, queries);
  auto huge = Array<double>::Zeros(device, queries);
  const auto any_huge = Array<uint32_t>::Zeros(device, 1);
  const QuerySums sums{plain.data(), huge.data(), any_huge.data()};
  if (job.reduction == Reduction::kFarthest) {
    const auto farthest = Array<Neighbor>::CopyOf(device, std::vector(queries, kNoFarthest));
    ReduceScores(device, job, sums, farthest.data());
    return {.farthest = farthest.ToHost()};
  }

  if (job.method == ReduceMethod::kScores) {
    ReduceScores(device, job, sums, nullptr);
  } else if (job.method == ReduceMethod::kSquares) {
    ReduceSquares(device, job, sums);
  } else {
    for (const Target& target : job.targets) AddRoots(device, job.queries, target, sums.plain);
  }
  if (job.reduction == Reduction::kSums) {
    return JoinedSums(plain.ToHost(),
                      any_huge.Read(0) != 0 ? huge.ToHost() : std::vector<double>());
  }
  return {.total = Joined({TotalOf(device, std::move(plain)),
                           any_huge.Read(0) != 0 ? TotalOf(device, std::move(huge)) : 0})};
}

}  // namespace vernier::kernels
