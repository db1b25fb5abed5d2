// The metrics by their textbook definitions. Shares no arithmetic with the engine.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/metric/metric.h"
#include "kernels/points.h"
#include "kernels/query.h"

namespace vernier::test {

inline constexpr double kEarthRadius = 6'371'008.8;

// The contract's relative tolerances.
inline constexpr double kScoreTolerance = 1e-12;
inline constexpr double kFloat32MatrixTolerance = 2e-6;

struct Space {
  kernels::Metric metric;
  std::vector<double> box;  // Empty, or a length for each axis: 0 where it does not wrap.
};

// A true value, and how far from it the contract lets an answer be.
struct Truth {
  // A value too large for float64 allows infinity.
  bool Allows(double answer) const {
    return answer >= static_cast<double>(value - tolerance) &&
           answer <= static_cast<double>(value + tolerance);
  }

  long double value;
  long double tolerance;
};

// The distance from row `i` of `a` to row `j` of `b`, as SciPy defines it. `dot` is -a.b.
// Real is long double, or double for sets too large for that and of ordinary magnitude.
template <typename Real = long double>
Real Distance(const Space& space, kernels::PointsView a, int64_t i, kernels::PointsView b,
              int64_t j);

// That distance, give or take `relative` of it and the metric's absolute term.
Truth TrueDistance(const Space& space, kernels::PointsView a, int64_t i, kernels::PointsView b,
                   int64_t j, double relative = kScoreTolerance);

// What a brute force finds in reach of one query, nearest first, with row numbers for ids. Its
// distances are rounded to float64, so points that are nearly tied may be in either order.
std::vector<kernels::Neighbor> BruteForce(const Space& space, kernels::PointsView points,
                                          kernels::PointsView queries, int64_t query,
                                          const kernels::Reach& reach = {});

}  // namespace vernier::test
