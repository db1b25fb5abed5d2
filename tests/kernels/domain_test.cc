// Which spaces and rows each metric accepts.

#include "kernels/metric/domain.h"

#include <cmath>
#include <string>
#include <vector>

#include "tests/kernels/problems.h"

namespace vernier::kernels {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

const Metric kCosine = {MetricKind::kCosine};
const Metric kCorrelation = {MetricKind::kCorrelation};
const Metric kHaversine = {MetricKind::kHaversine};

template <typename... Words>
auto RefusedNaming(Words... words) {
  return StatusIs(absl::StatusCode::kInvalidArgument, AllOf(::testing::_, HasSubstr(words)...));
}

absl::Status Check(const Metric& metric, PointsView points) {
  Defects defects;
  defects.Add(points);
  return defects.Check(metric);
}

TEST(DefectsTest, NoMetricTakesNanOrInfinity) {
  std::vector<Metric> metrics = AllButHaversine();
  metrics.push_back(kHaversine);
  for (const DataType type : {kFloat32, kFloat64}) {
    for (const double value : {std::nan(""), kInfinity, -kInfinity}) {
      for (const Metric& metric : metrics) {
        EXPECT_THAT(Check(metric, PointSet(type, {{1, 2}, {3, 4}, {5, value}, {value, 6}})),
                    RefusedNaming("ow 2", "olumn 1"));
      }
    }
  }
}

TEST(DefectsTest, MetricsThatNormalizeRefuseAZeroRow) {
  const PointSet points(kFloat32, {{1, 2}, {0, -0.0}});
  EXPECT_THAT(Check(kCosine, points), RefusedNaming("ow 1"));
  EXPECT_THAT(Check(kCorrelation, points), RefusedNaming("ow 1"));
  EXPECT_THAT(Check({MetricKind::kJensenShannon}, points), RefusedNaming("ow 1"));
  for (const MetricKind kind : {MetricKind::kDot, MetricKind::kCanberra, MetricKind::kBrayCurtis,
                                MetricKind::kJaccard, MetricKind::kDice}) {
    EXPECT_EQ(Check({kind}, points), absl::OkStatus());
  }
  EXPECT_EQ(Check(kHaversine, points), absl::OkStatus());
}

// The computed mean of these is not 0.1, so their computed variance is not 0.
TEST(DefectsTest, OnlyCorrelationsRefuseAConstantRow) {
  const PointSet points(kFloat64, {{1, 2, 3}, {0.1, 0.1, 0.1}});
  EXPECT_THAT(Check(kCorrelation, points), RefusedNaming("ow 1"));
  EXPECT_THAT(Check({MetricKind::kSpearman}, points), RefusedNaming("pearman", "ow 1"));
  EXPECT_EQ(Check(kCosine, points), absl::OkStatus());
}

TEST(DefectsTest, OnlyJensenShannonRefusesANegativeValue) {
  const PointSet points(kFloat64, {{1, -0.0}, {3, 4}, {5, -0x1p-1074}, {-1, 2}});
  EXPECT_THAT(Check({MetricKind::kJensenShannon}, points), RefusedNaming("ow 2", "olumn 1"));
  EXPECT_EQ(Check({MetricKind::kBrayCurtis}, points), absl::OkStatus());
}

TEST(DefectsTest, RowsThatAreBarelyDefinedPass) {
  EXPECT_EQ(Check(kCosine, PointSet(kFloat64, {{0, 0x1p-1074}})), absl::OkStatus());
  EXPECT_EQ(Check(kCorrelation, PointSet(kFloat64, {{1, 1, 1 + 0x1p-52}})), absl::OkStatus());
  EXPECT_EQ(Check({}, PointSet(kFloat64, {{1.7e308, 1.7e308}})), absl::OkStatus());
  EXPECT_EQ(Check(kHaversine, PointSet(kFloat64, {{90, 400}, {-90, -400}})), absl::OkStatus());
}

TEST(DefectsTest, OnlyHaversineRefusesALatitudePastAPole) {
  for (const double latitude : {-122.0, std::nextafter(90.0, 91.0)}) {
    const PointSet points(kFloat64, {{37, -122}, {latitude, 37}});
    EXPECT_THAT(Check(kHaversine, points), RefusedNaming("ow 1", "atitude"));
    EXPECT_EQ(Check({}, points), absl::OkStatus());
  }
}

TEST(DefectsTest, RowsAreNumberedAcrossChunks) {
  Defects defects;
  defects.Add(PointSet(kFloat32, {{1, 2}, {3, 4}, {5, 6}}));
  EXPECT_EQ(defects.Check(kCosine), absl::OkStatus());
  defects.Add(PointSet(kFloat32, {{1, 2}, {0, 0}}));
  defects.Add(PointSet(kFloat32, {{0, 0}}));
  EXPECT_THAT(defects.Check(kCosine), RefusedNaming("ow 4"));
}

absl::Status Check(const Space& space, int dim) { return CheckSpace(space.metric, dim, space.box); }

TEST(CheckSpaceTest, TheDimensionMustSuitTheMetric) {
  EXPECT_EQ(Check({}, 1), absl::OkStatus());
  EXPECT_EQ(Check({}, kMaxDimension), absl::OkStatus());
  EXPECT_EQ(Check({kHaversine}, 2), absl::OkStatus());
  EXPECT_THAT(Check({}, 0), RefusedNaming("imension"));
  EXPECT_THAT(Check({}, kMaxDimension + 1), RefusedNaming("imension"));
  EXPECT_THAT(Check({kHaversine}, 3), RefusedNaming("aversine"));
  EXPECT_THAT(Check({{MetricKind::kSpearman}}, 1), RefusedNaming("pearman"));
}

TEST(CheckSpaceTest, AWhiteningMustSuitTheKindAndTheDimension) {
  const auto variances = OrThrow(Whitening::FromVariances({1, 2}));
  const Metric scaled = {MetricKind::kStandardizedEuclidean, 2, variances};
  EXPECT_EQ(Check({scaled}, 2), absl::OkStatus());
  EXPECT_THAT(Check({scaled}, 3), RefusedNaming("variances for 3"));
  EXPECT_THAT(Check({scaled, {1, 1}}, 2), RefusedNaming("box"));
  EXPECT_THAT(Check({{MetricKind::kStandardizedEuclidean}}, 2), RefusedNaming("variances"));
  EXPECT_THAT(Check({{MetricKind::kMahalanobis, 2, variances}}, 2), RefusedNaming("covariance"));
}

TEST(CheckSpaceTest, MinkowskiTakesExponentsFromTheLeastToInfinity) {
  for (const double p : {kMinMinkowskiP, 1.0, kInfinity}) {
    EXPECT_EQ(Check({{MetricKind::kMinkowski, p}}, 3), absl::OkStatus());
  }
  for (const double p : {kMinMinkowskiP / 2, 0.0, -1.0, std::nan("")}) {
    EXPECT_THAT(Check({{MetricKind::kMinkowski, p}}, 3), RefusedNaming("inkowski"));
  }
}

TEST(CheckSpaceTest, ABoxHasOneFiniteLengthForEachAxis) {
  EXPECT_EQ(Check({.box = {10, 0}}, 2), absl::OkStatus());
  for (const std::vector<double>& box :
       {std::vector{10.0}, {10, 10, 10}, {10, -1}, {10, std::nan("")}, {10, kInfinity}}) {
    EXPECT_THAT(Check({.box = box}, 2), RefusedNaming("box"));
  }
}

TEST(CheckSpaceTest, OnlyNormsTakeABox) {
  for (const Metric& metric : Norms()) EXPECT_EQ(Check({metric, {1, 1}}, 2), absl::OkStatus());
  for (const Metric& metric : {kCosine, kCorrelation, kHaversine, Metric{MetricKind::kDot},
                               Metric{MetricKind::kCanberra}}) {
    EXPECT_THAT(Check({metric, {1, 1}}, 2), RefusedNaming("box"));
  }
}

}  // namespace
}  // namespace vernier::kernels
