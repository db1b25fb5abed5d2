// The centres that the scan measures from.
//
// Rounding errs by a share of a row's distance from its centre. So where rows lie far nearer to
// each other than to the middle of the set, as in tight clusters or along one loud axis, the set is
// cut into parts with a centre each. A query is then rounded once for every part.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "kernels/memory.h"
#include "kernels/metric/transform.h"
#include "kernels/scan/centre.h"
#include "kernels/scan/plan.h"
#include "kernels/team.h"

namespace vernier::kernels {

inline constexpr int kMaxParts = 512;

// Takes a transformed row x of a part to y = (x - centre) * scale.
struct ScanSpace {
  const double* centres = nullptr;  // The first is the middle of the whole set.
  int32_t parts = 1;
  int width = 0;
  double scale = 1;  // A power of two.
  double reach = 0;  // Most rows are within this of the first centre.
  bool dot = false;

  VERNIER_INLINE const double* Centre(int64_t part) const { return centres + part * width; }
};

struct Parts {
  Array<double> centres;
  int32_t count = 1;
  double farthest = 0;  // The greatest distance from the first centre to another.
};

// The squared distances between the `count` rows of `sample`.
template <typename Backend>
Array<double> SquaresBetween(Backend& device, const double* sample, int count, int width) {
  Array<double> squares(device, int64_t{count} * count);
  double* out = squares.data();
  ForEachRow(device, squares.size(), width, [=] VERNIER_KERNEL(auto team, int64_t i) {
    const int64_t a = i / count;
    const int64_t b = i % count;
    if (a > b) return;
    const double square = SumOfSquares(
        team, width, [&](int axis) { return sample[a * width + axis] - sample[b * width + axis]; });
    team.Once([&] { out[i] = out[b * count + a] = square; });
  });
  return squares;
}

// Each row's squared distance to its second neighbour. Row 0, the middle, is nobody's neighbour.
template <typename Backend>
std::vector<double> SecondNeighbours(Backend& device, const double* squares, int count) {
  const Array<double> seconds(device, count);
  double* out = seconds.data();
  ForEach(device, count, [=] VERNIER_KERNEL(int64_t row) {
    double first = kInfinity;
    double second = kInfinity;
    VERNIER_UNROLL(8)
    for (int64_t other = 1; other < count; ++other) {
      const double square = other == row ? kInfinity : squares[other * count + row];
      second = Min(second, Max(first, square));
      first = Min(first, square);
    }
    out[row] = second;
  });
  return seconds.ToHost();
}

// A sampled row becomes a centre if two others are much nearer to it than any centre is. The root
// of the number of rows is the sample size at which a cluster that shows three rows costs its
// queries about as much scoring as one more part costs them all in rounding.
template <typename Backend>
Parts FindParts(Backend& device, PointsView points, const Formula& formula, const Centre& middle) {
  constexpr double kCrowded = 64;  // A ratio of squared distances.
  constexpr int kMostSampled = 1024;
  constexpr int kFewestSampled = 32;
  const int width = points.dim;
  const int count = std::min(static_cast<int>(std::sqrt(points.rows)), kMostSampled);
  const auto one_part = [&] { return Parts{Array<double>::CopyOf(device, middle.point)}; };
  if (count < kFewestSampled) return one_part();

  const Array<double> sample = TransformedSample(device, points, formula, count);
  device.CopyIn(sample.data(), middle.point.data(), width * sizeof(double));
  const Array<double> squares = SquaresBetween(device, sample.data(), count, width);
  const std::vector<double> seconds = SecondNeighbours(device, squares.data(), count);
  const auto squares_from = [&](int64_t row) {
    std::vector<double> line(count);
    device.CopyOut(line.data(), squares.data() + row * count, count * sizeof(double));
    return line;
  };

  const std::vector<double> from_middle = squares_from(0);
  std::vector<double> from_centre = from_middle;
  std::vector<int64_t> chosen = {0};
  double farthest = 0;
  int64_t pairs = 0;  // Of sampled rows that only a new centre tells apart.
  for (int row = 1; row < count && std::ssize(chosen) < kMaxParts; ++row) {
    const bool crowded = seconds[row] > 0 && from_centre[row] > kCrowded * seconds[row];
    if (!crowded || !(from_middle[row] < kMostScanMagnitude * kMostScanMagnitude)) continue;
    chosen.push_back(row);
    farthest = std::max(farthest, from_middle[row]);
    const std::vector<double> from_row = squares_from(row);
    const int64_t crowd = std::ranges::count_if(
        from_row, [&](double square) { return kCrowded * square < from_centre[row]; });
    pairs += crowd * (crowd - 1);
    std::ranges::transform(from_centre, from_row, from_centre.begin(), Lesser{});
  }
  if (!RepaysParts(points.rows, count, pairs, std::ssize(chosen))) return one_part();

  Parts parts{{device, std::ssize(chosen) * width},
              static_cast<int32_t>(chosen.size()),
              std::sqrt(farthest)};
  device.Gather({sample.data(), DataType::kFloat64, count, width},
                Array<int64_t>::CopyOf(device, chosen),
                reinterpret_cast<std::byte*>(parts.centres.data()));
  return parts;
}

}  // namespace vernier::kernels
