#include "tests/support/oracle.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>

namespace vernier::test {
namespace {

using kernels::MetricKind;
using kernels::PointsView;

template <typename Real>
struct Row {
  Real operator[](int axis) const { return points.At(index, axis); }

  PointsView points;
  int64_t index;
};

template <typename Term>
auto Sum(int dim, const Term& term) {
  decltype(term(0)) sum = 0;
  for (int axis = 0; axis < dim; ++axis) sum += term(axis);
  return sum;
}

template <typename Real>
Real Square(Real value) {
  return value * value;
}

template <typename Vector>
auto Length(int dim, const Vector& vector) {
  return std::sqrt(Sum(dim, [&](int axis) { return Square(vector(axis)); }));
}

// The distance from `a` to the nearest image of `b`. Only the last operation rounds.
template <typename Real>
Real WrappedGap(Real a, Real b, Real period) {
  const auto wrap = [&](Real x) {
    return std::abs(x) <= period / 2 ? x : std::remainder(x, period);
  };
  const auto [low, high] = std::minmax({wrap(a), wrap(b)});
  return std::min(high - low, (period / 2 - high) + (period / 2 + low));
}

template <typename Real, typename Gap>
Real Norm(int dim, const Gap& gap, Real p) {
  if (p == 1) return Sum(dim, gap);
  if (p == 2) return Length(dim, gap);
  Real largest = 0;
  for (int axis = 0; axis < dim; ++axis) largest = std::max(largest, gap(axis));
  if (largest == 0 || std::isinf(p)) return largest;
  const Real sum = Sum(dim, [&](int axis) { return std::pow(gap(axis) / largest, p); });
  return largest * std::pow(sum, 1 / p);
}

// 1 - cos, as half the squared chord between the unit vectors, which does not cancel.
template <typename Vector>
auto Versine(int dim, const Vector& a, const Vector& b) {
  const auto over_a = 1 / Length(dim, a);
  const auto over_b = 1 / Length(dim, b);
  return Sum(dim, [&](int axis) { return Square(a(axis) * over_a - b(axis) * over_b); }) / 2;
}

// The row less its mean if `centred`. Taking off the first value first keeps an offset out of it.
template <typename Real>
auto Direction(Row<Real> row, bool centred) {
  const int dim = row.points.dim;
  const Real first = centred ? row[0] : 0;
  const Real mean = centred ? Sum(dim, [&](int axis) { return row[axis] - first; }) / dim : 0;
  return [=](int axis) { return (row[axis] - first) - mean; };
}

// The haversine of the arc, and that of the arc to the antipode: one of them is well conditioned.
template <typename Real>
Real GreatCircle(Row<Real> a, Row<Real> b) {
  constexpr Real kHalfRadians = std::numbers::pi_v<Real> / 360;
  const auto haversine = [](Real degrees) { return Square(std::sin(degrees * kHalfRadians)); };
  const auto cosine = [](Real latitude) {
    return std::sin((90 - std::abs(latitude)) * 2 * kHalfRadians);
  };
  const Real longitude = WrappedGap<Real>(a[1], b[1], 360);
  const Real weight = cosine(a[0]) * cosine(b[0]);
  const Real near = haversine(a[0] - b[0]) + weight * haversine(longitude);
  const Real far = haversine(a[0] + b[0]) + weight * haversine(180 - longitude);
  return 2 * kEarthRadius * std::atan2(std::sqrt(near), std::sqrt(far));
}

}  // namespace

template <typename Real>
Real Distance(const Space& space, PointsView a, int64_t i, PointsView b, int64_t j) {
  const Row<Real> x{a, i};
  const Row<Real> y{b, j};
  const int dim = a.dim;
  const auto gap = [&](int axis) {
    if (space.box.empty() || space.box[axis] == 0) return std::abs(x[axis] - y[axis]);
    return WrappedGap<Real>(x[axis], y[axis], space.box[axis]);
  };
  switch (space.metric.kind) {
    case MetricKind::kEuclidean:
      return Norm<Real>(dim, gap, 2);
    case MetricKind::kSquaredEuclidean:
      return Square(Norm<Real>(dim, gap, 2));
    case MetricKind::kCityblock:
      return Norm<Real>(dim, gap, 1);
    case MetricKind::kChebyshev:
      return Norm<Real>(dim, gap, kernels::kInfinity);
    case MetricKind::kMinkowski:
      return Norm<Real>(dim, gap, space.metric.p);
    case MetricKind::kCosine:
      return Versine(dim, Direction(x, false), Direction(y, false));
    case MetricKind::kCorrelation:
      return Versine(dim, Direction(x, true), Direction(y, true));
    case MetricKind::kDot:
      return -Sum(dim, [&](int axis) { return x[axis] * y[axis]; });
    case MetricKind::kHaversine:
      return GreatCircle(x, y);
  }
  return std::numeric_limits<Real>::quiet_NaN();
}

template double Distance(const Space&, PointsView, int64_t, PointsView, int64_t);
template long double Distance(const Space&, PointsView, int64_t, PointsView, int64_t);

Truth TrueDistance(const Space& space, PointsView a, int64_t i, PointsView b, int64_t j,
                   double relative) {
  const long double value = Distance(space, a, i, b, j);
  // What one float64 operation may lose, however small its result.
  constexpr long double kUnderflow = std::numeric_limits<double>::denorm_min();
  long double tolerance = kUnderflow + relative * std::abs(value);
  switch (space.metric.kind) {
    case MetricKind::kCosine:
    case MetricKind::kCorrelation:
      tolerance += 0x1p-50 * std::sqrt(value) + 0x1p-80;
      break;
    case MetricKind::kDot:
      tolerance += a.dim * kUnderflow;
      tolerance += relative * Length(a.dim, Direction<long double>({a, i}, false)) *
                   Length(b.dim, Direction<long double>({b, j}, false));
      break;
    case MetricKind::kHaversine:
      tolerance += 1e-8;
      break;
    default:
      break;
  }
  return {value, tolerance};
}

std::vector<kernels::Neighbor> BruteForce(const Space& space, PointsView points, PointsView queries,
                                          int64_t query, const kernels::Reach& reach) {
  std::vector<kernels::Neighbor> found;
  for (int64_t row = 0; row < points.rows; ++row) {
    const auto distance = static_cast<double>(Distance(space, queries, query, points, row));
    if (reach.Admits({distance, row})) found.push_back({distance, row});
  }
  std::ranges::sort(found, std::less());
  found.resize(std::min<int64_t>(std::ssize(found), reach.limit));
  return found;
}

}  // namespace vernier::test
