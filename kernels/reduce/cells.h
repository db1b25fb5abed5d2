// Cuts a cloud of float32 points into compact cells along the tree's curve, and takes their
// moments.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "kernels/batch.h"
#include "kernels/memory.h"
#include "kernels/points.h"
#include "kernels/reduce/expansion.h"
#include "kernels/reduce/partials.h"
#include "kernels/team.h"
#include "kernels/tree/order.h"

namespace vernier::kernels {

// The coordinates of a point in a cell. Those that the set lacks are zero.
inline constexpr int kCellDim = 3;

struct alignas(32) Ball {
  double centroid[kCellDim];
  double radius;
};

struct CellsView {
  int64_t count = 0;
  int most_points = 0;
  const float* points = nullptr;    // In curve order.
  const int64_t* firsts = nullptr;  // Each cell's first point, and then the number of points.
  const Ball* balls = nullptr;
  const double* moments = nullptr;  // Term by term.

  VERNIER_INLINE const float* Point(int64_t place) const { return points + place * kCellDim; }
  VERNIER_INLINE int64_t Size(int64_t cell) const { return firsts[cell + 1] - firsts[cell]; }
  VERNIER_INLINE Moments MomentsOf(int64_t cell) const { return {moments + cell, count}; }
};

struct Cells {
  CellsView view() const {
    return {balls.size(), most_points, points.data(), firsts.data(), balls.data(), moments.data()};
  }

  int most_points = 0;
  Array<float> points;
  Array<int64_t> firsts;
  Array<Ball> balls;
  Array<double> moments;
};

// The indexes below `count` at which `chosen` holds, in order, and then `count`.
template <typename Backend, typename Test>
Array<int64_t> Select(Backend& device, int64_t count, const Test& chosen) {
  const Array<int64_t> marked(device, count + 1);
  int64_t* marks = marked.data();
  ForEach(device, count + 1,
          [=] VERNIER_KERNEL(int64_t i) { marks[i] = i == count || chosen(i) ? 1 : 0; });
  const Array<int64_t> ranked = device.ExclusiveSum(marked);
  Array<int64_t> selected(device, ranked.Read(count) + 1);
  const int64_t* ranks = ranked.data();
  int64_t* out = selected.data();
  ForEach(device, count + 1, [=] VERNIER_KERNEL(int64_t i) {
    if (marks[i] != 0) out[ranks[i]] = i;
  });
  return selected;
}

struct IsLiveRow {
  Target target;

  VERNIER_INLINE bool operator()(int64_t row) const {
    return target.IsLive(static_cast<int32_t>(row));
  }
};

// Whether a cell of at most `most` points starts at a place: as it does wherever a larger cell of
// the curve parts. Without `depths`, the cells are stretches of equal length.
struct StartsCell {
  const Depth* depths;
  int64_t places;
  int most;

  VERNIER_INLINE bool operator()(int64_t place) const {
    if (depths == nullptr || place == 0) return place % most == 0;
    int64_t begin = place - 1;
    int64_t end = place + 1;
    while (end - begin <= most && begin > 0 && depths[begin] >= depths[place]) --begin;
    while (end - begin <= most && end < places && depths[end] >= depths[place]) ++end;
    return end - begin > most;
  }
};

// Copies the given rows, or the first `count` if `rows` is null, with kCellDim coordinates each.
template <typename Backend, typename Row>
Array<float> CopyRows(Backend& device, PointsView points, const Row* rows, int64_t count) {
  Array<float> copy(device, count * kCellDim);
  float* out = copy.data();
  ForEach(device, copy.size(), [=] VERNIER_KERNEL(int64_t i) {
    const int64_t row = rows != nullptr ? rows[i / kCellDim] : i / kCellDim;
    out[i] = i % kCellDim < points.dim ? points.Row<float>(row)[i % kCellDim] : 0;
  });
  return copy;
}

inline PointsView ViewOfCloud(const Array<float>& cloud) {
  return {cloud.data(), DataType::kFloat32, cloud.size() / kCellDim, kCellDim};
}

// The live rows of all the targets, with kCellDim coordinates each.
template <typename Backend>
Array<float> GatherCloud(Backend& device, std::span<const Target> targets) {
  std::vector<Array<float>> pieces;
  for (const Target& target : targets) {
    Array<int64_t> live;
    if (target.live != nullptr) live = Select(device, target.points.rows, IsLiveRow{target});
    const int64_t count = target.live != nullptr ? live.size() - 1 : target.points.rows;
    pieces.push_back(CopyRows(device, target.points, live.data(), count));
  }
  return Concatenate(device, std::move(pieces));
}

template <typename Backend>
void FitBalls(Backend& device, CellsView cells, Ball* balls) {
  ForEachTeam(device, cells.count, [=] VERNIER_KERNEL(auto team, int64_t cell) {
    const auto size = static_cast<int>(cells.Size(cell));
    const auto at = [&](int i, int axis) { return cells.Point(cells.firsts[cell] + i)[axis]; };
    Ball ball{};
    for (int axis = 0; axis < kCellDim; ++axis) {
      ball.centroid[axis] = Sum(team, size, [&](int i) { return at(i, axis); }) / size;
    }
    ball.radius = sqrt(MaxMagnitude(team, size, [&](int i) {
      return SumOfSquares(Solo{}, kCellDim,
                          [&](int axis) { return at(i, axis) - ball.centroid[axis]; });
    }));
    team.Once([&] { balls[cell] = ball; });
  });
}

template <typename Backend>
void TakeMoments(Backend& device, CellsView cells, double* moments) {
  ForEach(device, cells.count * kTerms, [=] VERNIER_KERNEL(int64_t i) {
    const int64_t cell = i / kTerms;
    const auto term = static_cast<int>(i % kTerms);
    const Powers powers = Powers::Of(term);
    const Ball ball = cells.balls[cell];
    const auto power = [](double base, int exponent) {
      const double square = base * base;
      return ((exponent & 1) != 0 ? base : 1) * ((exponent & 2) != 0 ? square : 1) *
             ((exponent & 4) != 0 ? square * square : 1);
    };
    double sum = 0;
    for (int64_t place = cells.firsts[cell]; place < cells.firsts[cell + 1]; ++place) {
      const float* point = cells.Point(place);
      sum += power(point[0] - ball.centroid[0], powers.x) *
             power(point[1] - ball.centroid[1], powers.y) *
             power(point[2] - ball.centroid[2], powers.z);
    }
    moments[term * cells.count + cell] = sum / (powers.factorial() * cells.Size(cell));
  });
}

// The three steps from a cloud to its cells, in order. `cloud` has at least one point, and is as
// GatherCloud returns it.
template <typename Backend>
Array<Depth> SortCloud(Backend& device, Array<float>& cloud) {
  const PlacedRows placed{ViewOfCloud(cloud)};
  CurveOrder curve = SortAlongCurve(device, placed, FitGridToAll(device, placed).data());
  cloud = CopyRows(device, placed.points, curve.rows.data(), placed.points.rows);
  return std::move(curve.depths);
}

template <typename Backend>
Cells CutIntoCells(Backend& device, Array<float> cloud, const Array<Depth>& depths,
                   int most_points) {
  const int64_t size = cloud.size() / kCellDim;
  Cells cells{.most_points = most_points,
              .points = std::move(cloud),
              .firsts = Select(device, size, StartsCell{depths.data(), size, most_points})};
  // Points that crowd ever closer peel off their cells one by one.
  if (cells.firsts.size() > 4 * CeilDiv(size, most_points)) {
    cells.firsts = Select(device, size, StartsCell{nullptr, size, most_points});
  }
  return cells;
}

template <typename Backend>
void MeasureCells(Backend& device, Cells& cells) {
  cells.balls = {device, cells.firsts.size() - 1};
  cells.moments = {device, cells.balls.size() * kTerms};
  FitBalls(device, cells.view(), cells.balls.data());
  TakeMoments(device, cells.view(), cells.moments.data());
}

}  // namespace vernier::kernels
