// Sorts rows along the curve.
//
// The first grid is fitted to a sample, so an outlier seldom stretches it. Where a dense cluster or
// an outlier still leaves a long run of equal keys, the run is sorted again on a grid of its own.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include "kernels/atomic.h"
#include "kernels/memory.h"
#include "kernels/metric/transform.h"
#include "kernels/points.h"
#include "kernels/team.h"
#include "kernels/tree/curve.h"
#include "kernels/tree/layout.h"

namespace vernier::kernels {

// Rows at their places in the tree's space.
struct PlacedRows {
  PointsView points;
  const double* half_box = nullptr;

  VERNIER_INLINE double Place(double value, int axis) const {
    return half_box != nullptr ? Wrap(value, half_box[axis]) : value;
  }

  VERNIER_INLINE double operator()(int64_t row, int axis) const {
    return Place(points.At(row, axis), axis);
  }

  VERNIER_INLINE uint32_t KeyOf(int64_t row, const GridAxis* grid) const {
    const auto key = [&](int width) {
      return MortonKey(width, [&](int axis) { return grid[axis].Cell((*this)(row, axis), width); });
    };
    // With a constant width the loops unroll.
    return points.dim == 3 ? key(3) : points.dim == 2 ? key(2) : key(points.dim);
  }
};

// Stretches of the order that are being sorted, laid end to end.
struct Runs {
  int64_t count = 0;
  Array<int64_t> begins;   // In the order.
  Array<int64_t> offsets;  // End to end, with their total last.
  int64_t total = 0;
};

// Fits a cube to a sample of row(0) ... row(count - 1).
template <typename Team, typename Rows>
VERNIER_INLINE void FitGrid(Team team, const PlacedRows& placed, int64_t count, const Rows& row,
                            GridAxis* grid) {
  constexpr int64_t kSamplesPerLane = 16;
  const int width = placed.points.dim;
  const int64_t each = Min(kSamplesPerLane, CeilDiv(count, kLanes));
  double lows[kMaxTreeWidth];
  double half_side = 0;
  for (int axis = 0; axis < width; ++axis) {
    const auto seen = team.Map(kLanes, [&](int lane) {
      Interval<double> range{kInfinity, -kInfinity};
      for (int64_t i = 0; i < each; ++i) {
        const double value =
            placed(row((i * kLanes + lane) * (count - 1) / (each * kLanes - 1)), axis);
        range = {Min(range.low, value), Max(range.high, value)};
      }
      return range;
    });
    lows[axis] = team.Reduce([&](int lane) { return seen[lane].low; }, Lesser{});
    const double high = team.Reduce([&](int lane) { return seen[lane].high; }, Greater{});
    half_side = Max(half_side, high / 2 - lows[axis] / 2);
  }
  team.ForEach(width,
               [&](int64_t axis) { grid[axis] = GridAxis::From(lows[axis], half_side, width); });
}

template <typename Backend>
Array<GridAxis> FitGridToAll(Backend& device, PlacedRows placed) {
  Array<GridAxis> fitted(device, placed.points.dim);
  GridAxis* grid = fitted.data();
  ForEachTeam(device, 1, [=] VERNIER_KERNEL(auto team, int64_t) {
    FitGrid(team, placed, placed.points.rows, [](int64_t i) { return i; }, grid);
  });
  return fitted;
}

struct alignas(8) Seat {
  uint32_t bin;
  int32_t rank;
};

// Groups the rows by the first `bits` of their keys, in curve order. Within a group they are in no
// order, which lets one count do the work of a sort's several passes.
template <typename Backend>
Array<int32_t> BinAlongCurve(Backend& device, PlacedRows placed, const GridAxis* grid, int bits) {
  const auto counts = Array<int64_t>::Zeros(device, int64_t{1} << bits);
  const Array<Seat> taken(device, placed.points.rows);
  int64_t* count = counts.data();
  Seat* seats = taken.data();
  const int dropped = CurveBits(placed.points.dim) - bits;
  ForEach(device, taken.size(), [=] VERNIER_KERNEL(int64_t row) {
    const uint32_t bin = placed.KeyOf(row, grid) >> dropped;
    seats[row] = {bin, static_cast<int32_t>(AtomicAdd(count[bin], int64_t{1}))};
  });

  const Array<int64_t> bin_starts = device.ExclusiveSum(counts);
  Array<int32_t> order(device, taken.size());
  const int64_t* starts = bin_starts.data();
  int32_t* rows = order.data();
  ForEach(device, taken.size(), [=] VERNIER_KERNEL(int64_t row) {
    rows[starts[seats[row].bin] + seats[row].rank] = static_cast<int32_t>(row);
  });
  return order;
}

// Finds the runs of equal `keys` that are well over a leaf long. The keys' upper halves, if they
// have any, say which of `parents` they are in. A run that fills its parent cannot be parted.
template <typename Backend, typename Key>
Runs FindLongRuns(Backend& device, const Array<Key>& sorted, const Runs& parents) {
  const Key* keys = sorted.data();
  const int64_t size = sorted.size();
  static constexpr int64_t kApart = kLanes / 2;
  const int64_t probes = CeilDiv(Max<int64_t>(size - kLanes, 0), kApart);
  Runs runs{.begins = {device, probes}};
  const auto lengths = Array<int64_t>::Zeros(device, probes + 1);
  const auto counter = Array<int64_t>::Zeros(device, 1);
  int64_t* begins = runs.begins.data();
  int64_t* length = lengths.data();
  int64_t* count = counter.data();
  const int64_t* parent_begins = parents.begins.data();
  const int64_t* parent_offsets = parents.offsets.data();
  ForEach(device, probes, [=] VERNIER_KERNEL(int64_t probe) {
    const int64_t at = probe * kApart;
    const Key key = keys[at];
    if (keys[at + kLanes] != key || (at > 0 && keys[at - kApart] == key)) return;
    int64_t begin = PartitionPoint(at, [&](int64_t i) { return keys[i] < key; });
    const int64_t found =
        PartitionPoint(size - begin, [&](int64_t i) { return keys[begin + i] == key; });
    if (parent_begins != nullptr) {
      const uint64_t parent = uint64_t{key} >> 32;
      if (found == parent_offsets[parent + 1] - parent_offsets[parent]) return;
      begin += parent_begins[parent] - parent_offsets[parent];
    }
    const int64_t run = AtomicAdd(*count, int64_t{1});
    begins[run] = begin;
    length[run] = found;
  });
  runs.count = counter.Read(0);
  if (runs.count > 0) {
    runs.offsets = device.ExclusiveSum(lengths);
    runs.total = runs.offsets.Read(runs.count);
  }
  return runs;
}

struct CurveOrder {
  Array<int32_t> rows;
  Array<Depth> depths;  // Between each place and the one before it.
};

// Sorts each run on its own grid, and returns the keys, with the run in the upper half.
template <typename Backend>
Array<uint64_t> SortRuns(Backend& device, PlacedRows placed, const Runs& runs, int round,
                         CurveOrder& curve) {
  int32_t* order = curve.rows.data();
  Depth* depths = curve.depths.data();
  const int width = placed.points.dim;
  const int64_t count = runs.count;
  const int64_t* begins = runs.begins.data();
  const int64_t* offsets = runs.offsets.data();
  const Array<GridAxis> fitted(device, count * width);
  GridAxis* grids = fitted.data();
  ForEachTeam(device, count, [=] VERNIER_KERNEL(auto team, int64_t run) {
    const auto row = [&](int64_t i) { return order[begins[run] + i]; };
    FitGrid(team, placed, offsets[run + 1] - offsets[run], row, grids + run * width);
  });

  Array<uint64_t> sorted_keys(device, runs.total);
  Array<int32_t> sorted_rows(device, runs.total);
  uint64_t* keys = sorted_keys.data();
  int32_t* rows = sorted_rows.data();
  ForEach(device, runs.total, [=] VERNIER_KERNEL(int64_t i) {
    const int64_t run = PartitionPoint(count, [&](int64_t r) { return offsets[r + 1] <= i; });
    rows[i] = order[begins[run] + i - offsets[run]];
    keys[i] = static_cast<uint64_t>(run) << 32 | placed.KeyOf(rows[i], grids + run * width);
  });
  device.Sort(sorted_keys, sorted_rows, 32 + std::bit_width(static_cast<uint64_t>(count - 1)));

  keys = sorted_keys.data();
  rows = sorted_rows.data();
  ForEach(device, runs.total, [=] VERNIER_KERNEL(int64_t i) {
    const uint64_t run = keys[i] >> 32;
    const int64_t place = begins[run] + i - offsets[run];
    order[place] = rows[i];
    if (i == offsets[run]) return;
    depths[place] = DepthBetween(static_cast<uint32_t>(keys[i - 1]), static_cast<uint32_t>(keys[i]),
                                 round, place);
  });
  return sorted_keys;
}

// Equal rows end up side by side and in order, which is what lets a search prune them by id.
template <typename Backend>
CurveOrder SortAlongCurve(Backend& device, PlacedRows placed, const GridAxis* grid) {
  CurveOrder curve{{device, placed.points.rows}, {device, placed.points.rows}};
  Array<uint32_t> sorted_keys(device, placed.points.rows);
  uint32_t* keys = sorted_keys.data();
  int32_t* rows = curve.rows.data();
  ForEach(device, placed.points.rows, [=] VERNIER_KERNEL(int64_t row) {
    keys[row] = placed.KeyOf(row, grid);
    rows[row] = static_cast<int32_t>(row);
  });
  device.Sort(sorted_keys, curve.rows, CurveBits(placed.points.dim));

  keys = sorted_keys.data();
  Depth* depths = curve.depths.data();
  ForEach(device, placed.points.rows, [=] VERNIER_KERNEL(int64_t place) {
    depths[place] = place == 0 ? 0 : DepthBetween(keys[place - 1], keys[place], 0, place);
  });

  // Rows that all these rounds cannot part are only slower to search.
  Runs runs = FindLongRuns(device, sorted_keys, {});
  for (int round = 1; round < kMaxSortRounds && runs.count > 0; ++round) {
    runs = FindLongRuns(device, SortRuns(device, placed, runs, round, curve), runs);
  }
  return curve;
}

}  // namespace vernier::kernels
