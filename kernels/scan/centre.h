// Where the scan puts its origin, and at what scale.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/device.h"
#include "kernels/memory.h"
#include "kernels/metric/formula.h"
#include "kernels/points.h"

namespace vernier::kernels {

// The bound is proved for centres, spreads and dot queries of magnitudes within these.
inline constexpr double kLeastScanMagnitude = 0x1p-200;
inline constexpr double kMostScanMagnitude = 0x1p200;

struct Centre {
  std::vector<double> point;
  double scale = 1;
  double radius = 0;  // A usual row is no farther away.
};

// `count` rows from all over `points`, at most all of them, after the formula's transform.
Array<double> TransformedSample(Device& device, PointsView points, const Formula& formula,
                                int64_t count);

// Estimates it from a sample of the transformed rows; only speed depends on the choice. Empty if
// the sample lies outside the range that the bound is proved for.
std::optional<Centre> FindCentre(Device& device, PointsView points, const Formula& formula);

}  // namespace vernier::kernels
