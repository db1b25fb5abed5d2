// The parameters of standardised Euclidean and Mahalanobis distance: given, and estimated.

#include "kernels/metric/whitening.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernels/metric/estimator.h"
#include "tests/kernels/problems.h"

namespace vernier::kernels {
namespace {

using ::testing::ElementsAre;

constexpr MetricKind kScaled = MetricKind::kStandardizedEuclidean;
constexpr MetricKind kMahalanobis = MetricKind::kMahalanobis;

auto Refused(const char* words) {
  return StatusIs(absl::StatusCode::kInvalidArgument, ::testing::HasSubstr(words));
}

absl::Status CheckInverse(const std::vector<double>& matrix) {
  return Whitening::FromInverseCovariance(matrix).status();
}

absl::StatusOr<Metric> Fit(MetricKind kind, PointsView points, int64_t chunk = kNoLimit) {
  Estimator estimator = OrThrow(Estimator::Create(kind, points.dim));
  for (int64_t first = 0; first < points.rows; first += chunk) {
    estimator.Add(points.Slice(first, std::min(chunk, points.rows - first)));
  }
  return estimator.Fit();
}

long double Covariance(PointsView points, int i, int j) {
  long double mean_i = 0;
  long double mean_j = 0;
  for (int64_t row = 0; row < points.rows; ++row) {
    mean_i += points.At(row, i);
    mean_j += points.At(row, j);
  }
  mean_i /= points.rows;
  mean_j /= points.rows;
  long double sum = 0;
  for (int64_t row = 0; row < points.rows; ++row) {
    sum += (points.At(row, i) - mean_i) * (points.At(row, j) - mean_j);
  }
  return sum / (points.rows - 1);
}

TEST(WhiteningTest, VariancesMustBePositiveAndFinite) {
  for (const double variance : {0.0, -1.0, kInfinity, std::nan("")}) {
    EXPECT_THAT(Whitening::FromVariances({1, variance}).status(), Refused("column 1"));
  }
  EXPECT_THAT(Whitening::FromVariances({}).status(), Refused("variances"));
}

TEST(WhiteningTest, AnInverseCovarianceMustBeSymmetricPositiveDefinite) {
  for (const std::vector<double>& matrix : {std::vector<double>{2, 1, 0, 2},
                                            {1, 2, 2, 1},
                                            {1, 1, 1, 1},
                                            {-1, 0, 0, 1},
                                            {0, 0, 0, 0},
                                            {1, 1, 1, 1 + 0x1p-50}}) {
    EXPECT_THAT(CheckInverse(matrix), Refused("symmetric positive definite"));
  }
  EXPECT_THAT(CheckInverse({1, 0, std::nan(""), 1}), Refused("row 1, column 0"));
  EXPECT_EQ(CheckInverse({1e300, 0.5, 0.5, 1e-300}), absl::OkStatus());
}

TEST(WhiteningTest, AnInverseCovarianceMustBeSquareAndSmallEnough) {
  constexpr size_t kTooMany = kMaxMahalanobisDimension + 1;
  for (const size_t size : {size_t{0}, size_t{3}, kTooMany * kTooMany}) {
    EXPECT_THAT(CheckInverse(std::vector<double>(size, 1)), Refused("square matrix of 1 to 256"));
  }
  EXPECT_THAT(Estimator::Create(kMahalanobis, kTooMany).status(), Refused("256"));
}

TEST(WhiteningTest, ParametersReadBackAsGivenAndCompareByValue) {
  const auto metric = [](double corner) -> Metric {
    return {kMahalanobis, 2, OrThrow(Whitening::FromInverseCovariance({2, 1, corner, 2}))};
  };
  EXPECT_THAT(metric(1 + 1e-15).whitening->parameters(), ElementsAre(2, 1, 1 + 1e-15, 2));
  EXPECT_EQ(metric(1), metric(1));
  EXPECT_NE(metric(1), metric(1 + 1e-15));
  EXPECT_NE(metric(1), Metric{kMahalanobis});
}

TEST(EstimatorTest, MatchesTwoPassesFarFromTheOrigin) {
  constexpr int kDim = 5;
  const PointSet points =
      test::Generate(test::Affine(test::Gaussian, 1, 1e9), kFloat64, 1000, kDim, 1);
  const Metric scaled = OrThrow(Fit(kScaled, points));
  const Metric whitened = OrThrow(Fit(kMahalanobis, points));
  for (int i = 0; i < kDim; ++i) {
    EXPECT_NEAR(scaled.whitening->parameters()[i], Covariance(points, i, i), 1e-14);
    for (int j = 0; j < kDim; ++j) {
      long double product = 0;
      for (int k = 0; k < kDim; ++k) {
        product += whitened.whitening->parameters()[i * kDim + k] * Covariance(points, k, j);
      }
      EXPECT_NEAR(product, i == j ? 1 : 0, 1e-14);
    }
  }
}

TEST(EstimatorTest, ChunksChangeNoBit) {
  const PointSet points = test::Generate(test::HeavyTails, kFloat32, 500, 4, 1);
  for (const MetricKind kind : {kScaled, kMahalanobis}) {
    for (const int64_t chunk : {1, 7, 130}) {
      EXPECT_EQ(OrThrow(Fit(kind, points, chunk)), OrThrow(Fit(kind, points)));
    }
  }
}

TEST(EstimatorTest, RefusesAColumnThatIsConstantOrOutOfRange) {
  for (const MetricKind kind : {kScaled, kMahalanobis}) {
    EXPECT_THAT(Fit(kind, PointSet(kFloat64, {{1, 0.1}, {2, 0.1}, {3, 0.1}})).status(),
                Refused("column 1 is 0, as it is constant"));
    for (const double s : {1e-200, 1e200}) {
      EXPECT_THAT(Fit(kind, PointSet(kFloat64, {{1, 0}, {2, s}, {3, -s}})).status(),
                  Refused("column 1 is out of the range"));
    }
  }
}

TEST(EstimatorTest, RefusesASingularCovariance) {
  EXPECT_THAT(Fit(kMahalanobis, PointSet(kFloat32, {{0, 0}, {1, 2}, {2, 4}})).status(),
              Refused("singular: column 1"));
  PointSet points = test::Generate(test::Gaussian, kFloat64, 300, 4, 1);
  for (int64_t row = 0; row < points.rows(); ++row) {
    points.Set(row, 2, points.At(row, 0) / 3 - points.At(row, 1) / 7);
  }
  EXPECT_THAT(Fit(kMahalanobis, points).status(), Refused("singular: column 2"));
}

TEST(EstimatorTest, RefusesTooFewRows) {
  EXPECT_THAT(Fit(kScaled, PointSet(kFloat32, 0, 2)).status(), Refused("at least 2 rows"));
  EXPECT_THAT(Fit(kMahalanobis, PointSet(kFloat32, {{1, 2}, {3, 5}})).status(),
              Refused("at least 3 rows"));
}

}  // namespace
}  // namespace vernier::kernels
