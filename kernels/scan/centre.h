// Where the scan puts its origin, and at what scale.
#pragma once

#include <optional>
#include <vector>

#include "kernels/device.h"
#include "kernels/metric/formula.h"
#include "kernels/points.h"

namespace vernier::kernels {

struct Centre {
  std::vector<double> point;
  double length = 0;
  double scale = 1;
};

// Estimates both from a sample of the transformed rows; only speed depends on the choice. Empty if
// the sample lies outside the range that the bound is proved for.
std::optional<Centre> FindCentre(Device& device, PointsView points, const Formula& formula);

}  // namespace vernier::kernels
