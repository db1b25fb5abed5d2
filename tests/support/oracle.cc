#include "tests/support/oracle.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>
#include <span>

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

// The places that each value and its equals take in the sorted row, averaged and doubled.
template <typename Real>
std::vector<double> Ranks(Row<Real> row) {
  std::vector<double> values(row.points.dim);
  for (int axis = 0; axis < row.points.dim; ++axis) values[axis] = row.points.At(row.index, axis);
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  for (double& value : values) {
    const auto [first, last] = std::ranges::equal_range(sorted, value);
    value = static_cast<double>((first - sorted.begin()) + (last - sorted.begin()));
  }
  return values;
}

template <typename Real>
Real Spearman(Row<Real> a, Row<Real> b) {
  const int dim = a.points.dim;
  const auto centred = [&](const std::vector<double>& ranks) {
    return Direction<Real>({{ranks.data(), kernels::DataType::kFloat64, 1, dim}, 0}, true);
  };
  return Versine(dim, centred(Ranks(a)), centred(Ranks(b)));
}

template <typename Real>
Real Share(Real part, Real whole) {
  return part == 0 && whole == 0 ? 0 : part / whole;
}

// p ln(p / m) + q ln(q / m) about their mean m: by its series where that form cancels.
template <typename Real>
Real EntropiesAboutMean(Real p, Real q) {
  const Real mean = (p + q) / 2;
  const Real square = Square(Share(p - q, p + q));
  if (square > 0.01) {
    return (p == 0 ? 0 : p * std::log(p / mean)) + (q == 0 ? 0 : q * std::log(q / mean));
  }
  Real series = 0;
  for (int k = 10; k > 0; --k) series = square * (series + Real{1} / (k * (2 * k - 1)));
  return mean * series;
}

template <typename Real>
Real JensenShannon(Row<Real> a, Row<Real> b) {
  const int dim = a.points.dim;
  const Real a_total = Sum(dim, [&](int axis) { return a[axis]; });
  const Real b_total = Sum(dim, [&](int axis) { return b[axis]; });
  const auto term = [&](int i) { return EntropiesAboutMean(a[i] / a_total, b[i] / b_total); };
  return std::sqrt(Sum(dim, term) / 2);
}

template <typename Real>
Real Mahalanobis(std::span<const double> inverse, Row<Real> a, Row<Real> b) {
  const int dim = a.points.dim;
  return std::sqrt(Sum(dim, [&](int i) {
    return (a[i] - b[i]) * Sum(dim, [&](int j) { return inverse[i * dim + j] * (a[j] - b[j]); });
  }));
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
  const auto count = [&](const auto& holds) {
    return Sum(dim, [&](int axis) -> Real { return holds(x[axis], y[axis]) ? 1 : 0; });
  };
  const auto in_just_one = [](Real u, Real v) { return (u == 0) != (v == 0); };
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
    case MetricKind::kSpearman:
      return Spearman(x, y);
    case MetricKind::kCanberra:
      return Sum(dim,
                 [&](int axis) { return Share(gap(axis), std::abs(x[axis]) + std::abs(y[axis])); });
    case MetricKind::kBrayCurtis:
      return Share(Sum(dim, gap), Sum(dim, [&](int axis) { return std::abs(x[axis] + y[axis]); }));
    case MetricKind::kJensenShannon:
      return JensenShannon(x, y);
    case MetricKind::kHamming:
      return count(std::not_equal_to()) / dim;
    case MetricKind::kJaccard:
      return Share(count(in_just_one), count([](Real u, Real v) { return u != 0 || v != 0; }));
    case MetricKind::kDice:
      return Share(count(in_just_one), count([](Real u, Real) { return u != 0; }) +
                                           count([](Real, Real v) { return v != 0; }));
    case MetricKind::kStandardizedEuclidean:
      return std::sqrt(Sum(dim, [&](int axis) {
        return Square(gap(axis)) / space.metric.whitening->parameters()[axis];
      }));
    case MetricKind::kMahalanobis:
      return Mahalanobis(space.metric.whitening->parameters(), x, y);
  }
  return std::numeric_limits<Real>::quiet_NaN();
}

template double Distance(const Space&, PointsView, int64_t, PointsView, int64_t);
template long double Distance(const Space&, PointsView, int64_t, PointsView, int64_t);

Truth TrueDistance(const Space& space, PointsView a, int64_t i, PointsView b, int64_t j,
                   double relative) {
  const long double value = Distance(space, a, i, b, j);
  if (std::isinf(value)) return {value, 0};
  // What one float64 operation may lose, however small its result.
  constexpr long double kUnderflow = std::numeric_limits<double>::denorm_min();
  long double tolerance = kUnderflow + relative * std::abs(value);
  switch (space.metric.kind) {
    case MetricKind::kCosine:
    case MetricKind::kCorrelation:
    case MetricKind::kSpearman:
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
    case MetricKind::kJensenShannon:
      tolerance += 1e-13;
      break;
    case MetricKind::kStandardizedEuclidean:
      tolerance += a.dim * kUnderflow;
      break;
    case MetricKind::kMahalanobis:
      tolerance += a.dim * kUnderflow * a.dim;
      tolerance += (a.dim + 2) * 0x1p-53 * Sum(a.dim, [&](int axis) {
                     return std::abs(static_cast<long double>(a.At(i, axis)) - b.At(j, axis)) *
                            std::sqrt(space.metric.whitening->parameters()[axis * a.dim + axis]);
                   });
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
