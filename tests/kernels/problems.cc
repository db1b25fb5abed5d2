#include "tests/kernels/problems.h"

#include <array>
#include <bit>
#include <cmath>
#include <span>

namespace vernier::kernels {
namespace {

// Shares are not negative, and sets need zeros. Values that were equal stay so.
double Suited(MetricKind kind, double value) {
  if (kind == MetricKind::kJensenShannon) return std::abs(value);
  const bool sets = kind == MetricKind::kJaccard || kind == MetricKind::kDice;
  return sets && Random(std::bit_cast<uint64_t>(value)).OneIn(2) ? 0 : value;
}

PointSet DrawDefined(Random& random, const Metric& metric, const test::Distribution& distribution,
                     int64_t rows, const Shape& shape) {
  PointSet points = test::Generate(distribution, shape.type, rows, shape.dim, random.Bits());
  const MetricKind kind = metric.kind;
  const bool centred = kind == MetricKind::kCorrelation || kind == MetricKind::kSpearman;
  for (int64_t row = 0; row < rows; ++row) {
    for (int axis = 0; axis < shape.dim; ++axis) {
      points.Set(row, axis, Suited(kind, points.At(row, axis)));
    }
    if (!centred && kind != MetricKind::kCosine && kind != MetricKind::kJensenShannon) continue;
    const double level = centred ? points.At(row, 0) : 0;
    int axis = 0;
    while (axis < shape.dim && points.At(row, axis) == level) ++axis;
    if (axis == shape.dim) points.Set(row, 0, level == 0 ? 1 : 2 * level);
  }
  return points;
}

void Street(Random& random, int64_t /*index*/, std::span<double> row) {
  row[0] = 48.8584 + 1e-4 * random.Normal();
  row[1] = 2.2945 + 1e-4 * random.Normal();
}

void Pole(Random& random, int64_t /*index*/, std::span<double> row) {
  row[0] = random.OneIn(8) ? 90 : 90 - std::exp2(random.Uniform(-30, 0));
  row[1] = random.Uniform(-180, 180);
}

void DateLine(Random& random, int64_t /*index*/, std::span<double> row) {
  row[0] = 0.01 * random.Normal();
  row[1] = random.Pick({-180, 180, 540}) + 0.01 * random.Normal();
}

void Antipodes(Random& random, int64_t /*index*/, std::span<double> row) {
  const bool opposite = random.OneIn(2);
  row[0] = (opposite ? -8 : 8) + 1e-6 * random.Normal();
  row[1] = (opposite ? -150 : 30) + 1e-6 * random.Normal();
}

void Graticule(Random& random, int64_t /*index*/, std::span<double> row) {
  row[0] = 15 * (random.Below(13) - 6);
  row[1] = 15 * (random.Below(37) - 12);
}

}  // namespace

Problem DrawProblem(Random& random, const Space& space, const test::Distribution& distribution,
                    const Shape& shape) {
  Problem problem = DrawProblem(random, space, distribution, distribution, shape);
  for (int64_t query = 1; query < shape.queries; query += 4) {
    const int64_t row = random.Below(shape.points);
    for (int axis = 0; axis < shape.dim; ++axis) {
      problem.queries.Set(query, axis, problem.points.At(row, axis));
    }
  }
  return problem;
}

Problem DrawProblem(Random& random, const Space& space, const test::Distribution& points,
                    const test::Distribution& queries, const Shape& shape) {
  Space complete = space;
  if (IsWhitened(space.metric.kind) && space.metric.whitening == nullptr) {
    complete.metric.whitening = DrawWhitening(random, space.metric.kind, shape.dim);
  }
  return {complete, DrawDefined(random, space.metric, points, shape.points, shape),
          DrawDefined(random, space.metric, queries, shape.queries, shape)};
}

std::vector<double> DrawBox(Random& random, int dim, double scale) {
  std::vector<double> box(dim);
  for (double& length : box) length = scale * random.Pick({0.0, 0.7, 1.0, 1.0, 3.0, 12.0});
  box[random.Below(dim)] = scale;
  return box;
}

std::shared_ptr<const Whitening> DrawWhitening(Random& random, MetricKind kind, int dim) {
  std::vector<double> scales(dim);
  for (double& scale : scales) scale = std::exp2(random.Uniform(-6, 6));
  if (kind == MetricKind::kStandardizedEuclidean) return OrThrow(Whitening::FromVariances(scales));

  // A small ridge under a matrix of rank dim - 1.
  const PointSet factor = test::Generate(test::Gaussian, kFloat64, dim - 1, dim, random.Bits());
  std::vector<double> inverse;
  for (int i = 0; i < dim; ++i) {
    for (int j = 0; j < dim; ++j) {
      double sum = i == j ? 1e-3 : 0;
      for (int k = 0; k < dim - 1; ++k) sum += factor.At(k, i) * factor.At(k, j);
      inverse.push_back(sum * std::sqrt(scales[i] * scales[j]));
    }
  }
  return OrThrow(Whitening::FromInverseCovariance(inverse));
}

std::vector<Metric> Norms() {
  return {{MetricKind::kEuclidean},
          {MetricKind::kSquaredEuclidean},
          {MetricKind::kCityblock},
          {MetricKind::kChebyshev},
          {MetricKind::kMinkowski, 3}};
}

std::vector<Metric> VectorMetrics() {
  std::vector<Metric> metrics = Norms();
  metrics.insert(metrics.end(),
                 {{MetricKind::kCosine}, {MetricKind::kCorrelation}, {MetricKind::kDot}});
  return metrics;
}

std::vector<Metric> AllButHaversine() {
  std::vector<Metric> metrics = VectorMetrics();
  for (const MetricKind kind :
       {MetricKind::kSpearman, MetricKind::kCanberra, MetricKind::kBrayCurtis,
        MetricKind::kJensenShannon, MetricKind::kHamming, MetricKind::kJaccard, MetricKind::kDice,
        MetricKind::kStandardizedEuclidean, MetricKind::kMahalanobis}) {
    metrics.push_back({kind});
  }
  return metrics;
}

std::span<const test::NamedDistribution> Places() {
  static constexpr auto kPlaces = std::to_array<test::NamedDistribution>({
      {"Globe", test::Globe},
      {"Street", Street},
      {"Pole", Pole},
      {"DateLine", DateLine},
      {"Antipodes", Antipodes},
      {"Graticule", Graticule},
  });
  return kPlaces;
}

}  // namespace vernier::kernels
