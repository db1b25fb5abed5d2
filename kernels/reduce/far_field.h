// The total of the Euclidean distances between two float32 clouds in up to three dimensions.
//
// Every pair of cells is expanded. Where the bound on the expansion's error is within an allowance
// the pair is far, and done; the near pairs are measured point by point. With about n^(1/3) points
// to a cell both parts take time in proportion to n^(4/3), and no traversal is needed.
//
// These are the kernels; far_total.h runs them. docs/reductions.md adds up the errors.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/memory.h"
#include "kernels/reduce/cells.h"
#include "kernels/reduce/expansion.h"
#include "kernels/reduce/partials.h"
#include "kernels/reduce/roots.h"
#include "kernels/team.h"

namespace vernier::kernels {

// A far pair of points may be out by the first of these times its own distance, plus the second
// times the mean of all the distances. The first also covers the rounding of a near pair.
inline constexpr double kOwnAllowance = 1.25e-6;
inline constexpr double kSharedAllowance = 0.6e-6;

// The mean distance between two cells, if it can be had within the allowance; else negative.
// `least_mean` is at most the mean distance between the clouds.
VERNIER_INLINE double FarMean(const CellsView& a, int64_t i, const CellsView& b, int64_t j,
                              double least_mean) {
  const Ball from = a.balls[i];
  const Ball to = b.balls[j];
  double apart[kCellDim];
  for (int axis = 0; axis < kCellDim; ++axis) apart[axis] = from.centroid[axis] - to.centroid[axis];
  const double distance =
      sqrt(SumOfSquares(Solo{}, kCellDim, [&](int axis) { return apart[axis]; }));
  const double reach = from.radius + to.radius;
  const double allowance = kOwnAllowance * distance + kSharedAllowance * least_mean;
  if (reach <= allowance) return distance;  // Heaps, even if they overlap.
  if (reach > kWidestExpansion * distance) return -1;
  const Estimate estimate = Expand(apart, distance, reach, a.MomentsOf(i), b.MomentsOf(j));
  return estimate.error <= allowance ? estimate.value : -1;
}

// For `count` cells of `a` from `first` on, lower bounds on their totals: two cells are on average
// no nearer than their centroids.
template <typename Backend>
Array<double> LeastTotals(Backend& device, CellsView a, CellsView b, int64_t first, int64_t count) {
  Array<double> partials(device, count);
  double* out = partials.data();
  ForEachTeam(device, count, [=] VERNIER_KERNEL(auto team, int64_t i) {
    const Ball from = a.balls[first + i];
    const double sum = JoinEach(team, b.count, [&](int64_t j) {
      const Ball to = b.balls[j];
      const auto gap = [&](int axis) { return from.centroid[axis] - to.centroid[axis]; };
      return b.Size(j) * sqrt(SumOfSquares(Solo{}, kCellDim, gap));
    });
    team.Once([&] { out[i] = a.Size(first + i) * sum; });
  });
  return partials;
}

// Some consecutive cells of `a`, and for each a bitmap of the cells of `b` that are near it.
struct CellPairs {
  CellsView a;
  CellsView b;
  int64_t first;
  int64_t count;
  int64_t words;  // In a bitmap.
  uint32_t* near;

  CellPairs Slice(int64_t skipped, int64_t size) const {
    return {a, b, first + skipped, size, words, near + skipped * words};
  }

  // A band is kLanes words of a bitmap.
  VERNIER_INLINE int64_t bands() const { return CeilDiv(words, kLanes); }

  VERNIER_INLINE uint32_t WordOf(int64_t i, int64_t band, int lane) const {
    const int64_t word = band * kLanes + lane;
    return word < words ? near[i * words + word] : 0;
  }

  template <typename Team>
  VERNIER_INLINE bool IsAnyNear(Team team, int64_t i, int64_t band) const {
    return team.Vote([&](int lane) { return WordOf(i, band, lane) != 0; }) != 0;
  }

  // Calls body(begin, end) for stretches of the points of `b` that cover those of one band that are
  // near the i-th cell.
  template <typename Team, typename Body>
  VERNIER_INLINE void ForEachNearStretch(Team team, int64_t i, int64_t band,
                                         const Body& body) const {
    const auto seen = team.Map(kLanes, [&](int lane) { return WordOf(i, band, lane); });
    uint32_t busy = team.Vote([&](int lane) { return seen[lane] != 0; });
    for (; busy != 0; busy &= busy - 1) {
      const int64_t* firsts = b.firsts + (band * kLanes + LowestBit(busy)) * kLanes;
      for (uint32_t cells = team.From(seen, LowestBit(busy)); cells != 0;) {
        const int start = LowestBit(cells);
        const uint32_t later = cells & (cells + (1U << start));  // Clears the run from `start`.
        body(firsts[start], firsts[start + CountBits(cells ^ later)]);
        cells = later;
      }
    }
  }
};

// How many pairs of points each cell has near it, counting whole groups.
template <typename Backend>
Array<int64_t> CountNearPairs(Backend& device, CellPairs pairs) {
  Array<int64_t> counts(device, pairs.count);
  int64_t* out = counts.data();
  ForEachTeam(device, pairs.count, [=] VERNIER_KERNEL(auto team, int64_t i) {
    int64_t points = 0;
    for (int64_t band = 0; band < pairs.bands(); ++band) {
      pairs.ForEachNearStretch(team, i, band,
                               [&](int64_t begin, int64_t end) { points += end - begin; });
    }
    team.Once([&] { out[i] = points * RoundUp(pairs.a.Size(pairs.first + i), kRootGroup); });
  });
  return counts;
}

// Sums the far pairs and marks the near ones. A lane takes one pair of cells.
template <typename Backend>
Array<double> SumFarPairs(Backend& device, CellPairs pairs, double least_mean) {
  Array<double> partials(device, pairs.count * pairs.words);
  double* out = partials.data();
  ForEachTeam(device, partials.size(), [=] VERNIER_KERNEL(auto team, int64_t task) {
    const int64_t i = task % pairs.count;
    const int64_t word = task / pairs.count;
    const int64_t base = word * kLanes;
    const auto count = static_cast<int>(Min<int64_t>(kLanes, pairs.b.count - base));
    const auto sums = team.Map(count, [&](int lane) {
      return FarMean(pairs.a, pairs.first + i, pairs.b, base + lane, least_mean) *
             pairs.b.Size(base + lane);
    });
    const uint32_t near = team.Vote([&](int lane) { return lane < count && sums[lane] < 0; });
    const double sum =
        team.Reduce([&](int lane) { return lane < count ? Max(sums[lane], 0.0) : 0; }, Add{});
    team.Once([&] {
      pairs.near[i * pairs.words + word] = near;
      out[task] = sum * pairs.a.Size(pairs.first + i);
    });
  });
  return partials;
}

// One lane's share of the distances from the first `size` of `group` to a stretch of points. Chains
// of 12 additions and a tree of 4 more keep it within 20 * 2^-24, or 1.2e-6.
VERNIER_INLINE double SumStretch(const RootGroup<kCellDim, kRootGroup>& group, int size,
                                 const float* points, int count, int lane) {
  constexpr int kSpan = 12 * kLanes;
  double sum = 0;
  for (int start = 0; start < count; start += kSpan) {
    Floats<kRootGroup> chain;
    const int end = Min(count, start + kSpan);
    VERNIER_UNROLL(2)
    for (int place = start + lane; place < end; place += kLanes) {
      chain.AddRoots(group.SquaresTo(points + place * kCellDim));
    }
    VERNIER_UNROLL(kRootGroup)
    for (int i = 0; i < kRootGroup; ++i) chain.of[i] = i < size ? chain.of[i] : 0;
    Unrolled<4>([&](auto level) {
      constexpr int kApart = kRootGroup / 2 >> decltype(level)::value;
      for (int i = 0; i < kApart; ++i) chain.of[i] += chain.of[i + kApart];
    });
    sum += chain.of[0];
  }
  return sum;
}

// A team takes a group of one cell's points, and the points of one band that are near them.
template <typename Backend>
Array<double> SumNearPairs(Backend& device, CellPairs pairs) {
  const int64_t groups = pairs.a.most_points / kRootGroup;
  auto partials = Array<double>::Zeros(device, pairs.count * groups * pairs.bands());
  double* out = partials.data();
  ForEachTeam(device, partials.size(), [=] VERNIER_KERNEL(auto team, int64_t task) {
    // Neighbouring teams take the groups of one cell, which are equal work.
    const int64_t i = task / groups % pairs.count;
    const int64_t band = task / groups / pairs.count;
    const int64_t first = pairs.a.firsts[pairs.first + i] + task % groups * kRootGroup;
    const auto size =
        static_cast<int>(Min<int64_t>(kRootGroup, pairs.a.firsts[pairs.first + i + 1] - first));
    if (size <= 0 || !pairs.IsAnyNear(team, i, band)) return;
    const RootGroup<kCellDim, kRootGroup> group(pairs.a.Point(first), size);
    auto sums = team.Map(kLanes, [](int) { return 0.0; });
    int64_t measured = 0;
    pairs.ForEachNearStretch(team, i, band, [&](int64_t begin, int64_t end) {
      measured += size * (end - begin);
      team.ForEachLane([&](int lane) {
        sums[lane] +=
            SumStretch(group, size, pairs.b.Point(begin), static_cast<int>(end - begin), lane);
      });
    });
    double sum = JoinLanes(team, sums, double{});
    if (!IsSafeRootSum(sum, measured)) {
      sum = 0;
      pairs.ForEachNearStretch(team, i, band, [&](int64_t begin, int64_t end) {
        for (int64_t place = first; place < first + size; ++place) {
          sum += JoinEach(team, end - begin, [&](int64_t j) {
            return WideDistance(pairs.a.Point(place), pairs.b.Point(begin + j), kCellDim);
          });
        }
      });
    }
    team.Once([&] { out[task] = sum; });
  });
  return partials;
}

}  // namespace vernier::kernels
