// Sums of squared Euclidean distances, in closed form. Along each axis, for any centre c,
//
//   sum (q - x)^2  =  n (q - c)^2  -  2 (q - c) sum (x - c)  +  sum (x - c)^2.
//
// If c is the float64 nearest to the mean, no x is nearer, and so nothing here cancels.
#pragma once

#include <cmath>
#include <cstdint>
#include <utility>

#include "kernels/atomic.h"
#include "kernels/batch.h"
#include "kernels/memory.h"
#include "kernels/metric/transform.h"
#include "kernels/reduce/job.h"
#include "kernels/reduce/partials.h"
#include "kernels/reduce/split_sum.h"
#include "kernels/team.h"

namespace vernier::kernels {

// Of some values along one axis, about a centre.
struct Spread {
  static constexpr double kShrink = 0x1p-32;  // Keeps the sum of a segment's values in range.

  double count = 0;
  double shrunk_sum = 0;
  SplitSum squares;

  VERNIER_INLINE friend Spread operator+(const Spread& a, const Spread& b) {
    return {a.count + b.count, a.shrunk_sum + b.shrunk_sum, a.squares + b.squares};
  }

  VERNIER_INLINE double Mean() const { return count == 0 ? 0 : shrunk_sum / count / kShrink; }

  // The sum of their squared distances from the value at `gap` from the centre, if every length is
  // first multiplied by `unit`: 1, or SplitSum::kShrink.
  VERNIER_INLINE double SquaresFrom(double gap, double unit) const {
    if (count == 0) return 0;
    if (unit == 1 && squares.huge != 0) return kInfinity;
    return fma(gap * unit, fma(count, gap * unit, shrunk_sum * (unit * (-2 / kShrink))),
               squares.plain * unit * unit + squares.huge);
  }
};

template <typename Team, typename Values>
VERNIER_INLINE Spread JoinLanes(Team team, const Values& spreads, Spread /*overload*/) {
  return {team.Reduce([&](int lane) { return spreads[lane].count; }, Add{}),
          team.Reduce([&](int lane) { return spreads[lane].shrunk_sum; }, Add{}),
          JoinSplitSums(team, [&](int lane) { return spreads[lane].squares; })};
}

// The spread of each axis of the live rows but `dropped`.
template <typename Backend>
Array<Spread> SpreadAbout(Backend& device, Target target, int32_t dropped, const double* centre) {
  const int dim = target.points.dim;
  const int64_t strips = CeilDiv(target.points.rows, 64);
  Array<Spread> partials(device, dim * strips);
  Spread* out = partials.data();
  ForEach(device, partials.size(), [=] VERNIER_KERNEL(int64_t i) {
    const auto axis = static_cast<int>(i % dim);
    const int64_t strip = i / dim;
    Spread spread;
    for (int64_t row = strip; row < target.points.rows; row += strips) {
      const double gap = target.points.At(row, axis) - centre[axis];
      if (row != dropped && target.IsLive(static_cast<int32_t>(row))) {
        spread = spread + Spread{1, gap * Spread::kShrink, SplitSum::OfSquare(gap)};
      }
    }
    out[axis * strips + strip] = spread;
  });
  return JoinRows(device, std::move(partials), dim);
}

struct Centred {
  Array<double> centre;
  Array<Spread> spreads;
};

// The first mean may be several ulps out, which matters if the rows are nearly equal. The mean of
// the gaps from it mends that.
template <typename Backend>
Centred CentreRows(Backend& device, const Target& target, int32_t dropped) {
  Centred centred{Array<double>::Zeros(device, target.points.dim), {}};
  double* centre = centred.centre.data();
  for (int round = 0; round < 2; ++round) {
    const Array<Spread> measured = SpreadAbout(device, target, dropped, centre);
    const Spread* spreads = measured.data();
    ForEach(device, measured.size(),
            [=] VERNIER_KERNEL(int64_t axis) { centre[axis] += spreads[axis].Mean(); });
  }
  centred.spreads = SpreadAbout(device, target, dropped, centre);
  return centred;
}

// What a round of AddSquares leaves to do.
struct SquaresLeft {
  int32_t row = kNoRow;  // Some query waits for the round that drops this row.
  uint32_t overflowed = 0;
};

// Settles the queries that it can, from the spreads of all the live rows but `dropped`.
//
// An excluded row is subtracted, unless it holds most of the sum. Then the query waits for a round
// in which that row is dropped from the start. Only a few rows can outweigh all the rest.
struct SquaresRound {
  ReduceQueries queries;
  Target target;
  int32_t dropped;
  const double* centre;
  const Spread* spreads;
  double scale;
  QuerySums sums;
  uint8_t* settled;  // These two are null if no query excludes a point.
  SquaresLeft* left;

  template <typename Team>
  VERNIER_INLINE void operator()(Team team, int64_t query) const {
    if (settled != nullptr && settled[query] != 0) return;
    const int dim = target.points.dim;
    const auto at = [&](int axis) { return queries.points.At(query, axis); };
    double unit = 1;
    const auto squares = [&](int axis) {
      return spreads[axis].SquaresFrom(at(axis) - centre[axis], unit);
    };
    double sum = Sum(team, dim, squares);
    if (!(sum < SplitSum::kHuge)) {
      unit = SplitSum::kShrink;
      sum = Sum(team, dim, squares);
    }
    if (const int32_t excluded = queries.ExcludedRow(query, target); excluded != dropped) {
      const bool may_subtract = dropped == kNoRow && sum < kInfinity;
      const double lost = !may_subtract ? 0 : SumOfSquares(team, dim, [&](int axis) {
        return (at(axis) - target.points.At(excluded, axis)) * unit;
      });
      const bool subtracts = may_subtract && lost <= 0.75 * sum;
      if (!subtracts) {
        team.Once([&] { AtomicRef<int32_t>(left->row).store(excluded, kRelaxed); });
        return;
      }
      sum -= lost;
    }
    team.Once([&] { Settle(query, sum, unit); });
  }

  VERNIER_INLINE void Settle(int64_t query, double sum, double unit) const {
    sums.Add(query, unit == 1 ? SplitSum{scale * sum, 0} : SplitSum{0, scale * sum});
    if (settled == nullptr) return;
    settled[query] = 1;
    if (!std::isfinite(sum)) AtomicSetBit(&left->overflowed, 0);
  }
};

// Adds `scale` times each query's squared distances from `target` to its sum. Both sides have been
// transformed.
template <typename Backend>
void AddSquares(Backend& device, const ReduceQueries& queries, const Target& target, double scale,
                QuerySums sums) {
  const bool excludes = queries.excluded_ids != nullptr;
  const auto settled = Array<uint8_t>::Zeros(device, excludes ? queries.points.rows : 0);
  for (int32_t dropped = kNoRow;;) {
    const Centred centred = CentreRows(device, target, dropped);
    const SquaresLeft nothing;
    const auto left = Array<SquaresLeft>::CopyOf(device, {&nothing, excludes ? 1U : 0U});
    ForEachRow(device, queries.points.rows, target.points.dim,
               SquaresRound{queries, target, dropped, centred.centre.data(), centred.spreads.data(),
                            scale, sums, settled.data(), left.data()});
    if (!excludes) return;
    // One overflow fails the request, and the queries still waiting might each need a round.
    const SquaresLeft rest = left.Read(0);
    if (rest.row == kNoRow || rest.overflowed != 0) return;
    dropped = rest.row;
  }
}

}  // namespace vernier::kernels
