// Reductions over short rows, for which a tile would spend more on staging than on arithmetic.
#pragma once

#include <cstdint>

#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/tiles.h"
#include "kernels/reduce/partials.h"
#include "kernels/reduce/tally.h"
#include "kernels/tile/step.h"

namespace vernier::kernels {

inline constexpr int kMaxShortTally = 8;  // Axes.
inline constexpr int kHeldValues = 32;    // For a lane.
inline constexpr int kTallyQueries = 16;  // For a warp.

template <typename Steps>
__device__ __noinline__ double RescaledRow(const double* query, PointsView points, int32_t row,
                                           Finish finish) {
  return Steps::Rescaled(
      Solo{}, finish, points.dim, [&](int i) { return query[i]; },
      [&](int i) { return points.At(row, i); });
}

// A warp keeps a chunk of rows in registers, and tallies it for a few queries. Its distances have
// the score's own bits.
//
// Roofline: two float64 instructions for each axis of a pair, and about 14 for a root. A farthest
// point needs only the roots of the greatest sums.
template <typename Steps, int kAxes>
__global__ void __launch_bounds__(kBlockThreads, 2)
    ShortTallyKernel(const __grid_constant__ TallyJob job, int64_t chunks, Tally* out) {
  constexpr int kRows = kHeldValues / kAxes;
  const Warp warp = Warp::Current();
  const PointsView& points = job.target.points;
  const int64_t queries = job.queries.points.rows;
  const int64_t across = CeilDiv(queries, kTallyQueries);
  const int64_t task = int64_t{blockIdx.x} * (kBlockThreads / kLanes) + WarpInBlock();
  const int64_t chunk = task / across;
  if (chunk >= chunks) return;

  const auto first_row = static_cast<int32_t>(chunk * kRows * kLanes + warp.lane);
  double held[kRows][kAxes];
  uint32_t live = 0;
#pragma unroll
  for (int j = 0; j < kRows; ++j) {
    const int32_t row = first_row + j * kLanes;
    const bool counts = row < points.rows && job.target.IsLive(row);
    live |= uint32_t{counts} << j;
#pragma unroll
    for (int axis = 0; axis < kAxes; ++axis) {
      held[j][axis] = counts && axis < points.dim ? points.At(row, axis) : 0;
    }
  }

  const Finish finish = job.formula.finish;
  const bool zero_is_sound = job.single && points.type == DataType::kFloat32;
  const int64_t first = task % across * kTallyQueries;
#pragma unroll 1
  for (int64_t i = first; i < Min<int64_t>(first + kTallyQueries, queries); ++i) {
    const double* query = job.queries.points.Row<double>(i);
    double sums[kRows] = {};
#pragma unroll
    for (int axis = 0; axis < kAxes; ++axis) {
      if (axis >= points.dim) break;
      for (int j = 0; j < kRows; ++j) sums[j] = Steps::Step(sums[j], query[axis], held[j][axis]);
    }
    const int32_t excluded = job.queries.ExcludedRow(i, job.target);
    const auto counts = [&](int j) {
      return (live >> j & 1) != 0 && first_row + j * kLanes != excluded;
    };

    double least = -kInfinity;  // A sound sum below this is not the greatest, even by a tie.
    if (job.exact) {
#pragma unroll
      for (int j = 0; j < kRows; ++j) {
        if (counts(j) && Steps::IsSound(sums[j])) least = Max(least, sums[j]);
      }
      least = warp.Reduce([&](int) { return least; }, Greater{});
      least -= fabs(least) * 0x1p-48;
    }
    Warp::Lanes<Tally> tally{};
#pragma unroll
    for (int j = 0; j < kRows; ++j) {
      const bool sound = Steps::IsSound(sums[j]) || (zero_is_sound && sums[j] == 0);
      if (!counts(j) || (sound && sums[j] < least)) continue;
      const int32_t row = first_row + j * kLanes;
      const double distance =
          sound ? Steps::Finished(finish, sums[j]) : RescaledRow<Steps>(query, points, row, finish);
      if (job.exact) {
        tally.mine = tally.mine + Tally::Of(distance, row);
      } else {
        tally.mine.sum = tally.mine.sum + SplitSum::Of(distance);
      }
    }
    const Tally whole = job.exact ? JoinLanes(warp, tally, Tally{})
                                  : Tally{JoinSplitSums(warp, [&](int) { return tally.mine.sum; })};
    if (warp.lane == 0) out[i * chunks + chunk] = whole;
  }
}

// A tally for each query and chunk. The formula HasStep and has no transform.
inline Array<Tally> TallyShortRows(CudaDevice& device, const TallyJob& job) {
  const int axes = job.target.points.dim <= kNarrow ? kNarrow : kMaxShortTally;
  const int64_t chunks = CeilDiv(job.target.points.rows, kHeldValues / axes * kLanes);
  const int64_t queries = job.queries.points.rows;
  Array<Tally> tallies(device, queries * chunks);
  WithSteps(job.formula, [&]<typename Steps>(Steps) {
    const int64_t warps = chunks * CeilDiv(queries, kTallyQueries);
    Launch(device,
           axes == kNarrow ? ShortTallyKernel<Steps, kNarrow>
                           : ShortTallyKernel<Steps, kMaxShortTally>,
           {CeilDiv(warps * kLanes, kBlockThreads), kBlockThreads}, job, chunks, tallies.data());
  });
  return tallies;
}

}  // namespace vernier::kernels
