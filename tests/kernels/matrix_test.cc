// Distance matrices.

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "tests/kernels/problems.h"

namespace vernier::kernels {
namespace {

using ::testing::_;

class MatrixTest : public KernelTest {
 protected:
  template <typename T>
  static absl::Status Fill(const Metric& metric, const QueryRows& rows, SegmentRows columns,
                           std::vector<T>& out) {
    const auto* host = std::get_if<PointsView>(&rows);
    out.assign((host ? host->rows : std::get<SegmentRows>(rows).count) * columns.count, NAN);
    return engine().Matrix({metric, rows, columns, kTypeOf<T>},
                           std::as_writable_bytes(std::span(out)));
  }

  template <typename T>
  static std::vector<T> MatrixOf(const Metric& metric, const QueryRows& rows, SegmentRows columns) {
    std::vector<T> out;
    OrThrow(Fill(metric, rows, columns, out));
    return out;
  }

  // The result has the wider of the two sides' types.
  static void ExpectWithinContract(const Problem& problem) {
    SCOPED_TRACE(Describe(problem));
    const bool narrow = problem.points.type() == kFloat32 && problem.queries.type() == kFloat32;
    const LoadedSet set(Direct(), problem.space, problem.points);
    WithType(narrow ? kFloat32 : kFloat64, [&]<typename T>(T) {
      const std::vector<T> matrix =
          MatrixOf<T>(problem.space.metric, problem.queries.view(), set.AllRows());
      for (int64_t entry = 0; entry < std::ssize(matrix); ++entry) {
        const auto [query, point] = std::div(entry, problem.points.rows());
        const test::Truth truth =
            test::TrueDistance(problem.space, problem.queries, query, problem.points, point,
                               narrow ? test::kFloat32MatrixTolerance : test::kScoreTolerance);
        ASSERT_NEAR(matrix[entry], truth.value, truth.tolerance)
            << "entry (" << query << ", " << point << ")";
      }
    });
  }

  Shape DrawShape(int dim) {
    return {1 + random().Below(70), 1 + random().Below(9), dim,
            random().Pick({kFloat32, kFloat64})};
  }
};
VERNIER_INSTANTIATE_BACKENDS(MatrixTest);

TEST_P(MatrixTest, EveryMetricOnEveryDistribution) {
  for (const Metric& metric : AllButHaversine()) {
    for (const auto& [name, draw] : test::kDistributions) {
      SCOPED_TRACE(name);
      ExpectWithinContract(
          DrawProblem(random(), {metric}, draw, DrawShape(random().Pick({2, 3, 17, 40}))));
    }
  }
}

// Tight clusters far from each other are where a product cancels.
TEST_P(MatrixTest, Float32EntriesOfEitherTypeOfRows) {
  for (const MetricKind kind : {MetricKind::kEuclidean, MetricKind::kCosine}) {
    for (const auto& [name, draw] : test::kDistributions) {
      SCOPED_TRACE(name);
      const Problem problem =
          DrawProblem(random(), {{kind}}, draw, DrawShape(random().Pick({5, 24, 100})));
      const LoadedSet set(Direct(), problem.space, problem.points);
      const auto exact = MatrixOf<double>({kind}, set.AllRows(), set.AllRows());
      const auto single = MatrixOf<float>({kind}, set.AllRows(), set.AllRows());
      for (size_t i = 0; i < exact.size(); ++i) {
        ASSERT_NEAR(single[i], exact[i], exact[i] * test::kFloat32MatrixTolerance + 0x1p-149);
      }
    }
  }
}

TEST_P(MatrixTest, PairedGivesRowIWithRowI) {
  for (const Metric& metric : AllButHaversine()) {
    for (const int dim : {3, 33, 9000}) {
      if (metric.kind == MetricKind::kMahalanobis && dim > kMaxMahalanobisDimension) continue;
      const DataType type = random().Pick({kFloat32, kFloat64});
      const Problem problem = DrawProblem(random(), {metric}, test::Gaussian, {5, 5, dim, type});
      SCOPED_TRACE(Describe(problem));
      const LoadedSet set(Direct(), problem.space, problem.points);
      std::vector<double> pairs(5, NAN);
      OrThrow(engine().Matrix(
          {problem.space.metric, problem.queries.view(), set.AllRows(), kFloat64, /*paired=*/true},
          std::as_writable_bytes(std::span(pairs))));
      for (int64_t i = 0; i < 5; ++i) {
        const test::Truth truth = test::TrueDistance(problem.space, problem.queries, i,
                                                     problem.points, i, test::kScoreTolerance);
        ASSERT_NEAR(pairs[i], truth.value, truth.tolerance);
      }
    }
  }
}

TEST_P(MatrixTest, LongRowsRescale) {
  for (const int exponent : {-600, 600}) {
    ExpectWithinContract(DrawProblem(
        random(), {}, test::Affine(test::Gaussian, std::exp2(exponent)), {2, 2, 5000, kFloat64}));
  }
}

TEST_P(MatrixTest, SimilarityIsOneOverOnePlusTheDistance) {
  for (const int dim : {2, 40}) {
    const Problem problem = DrawProblem(random(), {}, test::Gaussian, {20, 1, dim});
    const LoadedSet set(Direct(), problem.space, problem.points);
    const std::vector<double> distances = MatrixOf<double>({}, set.AllRows(), set.AllRows());
    std::vector<float> similar(distances.size(), NAN);
    OrThrow(engine().Matrix({.rows = set.AllRows(), .columns = set.AllRows(), .similarity = true},
                            std::as_writable_bytes(std::span(similar))));
    EXPECT_EQ(similar[0], 1);
    for (size_t i = 0; i < distances.size(); ++i) {
      ASSERT_NEAR(similar[i] * (1 + distances[i]), 1, test::kFloat32MatrixTolerance);
    }
  }
}

TEST_P(MatrixTest, Haversine) {
  for (const auto& [name, draw] : Places()) {
    SCOPED_TRACE(name);
    ExpectWithinContract(DrawProblem(random(), {{MetricKind::kHaversine}}, draw, DrawShape(2)));
  }
}

TEST_P(MatrixTest, PeriodicBoxes) {
  for (const Metric& metric : Norms()) {
    for (const int dim : {1, 3, 20}) {
      ExpectWithinContract(
          DrawProblem(random(), {metric, DrawBox(random(), dim)}, test::Gaussian, DrawShape(dim)));
    }
  }
}

TEST_P(MatrixTest, SizesAroundATile) {
  for (const int64_t size : {1, 15, 16, 17, 63, 64, 65, 127, 128, 129, 257}) {
    ExpectWithinContract(DrawProblem(random(), {}, test::Gaussian, {size, 130, 5}));
    ExpectWithinContract(DrawProblem(random(), {}, test::Gaussian, {130, size, 5, kFloat64}));
    ExpectWithinContract(
        DrawProblem(random(), {}, test::Gaussian, DrawShape(static_cast<int>(size))));
  }
}

TEST_P(MatrixTest, Float64QueriesAgainstFloat32Points) {
  for (const Metric& metric : VectorMetrics()) {
    Problem problem = DrawProblem(random(), {metric}, test::Offset, {40, 1, 9});
    problem.queries = test::Generate(test::Offset, kFloat64, 5, 9, random().Bits());
    ExpectWithinContract(problem);
  }
}

// A plain float32 sum is 7.8e-6 out in 768 dimensions, and 4% in the most.
TEST_P(MatrixTest, LongSumsDoNotDrift) {
  for (const Metric& metric : AllButHaversine()) {
    if (metric.kind == MetricKind::kMahalanobis) continue;
    ExpectWithinContract(DrawProblem(random(), {metric}, test::Uniform, {4, 2, 4097}));
  }
  ExpectWithinContract(DrawProblem(random(), {}, test::Uniform, {1, 1, kMaxDimension}));
}

TEST_P(MatrixTest, HugeAndTinyValues) {
  for (const MetricKind kind : {MetricKind::kEuclidean, MetricKind::kMinkowski, MetricKind::kCosine,
                                MetricKind::kCorrelation}) {
    for (const int exponent : {-600, -80, 70, 600}) {
      ExpectWithinContract(
          DrawProblem(random(), {{kind, 3}}, test::Affine(test::Gaussian, std::exp2(exponent)),
                      {20, 5, 20, std::abs(exponent) < 100 ? kFloat32 : kFloat64}));
    }
  }
}

TEST_P(MatrixTest, EqualRowsAreAtExactlyZero) {
  constexpr int64_t kRows = 140;
  std::vector<Metric> metrics = VectorMetrics();
  metrics.back() = {MetricKind::kHaversine};  // In place of dot.
  for (const Metric& metric : metrics) {
    const bool on_globe = metric.kind == MetricKind::kHaversine;
    const Problem problem = DrawProblem(random(), {metric}, on_globe ? test::Globe : test::Offset,
                                        {kRows, 1, on_globe ? 2 : 37});
    const LoadedSet set(Direct(), {metric}, problem.points);
    const std::vector<float> matrix = MatrixOf<float>(metric, problem.points.view(), set.AllRows());
    for (int64_t entry = 0; entry < kRows * kRows; ++entry) {
      ASSERT_EQ(matrix[entry] == 0, entry / kRows == entry % kRows) << Describe(problem);
    }
  }
}

TEST_P(MatrixTest, AnEntryDoesNotDependOnTheSliceItIsIn) {
  constexpr int64_t kRows = 150;
  for (const Metric& drawn : AllButHaversine()) {
    for (const DataType type : {kFloat32, kFloat64}) {
      const Problem problem = DrawProblem(random(), {drawn}, test::Clustered, {kRows, 1, 19, type});
      const Metric& metric = problem.space.metric;
      const LoadedSet set(Direct(), {metric}, problem.points);
      const std::vector<double> whole = MatrixOf<double>(metric, set.AllRows(), set.AllRows());
      for (const int64_t size : {1, 7, 129}) {
        const int64_t top = random().Below(kRows - size);
        const int64_t left = random().Below(kRows - size);
        std::vector<double> expected;
        for (int64_t row = top; row < top + size; ++row) {
          std::copy_n(&whole[row * kRows + left], size, std::back_inserter(expected));
        }
        EXPECT_EQ(
            MatrixOf<double>(metric, problem.points.view().Slice(top, size), set.Rows(left, size)),
            expected)
            << Describe(problem);
      }
    }
  }
}

TEST_P(MatrixTest, AnEntryTooLargeForItsTypeIsOutOfRange) {
  const auto out_of_range = StatusIs(absl::StatusCode::kOutOfRange, _);
  std::vector<float> narrow;
  std::vector<double> wide;

  const LoadedSet floats(Direct(), {}, PointSet(kFloat32, {{0}, {-0x1p127}, {0x1p127}}));
  EXPECT_THAT(Fill({}, floats.AllRows(), floats.AllRows(), narrow), out_of_range);
  EXPECT_THAT(Fill({MetricKind::kDot}, floats.Rows(2, 1), floats.Rows(2, 1), narrow), out_of_range);
  EXPECT_THAT(MatrixOf<double>({}, floats.Rows(1, 1), floats.AllRows()),
              ::testing::ElementsAre(0x1p127, 0, 0x1p128));

  const LoadedSet doubles(Direct(), {}, PointSet(kFloat64, {{0}, {0x1p600}}));
  EXPECT_THAT(Fill({MetricKind::kSquaredEuclidean}, doubles.AllRows(), doubles.AllRows(), wide),
              out_of_range);
}

}  // namespace
}  // namespace vernier::kernels
