#include "kernels/scan/centre.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <numeric>

#include "kernels/metric/transform.h"

namespace vernier::kernels {
namespace {

constexpr int64_t kSampleRows = 128;

// The mean of the middle three quarters, which a few outliers cannot drag away. Reorders `values`.
double TrimmedMean(std::vector<double>& values) {
  const auto first = values.begin() + std::ssize(values) / 8;
  const auto last = values.end() - std::ssize(values) / 8;
  std::nth_element(values.begin(), first, values.end());
  if (last != values.end()) std::nth_element(first, last, values.end());
  const auto [least, most] = std::minmax_element(first, last);
  return Clamp(std::accumulate(first, last, 0.0) / static_cast<double>(last - first), *least,
               *most);
}

// Leaves out zeros, which copies of the centre give. 1 if there is nothing else.
double MedianSpread(std::vector<double> spreads) {
  std::erase(spreads, 0);
  if (spreads.empty()) return 1;
  std::ranges::nth_element(spreads, spreads.begin() + std::ssize(spreads) / 2);
  return spreads[spreads.size() / 2];
}

}  // namespace

Array<double> TransformedSample(Device& device, PointsView points, const Formula& formula,
                                int64_t count) {
  std::vector<int64_t> rows(count);
  for (int64_t i = 0; i < count; ++i) {
    // One from each stretch, at a place that no period in the rows will match.
    const int64_t first = i * points.rows / count;
    const int64_t length = (i + 1) * points.rows / count - first;
    const double share = std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
    rows[i] = first + static_cast<int64_t>(share * static_cast<double>(length));
  }
  PointsView sample = points.Slice(0, count);
  const Array<std::byte> gathered(device, sample.bytes());
  device.Gather(points, Array<int64_t>::CopyOf(device, rows), gathered.data());
  sample.data = gathered.data();
  Array<double> transformed(device, sample.rows * sample.dim);
  device.Prepare(sample, formula, transformed.data());
  return transformed;
}

std::optional<Centre> FindCentre(Device& device, PointsView points, const Formula& formula) {
  const std::vector<double> sample =
      TransformedSample(device, points, formula, std::min(points.rows, kSampleRows)).ToHost();
  const size_t rows = sample.size() / points.dim;
  Centre centre;
  double length = 0;
  std::vector<double> column(rows);
  std::vector<double> spreads(rows);
  for (int axis = 0; axis < points.dim; ++axis) {
    for (size_t row = 0; row < rows; ++row) column[row] = sample[row * points.dim + axis];
    const double middle = centre.point.emplace_back(TrimmedMean(column));
    length = std::hypot(length, middle);
    for (size_t row = 0; row < rows; ++row) {
      spreads[row] = std::max(spreads[row], std::abs(sample[row * points.dim + axis] - middle));
    }
  }
  const double spread = MedianSpread(spreads);
  const bool in_range =
      length <= kMostScanMagnitude && spread >= kLeastScanMagnitude && spread <= kMostScanMagnitude;
  if (!in_range) return std::nullopt;
  centre.scale = PowerOfTwo(-ExponentOf(spread));
  centre.radius = spread * std::sqrt(points.dim);
  return centre;
}

}  // namespace vernier::kernels
