// Sums, totals and farthest points.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "oneapi/tbb/parallel_for.h"
#include "tests/kernels/problems.h"

namespace vernier::kernels {
namespace {

using ::testing::_;
using ::testing::ElementsAre;

using Ids = std::vector<int64_t>;

const Metric kEuclidean = {MetricKind::kEuclidean};
const Metric kSquared = {MetricKind::kSquaredEuclidean};

class ReduceTest : public KernelTest {
 protected:
  static absl::StatusOr<ReduceResult> Try(const LoadedSet& set, const Metric& metric,
                                          Reduction reduction, const QueryRows& queries,
                                          std::span<const int64_t> excluded = {}) {
    return engine().Reduce({set.segments(), metric, reduction, queries, excluded});
  }

  static ReduceResult Reduce(const LoadedSet& set, const Metric& metric, Reduction reduction,
                             const QueryRows& queries, std::span<const int64_t> excluded = {}) {
    return OrThrow(Try(set, metric, reduction, queries, excluded));
  }

  static test::Truth TrueSum(const Problem& problem, const Layout& layout, int64_t query,
                             int64_t excluded) {
    const bool narrow = problem.points.type() == kFloat32 && problem.queries.type() == kFloat32;
    test::Truth sum{0, 0};
    for (int64_t row = 0; row < problem.points.rows(); ++row) {
      if (!layout.IsLive(row) || layout.first_id + row == excluded) continue;
      const test::Truth truth =
          test::TrueDistance(problem.space, problem.queries, query, problem.points, row,
                             narrow ? test::kFloat32MatrixTolerance : test::kScoreTolerance);
      sum = {sum.value + truth.value, sum.tolerance + truth.tolerance};
    }
    return sum;
  }

  // Sums are held to the oracle, and farthest points to the end of a search's list.
  static void ExpectWithinContract(const Problem& problem, const Layout& layout = {},
                                   const Ids& excluded = {}) {
    SCOPED_TRACE(Describe(problem));
    const LoadedSet set(Direct(), problem.space, problem.points, layout);
    const auto reduce = [&](Reduction reduction) {
      return Reduce(set, problem.space.metric, reduction, problem.queries.view(), excluded);
    };
    const std::vector<double> sums = reduce(Reduction::kSums).sums;
    const List farthest = reduce(Reduction::kFarthest).farthest;
    test::Truth total{0, 0};
    for (int64_t query = 0; query < problem.queries.rows(); ++query) {
      const int64_t id = excluded.empty() ? kNoId : excluded[query];
      const test::Truth truth = TrueSum(problem, layout, query, id);
      ASSERT_NEAR(sums.at(query), truth.value, truth.tolerance) << "query " << query;
      total = {total.value + truth.value, total.tolerance + truth.tolerance};

      const List all = set.Find(problem.queries.view().Slice(query, 1), {.excluded_id = id});
      const auto last = std::ranges::max_element(all, {}, &Neighbor::distance);
      ASSERT_EQ(farthest.at(query), all.empty() ? kNoFarthest : *last) << "query " << query;
    }
    EXPECT_NEAR(reduce(Reduction::kTotal).total, total.value, total.tolerance);
  }

  Layout DrawLayout(int64_t rows) {
    Layout layout{.first_id = random().Pick({0, -50, 1000}), .reversed = random().OneIn(2)};
    if (random().OneIn(2)) layout.cuts = {random().Below(rows)};
    if (random().OneIn(2)) {
      for (int64_t row = 0; row < rows; ++row) layout.live.push_back(!random().OneIn(4));
    }
    return layout;
  }

  // With segments, dead rows and excluded ids. Row 3 is the outlier, where there is one.
  void ExpectOnAnyLayout(const Problem& problem) {
    const Layout layout = DrawLayout(problem.points.rows());
    Ids excluded(random().OneIn(3) ? 0 : problem.queries.rows());
    for (int64_t& id : excluded) {
      const int64_t any = layout.first_id + random().Below(problem.points.rows() + 2) - 1;
      id = random().Pick({kNoId, layout.first_id + 3, any});
    }
    ExpectWithinContract(problem, layout, excluded);
  }

  Shape DrawShape(int dim) {
    return {1 + random().Below(150), 1 + random().Below(6), dim,
            random().Pick({kFloat32, kFloat64})};
  }

  // For Euclidean totals of float32 clouds, which are too large for the oracle's pace.
  static void ExpectTotal(const PointSet& points, const PointSet& queries,
                          const Layout& layout = {}, const Ids& excluded = {}) {
    std::vector<double> sums(queries.rows());
    tbb::parallel_for(int64_t{0}, queries.rows(), [&](int64_t query) {
      const int64_t id = excluded.empty() ? kNoId : excluded[query];
      double sum = 0;
      for (int64_t row = 0; row < points.rows(); ++row) {
        double square = 0;
        for (int axis = 0; axis < points.dim(); ++axis) {
          const double gap = queries.At(query, axis) - points.At(row, axis);
          square += gap * gap;
        }
        if (layout.IsLive(row) && layout.first_id + row != id) sum += std::sqrt(square);
      }
      sums[query] = sum;
    });
    const double truth = std::reduce(sums.begin(), sums.end());
    const LoadedSet set(Direct(), {}, points, layout);
    const auto begin = [&](Reduction reduction) {
      return Reduce(set, kEuclidean, reduction, queries.view(), excluded);
    };
    const LongSum whole = begin(Reduction::kTotal).total;
    EXPECT_NEAR(whole, truth, test::kFloat32MatrixTolerance * truth);

    const ReduceResult sliced = begin(Reduction::kSlicedTotal);
    ASSERT_EQ(sliced.pending.size(), 1) << "every pair was measured";
    std::optional<double> total;
    while (!total) total = OrThrow(engine().Resume(*sliced.pending.front()));
    EXPECT_EQ(*total, whole);
  }

  // Just enough points for the far field.
  PointSet Cloud(const test::Distribution& draw, int dim = 3, int64_t least = 4100) {
    return test::Generate(draw, kFloat32, least + random().Below(300), dim, random().Bits());
  }
};
VERNIER_INSTANTIATE_BACKENDS(ReduceTest);

TEST_P(ReduceTest, EveryMetricOnEveryDistribution) {
  for (const Metric& metric : AllButHaversine()) {
    for (const auto& [name, draw] : test::kDistributions) {
      SCOPED_TRACE(name);
      ExpectOnAnyLayout(
          DrawProblem(random(), {metric}, draw, DrawShape(random().Pick({2, 3, 17, 40}))));
    }
  }
}

TEST_P(ReduceTest, HaversineAndPeriodicBoxes) {
  for (const auto& [name, draw] : Places()) {
    SCOPED_TRACE(name);
    ExpectOnAnyLayout(DrawProblem(random(), {{MetricKind::kHaversine}}, draw, DrawShape(2)));
  }
  for (const Metric& metric : Norms()) {
    ExpectOnAnyLayout(
        DrawProblem(random(), {metric, DrawBox(random(), 3)}, test::Gaussian, DrawShape(3)));
  }
}

TEST_P(ReduceTest, Float32SumsAroundAChunkAndAGroup) {
  for (const int dim : {1, 2, 3, 4, 5}) {
    for (const int64_t rows : {1, 513, 4096, 8193}) {
      const Shape shape{rows, random().Pick({1, 3, 4, 16, 17, 33, 70}), dim};
      ExpectOnAnyLayout(DrawProblem(random(), {}, random().Pick(test::kDistributions).draw, shape));
    }
  }
}

TEST_P(ReduceTest, AnyRange) {
  for (const Metric& metric : {kEuclidean, kSquared, Metric{MetricKind::kCosine}}) {
    for (const double scale : {1e-42, 1e-25, 1e-19, 1e-12, 1e19, 1e37}) {
      const test::Distribution draw = test::Affine(test::Gaussian, scale);
      ExpectOnAnyLayout(DrawProblem(random(), {metric}, draw, {600, 5, 3}));
    }
    for (const double scale : {1e-150, 1e150}) {
      const test::Distribution draw = test::Affine(test::Gaussian, scale);
      ExpectOnAnyLayout(DrawProblem(random(), {metric}, draw, {600, 5, 3, kFloat64}));
    }
  }
}

TEST_P(ReduceTest, EqualRowsSumToZero) {
  for (const double value : {0.1, 1e6 + 0.1, 1.7e308}) {
    const auto points = PointSet::Tabulate(kFloat64, 1000, 3, [&](int64_t, int) { return value; });
    const LoadedSet set(Direct(), {}, points);
    for (const Metric& metric : {kEuclidean, kSquared, Metric{MetricKind::kCosine}}) {
      EXPECT_THAT(Reduce(set, metric, Reduction::kSums, set.Rows(0, 2)).sums, ElementsAre(0, 0));
    }
  }
}

TEST_P(ReduceTest, SquaresOfRowsAnUlpApart) {
  const test::Distribution draw = test::Affine(test::Lattice, 0x1p-33, 1e6 + 0.1);
  ExpectOnAnyLayout(DrawProblem(random(), {kSquared}, draw, {3000, 8, 2, kFloat64}));
}

TEST_P(ReduceTest, ExcludesAPointThatOutweighsTheRest) {
  for (const Metric& metric : {kEuclidean, kSquared}) {
    ExpectWithinContract({{metric},
                          PointSet(kFloat32, {{0}, {1}, {1e30}}),
                          PointSet(kFloat32, {{0.5}, {1e30}, {3}})},
                         {}, {2, 0, 2});
    ExpectWithinContract(
        {{metric}, PointSet(kFloat64, {{0}, {1e300}}), PointSet(kFloat64, {{1e-9}, {1e300}})}, {},
        {1, 0});
  }
}

TEST_P(ReduceTest, ASumDoesNotDependOnItsBatch) {
  const auto expect_alike = [&](const Metric& metric, const Shape& shape) {
    const Problem problem = DrawProblem(random(), {metric}, test::HeavyTails, shape);
    SCOPED_TRACE(Describe(problem));
    const LoadedSet set(Direct(), problem.space, problem.points);
    const auto sums_of = [&](PointsView queries) {
      return Reduce(set, problem.space.metric, Reduction::kSums, queries).sums;
    };
    const std::vector<double> sums = sums_of(problem.queries.view());
    for (int64_t query = 0; query < problem.queries.rows(); query += 3) {
      EXPECT_THAT(sums_of(problem.queries.view().Slice(query, 1)), ElementsAre(sums[query]));
    }
  };
  expect_alike(kEuclidean, {9000, 70, 3});
  for (const Metric& metric : AllButHaversine()) {
    expect_alike(metric,
                 {200, 10, random().Pick({3, 21, 40}), random().Pick({kFloat32, kFloat64})});
  }
}

TEST_P(ReduceTest, EveryMetricOverSeveralTiles) {
  for (const Metric& metric : AllButHaversine()) {
    const Shape shape{130, 67, random().Pick({5, 18, 36}), random().Pick({kFloat32, kFloat64})};
    ExpectOnAnyLayout(
        DrawProblem(random(), {metric}, random().Pick(test::kDistributions).draw, shape));
  }
}

// Most rows of the chunk are in a heap with the queries, but its first and its last are far away.
TEST_P(ReduceTest, Float32SumsOfAHeapBetweenOutliers) {
  const auto heap = [&](int64_t rows, double outlier) {
    return PointSet::Tabulate(kFloat32, rows, 3, [&](int64_t row, int) {
      return row % (rows - 1) == 0 ? outlier : 1e-3 * random().Uniform();
    });
  };
  Layout layout{.live = std::vector(1000, true)};
  layout.live.front() = layout.live.back() = false;
  ExpectWithinContract({{}, heap(1000, 1e4), heap(5, 0)}, layout);
}

// These sizes pass the CPU's scratch memory, so the work is cut into slabs and passes.
TEST_P(ReduceTest, MoreThanOnePassHolds) {
  const Metric cosine = {MetricKind::kCosine};
  Layout layout;
  for (int64_t row = 0; row < 4200; ++row) layout.live.push_back(row % 3 != 0);
  ExpectWithinContract(DrawProblem(random(), {cosine}, test::Gaussian, {4200, 1, 1024, kFloat64}),
                       layout, {4199});

  for (const auto& [metric, dim] : {std::pair(kEuclidean, 2), {kEuclidean, 16}, {cosine, 16}}) {
    const Problem problem = DrawProblem(random(), {metric}, test::Gaussian, {3, 270'000, dim});
    const LoadedSet set(Direct(), problem.space, problem.points);
    Ids excluded(problem.queries.rows());
    for (int64_t& id : excluded) id = random().Below(4);
    const std::vector<double> sums =
        Reduce(set, metric, Reduction::kSums, problem.queries.view(), excluded).sums;
    for (int64_t query = 0; query < problem.queries.rows(); query += 997) {
      const test::Truth truth = TrueSum(problem, {}, query, excluded[query]);
      ASSERT_NEAR(sums[query], truth.value, truth.tolerance) << "query " << query;
    }
  }
}

TEST_P(ReduceTest, NothingToReduce) {
  const PointSet points(kFloat32, {{1, 2}, {3, 4}});
  const LoadedSet none(engine(), kEuclidean, {});
  const LoadedSet dead(Direct(), {}, points, {.live = {false, false}});
  for (const LoadedSet* set : {&none, &dead}) {
    for (const Metric& metric : {kEuclidean, kSquared}) {
      EXPECT_THAT(Reduce(*set, metric, Reduction::kSums, points.view()).sums, ElementsAre(0, 0));
      EXPECT_EQ(Reduce(*set, metric, Reduction::kTotal, points.view()).total, 0);
      EXPECT_THAT(Reduce(*set, metric, Reduction::kFarthest, points.view()).farthest,
                  ElementsAre(kNoFarthest, kNoFarthest));
    }
  }
}

TEST_P(ReduceTest, SumsMayPassTheRangeOfFloat64) {
  for (const int dim : {1, 8}) {
    const auto rows = [&](const std::vector<double>& firsts) {
      return PointSet::Tabulate(kFloat64, std::ssize(firsts), dim,
                                [&](int64_t row, int axis) { return axis == 0 ? firsts[row] : 0; });
    };
    const LoadedSet set(Direct(), {}, rows({0, 1e308, 1e308}));
    const ReduceResult each = Reduce(set, kEuclidean, Reduction::kSums, set.AllRows());
    EXPECT_THAT(each.sums, ElementsAre(kInfinity, 1e308, 1e308));
    EXPECT_EQ(each.SumOf(0) / 2, 1e308);
    EXPECT_EQ(Reduce(set, kEuclidean, Reduction::kTotal, set.AllRows()).total / 4, 1e308);

    const LoadedSet roots(Direct(), {}, rows({0, 1e154, 1e154, 1e154, 1e154}));
    const ReduceResult squares =
        Reduce(roots, kSquared, Reduction::kSums, roots.Rows(0, 2), Ids{1, 0});
    EXPECT_NEAR(squares.SumOf(0) / 3, 1e308, 1e308 * test::kScoreTolerance);
    EXPECT_EQ(squares.SumOf(1), 0);

    const LoadedSet signs(Direct(), {}, rows({1e308, -1e308, 1e308, 3, 1e308, -1e308, -1e308}),
                          {.cuts = {5}});
    EXPECT_THAT(Reduce(signs, {MetricKind::kDot}, Reduction::kSums, rows({1, 1e-300}).view()).sums,
                ElementsAre(-3, ::testing::DoubleNear(0, 1e-3)));
  }
}

TEST_P(ReduceTest, ADistanceTooLargeIsOutOfRange) {
  const LoadedSet set(Direct(), {}, PointSet(kFloat64, {{-1e308}, {1e308}, {1e308}}));
  const auto out_of_range = StatusIs(absl::StatusCode::kOutOfRange, _);
  for (const Reduction reduction : {Reduction::kSums, Reduction::kTotal, Reduction::kFarthest}) {
    EXPECT_THAT(Try(set, kEuclidean, reduction, set.AllRows(), Ids{0, 1, 2}).status(),
                out_of_range);
  }
}

TEST_P(ReduceTest, LongSums) {
  const auto line = [](DataType type, int64_t rows) {
    return LoadedSet(Direct(), {},
                     PointSet::Tabulate(type, rows, 1, [](int64_t row, int) { return row; }));
  };
  const LoadedSet narrow = line(kFloat32, 100'000);
  EXPECT_NEAR(Reduce(narrow, kEuclidean, Reduction::kTotal, narrow.AllRows()).total,
              333'333'333'300'000.0, 333'333'333'300'000.0 * test::kFloat32MatrixTolerance);
  const LoadedSet wide = line(kFloat64, 1'000'000);
  EXPECT_THAT(Reduce(wide, kEuclidean, Reduction::kSums, wide.Rows(0, 1)).sums,
              ElementsAre(499'999'500'000.0));
  constexpr double kSquares = 1e12 * (1e12 - 1) / 6;
  EXPECT_NEAR(Reduce(wide, kSquared, Reduction::kTotal, wide.AllRows()).total, kSquares,
              kSquares * test::kScoreTolerance);
}

TEST_P(ReduceTest, SaysWhichRequestsTakeLinearTime) {
  const LoadedSet set(Direct(), {}, PointSet(kFloat32, {{1, 2, 3}}));
  const auto linear = [&](const Metric& metric, Reduction reduction) {
    return TakesLinearTime({set.segments(), metric, reduction, set.AllRows()});
  };
  EXPECT_TRUE(linear(kEuclidean, Reduction::kTotal));
  EXPECT_TRUE(linear({MetricKind::kCosine}, Reduction::kSums));
  EXPECT_FALSE(linear(kEuclidean, Reduction::kSums));
  EXPECT_FALSE(linear(kSquared, Reduction::kFarthest));
}

TEST_P(ReduceTest, FarFieldOnEveryDistribution) {
  for (const auto& [name, draw] : test::kDistributions) {
    SCOPED_TRACE(name);
    const int dim = random().Pick({1, 2, 3, 3});
    ExpectTotal(Cloud(draw, dim), Cloud(draw, dim));
  }
}

TEST_P(ReduceTest, FarFieldBetweenTwoBlobs) {
  for (const double apart : {0.5, 2.0, 1e3, 1e30}) {
    SCOPED_TRACE(apart);
    ExpectTotal(Cloud(test::Uniform), Cloud(test::Affine(test::Uniform, 1, apart)));
  }
}

TEST_P(ReduceTest, FarFieldOnAwkwardShapes) {
  const test::Distribution line = [](Random& random, int64_t, std::span<double> row) {
    std::ranges::fill(row, random.Uniform());
  };
  const test::Distribution crowding = [](Random& random, int64_t, std::span<double> row) {
    std::ranges::fill(row, std::exp2(random.Uniform(-120, 0)));
  };
  for (const test::Distribution& draw :
       {line, crowding, test::Affine(test::Uniform, 0, 0.1), test::Affine(test::Uniform, 1, 1e6),
        test::Affine(test::Uniform, 1e-41), test::Affine(test::Uniform, 3e38)}) {
    ExpectTotal(Cloud(draw), Cloud(draw));
  }
}

TEST_P(ReduceTest, FarFieldLeavesOutPointsThatOutweighTheRest) {
  const PointSet points = Cloud([](Random& random, int64_t index, std::span<double> row) {
    for (double& value : row) value = index < 2 ? 1e20 : index == 2 ? -1e10 : random.Uniform();
  });
  const PointSet queries = Cloud(test::Uniform);
  Layout layout{.live = std::vector(points.rows(), true)};
  for (const int64_t heaviest : {0, 1, 2}) {  // The first has a copy.
    ExpectTotal(points, queries, layout, Ids(queries.rows(), heaviest));
    layout.live[heaviest] = false;
  }
}

TEST_P(ReduceTest, FarFieldOverSegmentsDeadRowsAndExclusions) {
  for (const test::Distribution draw : {test::Clustered, test::Outlier}) {
    const PointSet points = Cloud(draw, 2, 6000);
    Layout layout{.first_id = 7, .cuts = {100, 3000}};
    for (int64_t row = 0; row < points.rows(); ++row) layout.live.push_back(row % 5 != 0);
    Ids excluded(points.rows());
    std::iota(excluded.begin(), excluded.end(), 0);
    ExpectTotal(points, points, layout, excluded);

    const PointSet queries = Cloud(test::Uniform, 2);
    ExpectTotal(points, queries, layout, Ids(queries.rows(), layout.first_id + 3));
  }
}

}  // namespace
}  // namespace vernier::kernels
