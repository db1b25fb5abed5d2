// Every metric on every kind of data, by every route.

#include <array>
#include <cmath>
#include <initializer_list>
#include <vector>

#include "kernels/metric/estimator.h"
#include "kernels/metric/rank.h"
#include "tests/kernels/problems.h"
#include "tests/kernels/trial.h"

namespace vernier::kernels {
namespace {

class PropertyTest : public TrialTest {
 protected:
  Shape DrawShape(std::initializer_list<int> dims) {
    return {.points = 200 + random().Below(1500),
            .queries = 1 + random().Below(12),
            .dim = random().Pick(dims),
            .type = random().Pick({kFloat32, kFloat64})};
  }

  // Once in the dimensions of a tree and once in those of a scan.
  void TryEveryDistribution(const Metric& metric) {
    for (const auto& [name, draw] : test::kDistributions) {
      SCOPED_TRACE(name);
      for (const Shape& shape : {DrawShape({2, 3, 3, 4, 6}), DrawShape({9, 17, 40})}) {
        ExpectExactOnAnyRequest(DrawProblem(random(), {metric}, draw, shape));
      }
    }
  }

  // Float64, with the points and the queries each scaled by a power of two.
  void TryScales(const Metric& metric, int points_exponent, int queries_exponent) {
    SCOPED_TRACE(::testing::Message() << "2^" << points_exponent << ", 2^" << queries_exponent);
    for (const int dim : {3, 20}) {
      ExpectExactOnAnyRequest(DrawProblem(
          random(), {metric}, test::Affine(test::Gaussian, std::exp2(points_exponent)),
          test::Affine(test::Gaussian, std::exp2(queries_exponent)), {300, 4, dim, kFloat64}));
    }
  }
};
VERNIER_INSTANTIATE_BACKENDS(PropertyTest);

TEST_P(PropertyTest, Euclidean) { TryEveryDistribution({MetricKind::kEuclidean}); }
TEST_P(PropertyTest, SquaredEuclidean) { TryEveryDistribution({MetricKind::kSquaredEuclidean}); }
TEST_P(PropertyTest, Cityblock) { TryEveryDistribution({MetricKind::kCityblock}); }
TEST_P(PropertyTest, Chebyshev) { TryEveryDistribution({MetricKind::kChebyshev}); }
TEST_P(PropertyTest, Cosine) { TryEveryDistribution({MetricKind::kCosine}); }
TEST_P(PropertyTest, Correlation) { TryEveryDistribution({MetricKind::kCorrelation}); }
TEST_P(PropertyTest, Dot) { TryEveryDistribution({MetricKind::kDot}); }
TEST_P(PropertyTest, Spearman) { TryEveryDistribution({MetricKind::kSpearman}); }
TEST_P(PropertyTest, Canberra) { TryEveryDistribution({MetricKind::kCanberra}); }
TEST_P(PropertyTest, BrayCurtis) { TryEveryDistribution({MetricKind::kBrayCurtis}); }
TEST_P(PropertyTest, JensenShannon) { TryEveryDistribution({MetricKind::kJensenShannon}); }
TEST_P(PropertyTest, Hamming) { TryEveryDistribution({MetricKind::kHamming}); }
TEST_P(PropertyTest, Jaccard) { TryEveryDistribution({MetricKind::kJaccard}); }
TEST_P(PropertyTest, Dice) { TryEveryDistribution({MetricKind::kDice}); }
TEST_P(PropertyTest, StandardizedEuclidean) {
  TryEveryDistribution({MetricKind::kStandardizedEuclidean});
}
TEST_P(PropertyTest, Mahalanobis) { TryEveryDistribution({MetricKind::kMahalanobis}); }

// Long rows are ranked by sorting, and these last in more than one go.
TEST_P(PropertyTest, SpearmanOfLongRows) {
  for (const int dim : {kMaxCountedRow, kMaxCountedRow + 1, 5000}) {
    for (const auto draw : {test::Gaussian, test::Lattice}) {
      ExpectExact(DrawProblem(random(), {{MetricKind::kSpearman}}, draw,
                              {60, 2, dim, random().Pick({kFloat32, kFloat64})}),
                  Goal::kList, std::array{Reach{.limit = 3}});
    }
  }
}

// Whitening magnifies the thin direction of these points, and the rounding of their values with it.
TEST_P(PropertyTest, MahalanobisFittedToAThinSlab) {
  for (const double thickness : {1e-1, 1e-3}) {
    const auto slab = [&](Random& random, int64_t index, std::span<double> row) {
      test::Gaussian(random, index, row);
      row[0] = row[1] - 2 * row[2] + thickness * row[0];
    };
    for (const double offset : {0.0, 1e9}) {
      Problem problem =
          DrawProblem(random(), {}, test::Affine(slab, 1, offset), {3000, 8, 3, kFloat64});
      Estimator estimator = OrThrow(Estimator::Create(MetricKind::kMahalanobis, 3));
      estimator.Add(problem.points);
      problem.space.metric = OrThrow(estimator.Fit());
      ExpectExactOnAnyRequest(problem);
    }
  }
}

// The whitened copy of row 3 overflows or vanishes, while the others are of ordinary size.
TEST_P(PropertyTest, WhiteningsOfExtremeScale) {
  for (const int exponent : {-150, 150}) {
    const double deviation = std::exp2(exponent);
    const auto draw = [&](Random& random, int64_t index, std::span<double> row) {
      test::Affine(test::Gaussian, index == 3 ? std::exp2(-6 * exponent) : deviation)(random, index,
                                                                                      row);
    };
    const double variance = deviation * deviation;
    const std::vector<double> inverse = {2 / variance, -1 / variance, -1 / variance, 2 / variance};
    for (const Metric& metric : std::vector<Metric>{
             {MetricKind::kStandardizedEuclidean, 2,
              OrThrow(Whitening::FromVariances({variance, 3 * variance}))},
             {MetricKind::kMahalanobis, 2, OrThrow(Whitening::FromInverseCovariance(inverse))}}) {
      ExpectExactOnAnyRequest(DrawProblem(random(), {metric}, draw, {600, 8, 2, kFloat64}));
    }
  }
}

TEST_P(PropertyTest, MahalanobisInTheMostDimensions) {
  ExpectExact(DrawProblem(random(), {{MetricKind::kMahalanobis}}, test::Offset,
                          {60, 2, kMaxMahalanobisDimension}),
              Goal::kList, std::array{Reach{.limit = 3}});
}

TEST_P(PropertyTest, Minkowski) {
  for (const double p : {kMinMinkowskiP, 0.5, 1.0, 1.5, 2.0, 3.0, 40.0, 1e6, kInfinity}) {
    for (int trial = 0; trial < 2; ++trial) {
      const auto [name, draw] = random().Pick(test::kDistributions);
      SCOPED_TRACE(name);
      ExpectExactOnAnyRequest(
          DrawProblem(random(), {{MetricKind::kMinkowski, p}}, draw, DrawShape({1, 2, 3, 5, 9})));
    }
  }
}

TEST_P(PropertyTest, Haversine) {
  for (const auto& [name, draw] : Places()) {
    SCOPED_TRACE(name);
    for (const DataType type : {kFloat32, kFloat64}) {
      ExpectExactOnAnyRequest(
          DrawProblem(random(), {{MetricKind::kHaversine}}, draw, {1000, 8, 2, type}));
    }
  }
}

TEST_P(PropertyTest, PeriodicBoxes) {
  for (const auto& [name, draw] : test::kDistributions) {
    SCOPED_TRACE(name);
    for (int trial = 0; trial < 3; ++trial) {
      const Shape shape = DrawShape({1, 2, 3, 3, 5, 17});
      const Space space = {random().Pick(Norms()), DrawBox(random(), shape.dim)};
      ExpectExactOnAnyRequest(DrawProblem(random(), space, draw, shape));
    }
  }
}

// The gaps across the faces are far smaller than the rounding of a difference as long as the box.
TEST_P(PropertyTest, PointsThatHugTheFacesOfABox) {
  for (const double face : {0.0, 0.35, 0.7}) {
    const auto hugging = test::Affine(test::Gaussian, 1e-9, face);
    ExpectExactOnAnyRequest(
        DrawProblem(random(), {.box = {0.7, 0.7}}, hugging, {500, 8, 2, kFloat64}));
  }
}

// From 1e15 the score's own rounding ties points that a filter can still tell apart.
TEST_P(PropertyTest, QueriesFarOutside) {
  for (const Metric& metric : AllButHaversine()) {
    for (const double distance : {10.0, 1e6, 1e15, 1e30}) {
      SCOPED_TRACE(distance);
      ExpectExactOnAnyRequest(DrawProblem(random(), {metric}, test::Uniform,
                                          test::Affine(test::Gaussian, distance),
                                          DrawShape({3, 20})));
    }
  }
}

TEST_P(PropertyTest, PointsThatDifferInTheirLastBits) {
  for (const Metric& metric : AllButHaversine()) {
    for (const int dim : {3, 20}) {
      ExpectExactOnAnyRequest(DrawProblem(random(), {metric}, test::Affine(test::Gaussian, 1, 1e15),
                                          {600, 6, dim, kFloat64}));
    }
  }
}

TEST_P(PropertyTest, HugeAndTinyFloat64) {
  for (const Metric& metric : AllButHaversine()) {
    for (const int exponent : {-1060, -600, 600, 1020}) TryScales(metric, exponent, exponent);
  }
}

TEST_P(PropertyTest, QueriesOnAnotherScale) {
  for (const Metric& metric : AllButHaversine()) {
    TryScales(metric, -600, 600);
    TryScales(metric, 600, -600);
    TryScales(metric, 0, random().Pick({-200, 200}));
  }
}

TEST_P(PropertyTest, HugeAndTinyFloat32) {
  for (const Metric& metric : AllButHaversine()) {
    for (const int exponent : {-140, -80, 70, 124}) {
      SCOPED_TRACE(exponent);
      ExpectExactOnAnyRequest(DrawProblem(random(), {metric},
                                          test::Affine(test::Gaussian, std::exp2(exponent)),
                                          {300, 4, random().Pick({3, 20}), kFloat32}));
    }
  }
}

TEST_P(PropertyTest, EveryRowOnItsOwnScale) {
  const auto scattered = [](Random& random, int64_t index, std::span<double> row) {
    test::Affine(test::Gaussian, std::exp2(random.Uniform(-600, 600)))(random, index, row);
  };
  for (const Metric& metric : AllButHaversine()) {
    for (const int dim : {2, 20}) {
      ExpectExactOnAnyRequest(DrawProblem(random(), {metric}, scattered, {500, 8, dim, kFloat64}));
    }
  }
}

// At this offset, narrowing either side to float32 changes the answer.
TEST_P(PropertyTest, QueriesOfAnotherType) {
  for (const Metric& metric : AllButHaversine()) {
    for (const DataType type : {kFloat32, kFloat64}) {
      const int dim = random().Pick({3, 20});
      Problem problem = DrawProblem(random(), {metric}, test::Offset, {800, 8, dim, type});
      const Shape other = {1, 8, dim, type == kFloat32 ? kFloat64 : kFloat32};
      problem.queries = DrawProblem(random(), {metric}, test::Offset, test::Offset, other).queries;
      ExpectExactOnAnyRequest(problem);
    }
  }
}

}  // namespace
}  // namespace vernier::kernels
