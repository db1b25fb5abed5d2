// Takes excluded pairs out of a far-field total without magnifying its error.
//
// Subtracting a pair is safe if it holds little of its query's sum S. Let c be the mean of the n
// points, and call x a stray if |x - c| is above 1/128 of the sum of all such lengths. There are
// fewer than 128 strays, so they are measured directly. By Jensen's inequality |q - c| <= S / n, so
// the lengths add up to at most 2 S, and any other point is within S / 64 + S / n of q.
#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

#include "kernels/memory.h"
#include "kernels/reduce/cells.h"
#include "kernels/reduce/job.h"
#include "kernels/reduce/partials.h"
#include "kernels/reduce/roots.h"
#include "kernels/team.h"

namespace vernier::kernels {

VERNIER_INLINE double LengthFrom(const Ball& ball, const float* point) {
  return sqrt(
      SumOfSquares(Solo{}, kCellDim, [&](int axis) { return point[axis] - ball.centroid[axis]; }));
}

// The ball that holds all the points but the strays.
template <typename Backend>
Ball CoreOf(Backend& device, PointsView cloud) {
  Ball core{};
  const Array<double> terms(device, cloud.rows);
  double* out = terms.data();
  const auto total = [&] { return JoinRows(device, out, cloud.rows, 1).Read(0); };
  for (int axis = 0; axis < kCellDim; ++axis) {
    ForEach(device, cloud.rows,
            [=] VERNIER_KERNEL(int64_t i) { out[i] = cloud.Row<float>(i)[axis]; });
    core.centroid[axis] = total() / cloud.rows;
  }
  ForEach(device, cloud.rows,
          [=] VERNIER_KERNEL(int64_t i) { out[i] = LengthFrom(core, cloud.Row<float>(i)); });
  core.radius = total() / 128;
  return core;
}

// Whether a row of `cloud` is on the given side of `core`.
struct IsOnSide {
  PointsView cloud;
  Ball core;
  bool outside;

  VERNIER_INLINE bool operator()(int64_t row) const {
    return (LengthFrom(core, cloud.Row<float>(row)) > core.radius) == outside;
  }
};

template <typename Backend>
Array<float> CopySide(Backend& device, const IsOnSide& side) {
  const Array<int64_t> rows = Select(device, side.cloud.rows, side);
  return CopyRows(device, side.cloud, rows.data(), rows.size() - 1);
}

struct ExcludedPoint {
  const float* row;  // Null if the query excludes none.
};

template <typename Backend>
Array<ExcludedPoint> ExcludedPoints(Backend& device, const ReduceJob& job) {
  const ReduceQueries queries = job.queries;
  auto points = Array<ExcludedPoint>::Zeros(device, queries.points.rows);
  ExcludedPoint* out = points.data();
  for (const Target& target : job.targets) {
    ForEach(device, points.size(), [=] VERNIER_KERNEL(int64_t query) {
      const int32_t row = queries.ExcludedRow(query, target);
      if (row != kNoRow) out[query].row = target.points.Row<float>(row);
    });
  }
  return points;
}

// Removes the strays from `cloud`, which is GatherCloud of the job's targets. Returns what to add
// to the total over the rest of it: the pairs with strays, less the excluded pairs.
template <typename Backend>
double SetAsideExcluded(Backend& device, const ReduceJob& job, Array<float>& cloud) {
  const PointsView all = ViewOfCloud(cloud);
  const Ball core = CoreOf(device, all);
  const Array<float> outside = CopySide(device, {all, core, true});
  if (outside.size() > 0) cloud = CopySide(device, {all, core, false});

  const PointsView strays = ViewOfCloud(outside);
  const PointsView queries = job.queries.points;
  const Array<ExcludedPoint> excluded_points = ExcludedPoints(device, job);
  const ExcludedPoint* excluded = excluded_points.data();
  Array<double> changes(device, queries.rows);
  double* out = changes.data();
  ForEach(device, queries.rows, [=] VERNIER_KERNEL(int64_t i) {
    const auto* query = queries.Row<float>(i);
    const float* lost = excluded[i].row;
    double change = 0;
    for (int64_t j = 0; j < strays.rows; ++j) {
      const auto* stray = strays.Row<float>(j);
      if (lost != nullptr && WideDistance(lost, stray, queries.dim) == 0) {
        lost = nullptr;
      } else {
        change += WideDistance(query, stray, queries.dim);
      }
    }
    out[i] = lost != nullptr ? change - WideDistance(query, lost, queries.dim) : change;
  });
  return TotalOf(device, std::move(changes));
}

}  // namespace vernier::kernels
