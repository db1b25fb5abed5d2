#include "kernels/scan/centre.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>

#include "kernels/metric/transform.h"
#include "kernels/scan/encode.h"

namespace vernier::kernels {
namespace {

constexpr int64_t kSampleRows = 256;
// A usual row's largest value goes to 2^4, with 2^11 of a Half's range above it and 2^18 below.
constexpr int kUsualExponent = 4;

std::vector<double> TransformedSample(Device& device, PointsView points, const Formula& formula) {
  std::vector<int64_t> rows(std::min(points.rows, kSampleRows));
  for (int64_t i = 0; i < std::ssize(rows); ++i) rows[i] = i * points.rows / std::ssize(rows);
  PointsView sample = points.Slice(0, std::ssize(rows));
  const Array<std::byte> gathered(device, sample.bytes());
  device.Gather(points, Array<int64_t>::CopyOf(device, rows), gathered.data());
  sample.data = gathered.data();
  const Array<double> transformed(device, sample.rows * sample.dim);
  device.Prepare(sample, formula, transformed.data());
  return transformed.ToHost();
}

// The mean of the middle three quarters, which a few outliers cannot drag away. Reorders `values`.
double TrimmedMean(std::vector<double>& values) {
  const auto first = values.begin() + std::ssize(values) / 8;
  const auto last = values.end() - std::ssize(values) / 8;
  std::nth_element(values.begin(), first, values.end());
  if (last != values.end()) std::nth_element(first, last, values.end());
  return std::accumulate(first, last, 0.0) / static_cast<double>(last - first);
}

}  // namespace

std::optional<Centre> FindCentre(Device& device, PointsView points, const Formula& formula) {
  const std::vector<double> sample = TransformedSample(device, points, formula);
  const size_t rows = sample.size() / points.dim;
  Centre centre;
  std::vector<double> column(rows);
  std::vector<double> spreads(rows);
  for (int axis = 0; axis < points.dim; ++axis) {
    for (size_t row = 0; row < rows; ++row) column[row] = sample[row * points.dim + axis];
    const double middle = centre.point.emplace_back(TrimmedMean(column));
    centre.length = std::hypot(centre.length, middle);
    for (size_t row = 0; row < rows; ++row) {
      spreads[row] = std::max(spreads[row], std::abs(sample[row * points.dim + axis] - middle));
    }
  }
  const double usual = TrimmedMean(spreads);
  const double spread = usual == 0 ? 1 : usual;
  const bool in_range = centre.length <= kMostScanMagnitude && spread >= kLeastScanMagnitude &&
                        spread <= kMostScanMagnitude;
  if (!in_range) return std::nullopt;
  centre.scale = PowerOfTwo(kUsualExponent - ExponentOf(spread));
  return centre;
}

}  // namespace vernier::kernels
