// Single distances that are easy to get wrong, through searches and matrices alike.

#include <cmath>
#include <initializer_list>
#include <span>
#include <utility>

#include "kernels/metric/estimator.h"
#include "tests/kernels/problems.h"

namespace vernier::kernels {
namespace {

using Row = std::initializer_list<double>;

const Metric kEuclidean = {MetricKind::kEuclidean};
const Metric kCosine = {MetricKind::kCosine};
const Metric kCorrelation = {MetricKind::kCorrelation};
const Metric kHaversine = {MetricKind::kHaversine};

class ScoreTest : public KernelTest {
 protected:
  // `expected` was worked out elsewhere, to within `known_to`, so it tests the oracle too.
  static void ExpectDistance(const Metric& metric, DataType type, Row a, Row b, double expected,
                             double known_to = 0) {
    const PointSet query(type, {a});
    const PointSet point(type, {b});
    SCOPED_TRACE(::testing::Message() << Describe(Space{metric}) << ", expecting " << expected);
    const test::Truth truth = test::TrueDistance({metric}, query, 0, point, 0);
    EXPECT_NEAR(truth.value, expected, known_to + 1e-15 * std::abs(expected));

    for (const Route& route : Routes()) {
      const LoadedSet set(route, {metric}, point);
      const double score = set.Find(query.view(), {.limit = 1}).at(0).distance;
      EXPECT_NEAR(score, truth.value, truth.tolerance) << route.name;
      EXPECT_EQ(set.Count(query.view(), {.max_distance = score}), 1) << route.name;
    }

    const LoadedSet set(Direct(), {metric}, point);
    double entry = NAN;
    OrThrow(engine().Matrix({metric, query.view(), set.AllRows(), kFloat64},
                            std::as_writable_bytes(std::span(&entry, 1))));
    const double relative =
        type == kFloat32 ? test::kFloat32MatrixTolerance : test::kScoreTolerance;
    EXPECT_NEAR(entry, truth.value,
                test::TrueDistance({metric}, query, 0, point, 0, relative).tolerance);
  }
};
VERNIER_INSTANTIATE_BACKENDS(ScoreTest);

TEST_P(ScoreTest, NearRowsDoNotCancel) {
  ExpectDistance(kEuclidean, kFloat32, {1, 0}, {1, 0x1p-13}, 0x1p-13);
  ExpectDistance(kCosine, kFloat32, {1, 0}, {1, 0x1p-13}, 7.450580513657102e-9);
  ExpectDistance(kCorrelation, kFloat32, {100001, 100002, 100004}, {1, 3, 2}, 0.6726731646460115);
}

// 1 - 1/sqrt(1 + t^2) for t = 2^-17, turned off the axes so that normalising the rows rounds.
TEST_P(ScoreTest, CosineResolvesTinyAngles) {
  constexpr double kT = 0x1p-17;
  ExpectDistance(kCosine, kFloat64, {3, 4}, {3 - 4 * kT, 4 + 3 * kT},
                 kT * kT / 2 - 3 * kT * kT * kT * kT / 8, 1e-23);
}

TEST_P(ScoreTest, CorrelationIgnoresAHugeOffset) {
  ExpectDistance(kCorrelation, kFloat64, {0x1p52 + 1, 0x1p52 + 2, 0x1p52 + 4}, {1, 3, 2},
                 0.6726731646460115);
}

TEST_P(ScoreTest, CosineIgnoresScale) {
  for (const double s : {0x1p-80, 1.0, 0x1p70}) {
    ExpectDistance(kCosine, kFloat32, {3 * s, 4 * s}, {4, 3}, 0.04);
  }
  for (const double s : {0x1p-1070, 0x1p-600, 0x1p600, 0x1p1021}) {
    ExpectDistance(kCosine, kFloat64, {3 * s, 4 * s}, {4, 3}, 0.04);
  }
}

TEST_P(ScoreTest, SquaresNeitherOverflowNorUnderflow) {
  for (const double s : {0x1p-80, 0x1p70}) {
    ExpectDistance(kEuclidean, kFloat32, {3 * s, 4 * s}, {0, 0}, 5 * s);
  }
  for (const double s : {0x1p-1070, 0x1p-600, 0x1p600, 0x1p1021}) {
    ExpectDistance(kEuclidean, kFloat64, {3 * s, 4 * s}, {0, 0}, 5 * s);
  }
}

TEST_P(ScoreTest, PowersDoNotOverflow) {
  ExpectDistance({MetricKind::kMinkowski, 40}, kFloat32, {300, 400}, {0, 0}, 400.0001005653586);
  ExpectDistance({MetricKind::kMinkowski, 200}, kFloat32, {300, 400}, {0, 0}, 400);
  ExpectDistance({MetricKind::kMinkowski, kInfinity}, kFloat32, {300, 400}, {0, 0}, 400);
}

TEST_P(ScoreTest, TheOtherMetricsFollowTheirDefinitions) {
  ExpectDistance({MetricKind::kSquaredEuclidean}, kFloat32, {1, 2, 3}, {4, -2, 3}, 25);
  ExpectDistance({MetricKind::kCityblock}, kFloat32, {1, 2, 3}, {4, -2, 3}, 7);
  ExpectDistance({MetricKind::kChebyshev}, kFloat32, {1, 2, 3}, {4, -2, 3}, 4);
  ExpectDistance({MetricKind::kMinkowski, 0.5}, kFloat32, {4, 9}, {0, 0}, 25);
  ExpectDistance({MetricKind::kDot}, kFloat32, {1, 2, 3}, {4, -2, 3}, -9);
}

TEST_P(ScoreTest, SpearmanAveragesTiedRanks) {
  ExpectDistance({MetricKind::kSpearman}, kFloat32, {1, 5, 9, 90}, {-3, 0, 1, 2}, 0);
  ExpectDistance({MetricKind::kSpearman}, kFloat32, {1, 5, 9, 90}, {4, 3, 2, 1}, 2);
  ExpectDistance({MetricKind::kSpearman}, kFloat32, {0, -0.0, 7}, {1, 2, 3}, 0.13397459621556135);
}

TEST_P(ScoreTest, SetsAreTheColumnsThatAreNotZero) {
  ExpectDistance({MetricKind::kJaccard}, kFloat32, {1, 0, 1, 1, 0}, {1, 1, 0, 1, 0}, 0.5);
  ExpectDistance({MetricKind::kJaccard}, kFloat32, {2, 0, 3, -1, 0}, {7, 1, 0, 1, -0.0}, 0.5);
  ExpectDistance({MetricKind::kDice}, kFloat32, {2, 0, 3, -1, 0}, {7, 1, 0, 1, -0.0}, 1.0 / 3);
  ExpectDistance({MetricKind::kHamming}, kFloat32, {2, 0, 3, -1, 0}, {7, 1, 0, 1, -0.0}, 0.8);
}

TEST_P(ScoreTest, ZeroOverZeroIsZero) {
  for (const MetricKind kind :
       {MetricKind::kJaccard, MetricKind::kDice, MetricKind::kCanberra, MetricKind::kBrayCurtis}) {
    ExpectDistance({kind}, kFloat32, {0, 0, 0, 0, 0}, {0, 0, 0, 0, 0}, 0);
  }
}

TEST_P(ScoreTest, RatiosIgnoreScale) {
  for (const double s : {0x1p-1074, 1.0, 0x1p1022}) {
    ExpectDistance({MetricKind::kCanberra}, kFloat64, {3 * s, 3 * s, 0}, {2 * s, -3 * s, 0}, 1.2);
    ExpectDistance({MetricKind::kBrayCurtis}, kFloat64, {3 * s, 3 * s}, {2 * s, -3 * s}, 1.4);
    ExpectDistance({MetricKind::kJensenShannon}, kFloat64, {3 * s, 3 * s, 0}, {0, 0, 1},
                   0.8325546111576977);
  }
}

TEST_P(ScoreTest, BrayCurtisPutsARowInfinitelyFarFromItsNegative) {
  const LoadedSet set(Direct(), {{MetricKind::kBrayCurtis}},
                      PointSet(kFloat32, {{1, -2}, {-1, 2}}));
  EXPECT_EQ(set.Find(set.Rows(0, 1), {}), (List{{0, 0}, {kInfinity, 1}}));
}

// The textbook sum comes out below zero here.
TEST_P(ScoreTest, JensenShannonResolvesNearRows) {
  constexpr double kNear = 7.761021453020817e-11;
  const Metric metric = {MetricKind::kJensenShannon};
  ExpectDistance(metric, kFloat64, {1, 2}, {1, 2 + 0x1p-30}, kNear, 1e-19);
  const LoadedSet set(Direct(), {metric}, PointSet(kFloat64, {{1, 2}, {3, 6}, {1, 2 + 0x1p-30}}));
  const List found = set.Find(set.Rows(0, 1), {});
  EXPECT_EQ(found.at(1).distance, 0);
  EXPECT_NEAR(found.at(2).distance, kNear, kNear * test::kScoreTolerance);
}

TEST_P(ScoreTest, FittedMetricsComeFromTheSetAlone) {
  const PointSet points(kFloat32, {{0, 0}, {2, 0}, {0, 4}, {2, 8}});
  for (const auto& [kind, expected] :
       {std::pair{MetricKind::kStandardizedEuclidean, 0.9045340337332909},
        std::pair{MetricKind::kMahalanobis, 0.8660254037844386}}) {
    Estimator estimator = OrThrow(Estimator::Create(kind, 2));
    estimator.Add(points);
    const Metric metric = OrThrow(estimator.Fit());
    ExpectDistance(metric, kFloat32, {1, 1}, {0, 0}, expected);
    // Whitening each row first would lose ten digits.
    ExpectDistance(metric, kFloat64, {1e10 + 1, 1e10 + 1}, {1e10, 1e10}, expected);

    const LoadedSet set(Direct(), {metric}, points);
    const PointSet queries(kFloat32, {{1, 1}, {100, 100}});
    EXPECT_EQ(set.Search(queries.view(), Goal::kList, {}).lists.at(0),
              set.Find(queries.view().Slice(0, 1), {}));
  }
}

// The square of this distance is the difference of terms 1e11 times its size.
TEST_P(ScoreTest, MahalanobisHoldsOnANearlySingularMatrix) {
  constexpr double kNear = 3 - 0x1p-35;
  const Metric metric = {
      .kind = MetricKind::kMahalanobis,
      .whitening = OrThrow(Whitening::FromInverseCovariance({3, kNear, kNear, 3}))};
  ExpectDistance(metric, kFloat64, {1, -1}, {0, 0}, 0x1p-17);
}

TEST_P(ScoreTest, AWhitenedDistanceMayFitWhereItsGapsDoNot) {
  const Metric scaled = {.kind = MetricKind::kStandardizedEuclidean,
                         .whitening = OrThrow(Whitening::FromVariances({16, 16}))};
  const Metric whitened = {
      .kind = MetricKind::kMahalanobis,
      .whitening = OrThrow(Whitening::FromInverseCovariance({0.0625, 0, 0, 0.0625}))};
  constexpr double kS = 0x1p1021;
  for (const Metric& metric : {scaled, whitened}) {
    ExpectDistance(metric, kFloat64, {3 * kS, 4 * kS}, {-3 * kS, -4 * kS}, 2.5 * kS);
    ExpectDistance(metric, kFloat64, {0x3p-600, 0x4p-600}, {0, 0}, 0x5p-602);
  }
}

TEST_P(ScoreTest, HaversineCrossesTheDateLineAndThePoles) {
  ExpectDistance(kHaversine, kFloat64, {0, 179.75}, {0, -179.75}, 55'597.540117, 1e-6);
  ExpectDistance(kHaversine, kFloat64, {89.75, 10}, {89.75, -170}, 55'597.540117, 1e-6);
  ExpectDistance(kHaversine, kFloat64, {90, 20}, {90, -130}, 0);
}

// Through the chord, these would be decimetres out.
TEST_P(ScoreTest, HaversineHoldsAtAntipodes) {
  constexpr double kHalfway = 20'015'114.442036;
  ExpectDistance(kHaversine, kFloat64, {8, 30}, {-8, -150}, kHalfway, 1e-6);
  ExpectDistance(kHaversine, kFloat64, {0, 30}, {0, -150 + 0x1p-20}, kHalfway * (1 - 0x1p-20 / 180),
                 1e-6);
}

TEST_P(ScoreTest, HaversineReducesLongitudesInDegrees) {
  ExpectDistance(kHaversine, kFloat64, {0, 360e12}, {0, 0.5}, 55'597.540117, 1e-6);
}

TEST_P(ScoreTest, APointIsAtZeroFromItself) {
  for (const Metric& metric : AllButHaversine()) {
    if (metric.kind == MetricKind::kDot) continue;
    const Problem problem =
        DrawProblem(random(), {metric}, test::HeavyTails, {50, 1, 40, kFloat64});
    for (const Route& route : Routes()) {
      const LoadedSet set(route, problem.space, problem.points);
      EXPECT_THAT(set.Search(set.AllRows(), Goal::kCount, {.max_distance = 0}).totals,
                  ::testing::Each(1))
          << route.name << ", " << Describe(problem);
    }
  }
}

}  // namespace
}  // namespace vernier::kernels
