// Loading, reading, and sharing an engine.

#include <algorithm>
#include <array>
#include <future>
#include <optional>
#include <string>
#include <vector>

#include "tests/kernels/problems.h"

namespace vernier::kernels {
namespace {

class EngineTest : public KernelTest {
 protected:
  static std::shared_ptr<const Segment> Load(PointsView points, const SegmentOptions& options) {
    return OrThrow(engine().Load({&points, 1}, options));
  }
};
VERNIER_INSTANTIATE_BACKENDS(EngineTest);

TEST_P(EngineTest, ReadReturnsTheBitsOfEveryChunk) {
  for (const DataType type : {kFloat32, kFloat64}) {
    for (const Route& route : Routes()) {
      PointSet points = test::Generate(test::HeavyTails, type, 1000, 3, random().Bits());
      points.Set(0, 0, -0.0);
      points.Set(999, 2, 0x1p-149);
      const PointsView all = points;
      const std::array chunks = {all.Slice(0, 1), all.Slice(1, 700), all.Slice(701, 299)};
      const auto segment = OrThrow(route.engine->Load(
          chunks, {.metrics = {Metric{}}, .box = {1, 1, 0}, .path = route.path}));

      const std::vector<int64_t> rows = {999, 0, 700, 701, 1, 0};
      const int64_t row_bytes = all.Slice(0, 1).bytes();
      std::vector<std::byte> expected;
      for (const int64_t row : rows) {
        std::ranges::copy(points.bytes().subspan(row * row_bytes, row_bytes),
                          std::back_inserter(expected));
      }
      std::vector<std::byte> read(expected.size());
      OrThrow(route.engine->Read(*segment, rows, read));
      EXPECT_EQ(read, expected) << route.name;
    }
  }
}

TEST_P(EngineTest, OnlyLiveRowsLeaveAMetricUndefined) {
  const PointSet points(kFloat32, {{1, 2}, {0, 0}, {-3, 4}, {0, 0}});
  const std::array chunks = {points.view().Slice(0, 2), points.view().Slice(2, 2)};
  const SegmentOptions options = {.first_id = 100, .metrics = {Metric{}}};
  std::vector<LiveSegment> set = {{OrThrow(engine().Load(chunks, options))}};
  const auto undefined = [&](MetricKind kind) {
    const std::optional<Undefined> found = FindUndefined(set, {kind});
    return found ? std::to_string(found->id) + " " + std::string(found->reason) : "";
  };
  const auto keep = [&](uint32_t rows) {
    set[0].live = OrThrow(
        engine().LoadBitmap(*set[0].segment, RowMask(set[0].segment->rows(), std::vector{rows})));
  };
  EXPECT_EQ(undefined(MetricKind::kEuclidean), "");
  EXPECT_EQ(undefined(MetricKind::kCosine), "101 is all zeros");
  keep(0b1101);
  EXPECT_EQ(undefined(MetricKind::kCosine), "103 is all zeros");
  set = {{OrThrow(engine().Compact(set, options))}};
  EXPECT_EQ(undefined(MetricKind::kCorrelation), "103 is constant");
  keep(0b011);
  EXPECT_EQ(undefined(MetricKind::kCosine), "");
  EXPECT_EQ(undefined(MetricKind::kJensenShannon), "102 has a value below zero");
}

TEST_P(EngineTest, ALoadTakesItsCallersWordForTheDefects) {
  const PointSet points(kFloat32, {{1, 2}, {3, 4}});
  Defects others;
  others.Add(PointSet(kFloat32, {{1, 2}, {0, 0}}));
  const LiveSegment part = {Load(points, {.defects = others.rows()})};
  EXPECT_EQ(FindUndefined({&part, 1}, {MetricKind::kCosine}).value_or(Undefined{}).id, 1);
}

// Were a forced path to give way to direct tiles, the other tests would pass without testing it.
TEST_P(EngineTest, ForcedPathsBuildTheirIndexes) {
  const auto is_indexed = [&](Path path, const Space& space, int dim) {
    const LoadedSet set({"", &engine(), path}, space,
                        test::Generate(test::Gaussian, kFloat32, 300, dim, 1));
    const Segment& scored =
        space.metric.kind == MetricKind::kSpearman ? *set.segment().ranked() : set.segment();
    return scored.IndexFor(FormulaOf(space.metric, scored.half_box())) != nullptr;
  };
  for (const Metric& metric : Norms()) {
    EXPECT_TRUE(is_indexed(Path::kTree, {metric}, 1));
    EXPECT_TRUE(is_indexed(Path::kTree, {metric, {1, 1, 1}}, 3));
    EXPECT_FALSE(is_indexed(Path::kDirect, {metric}, 3));
  }
  EXPECT_TRUE(is_indexed(Path::kTree, {{MetricKind::kHaversine}}, 2));
  for (const MetricKind kind :
       {MetricKind::kEuclidean, MetricKind::kSquaredEuclidean, MetricKind::kCosine,
        MetricKind::kCorrelation, MetricKind::kSpearman, MetricKind::kDot}) {
    EXPECT_TRUE(is_indexed(Path::kScan, {{kind}}, 3));
    EXPECT_TRUE(is_indexed(Path::kScan, {{kind}}, 300));
  }
  EXPECT_TRUE(is_indexed(Path::kTree, {{MetricKind::kSpearman}}, 3));
  for (const MetricKind kind : {MetricKind::kStandardizedEuclidean, MetricKind::kMahalanobis}) {
    EXPECT_TRUE(is_indexed(Path::kScan, {{kind, 2, DrawWhitening(random(), kind, 40)}}, 40));
  }
}

TEST_P(EngineTest, AnyMetricMayBeAskedWhicheverWereIndexed) {
  constexpr Reach kReach = {.limit = 7};
  for (const int dim : {3, 24}) {
    Problem problem = DrawProblem(random(), {}, test::Uniform, {500, 5, dim});
    std::vector<Metric> metrics = AllButHaversine();
    metrics.push_back({MetricKind::kMahalanobis});  // One whitening must not serve another.
    for (Metric& metric : metrics) {
      if (IsWhitened(metric.kind)) metric.whitening = DrawWhitening(random(), metric.kind, dim);
    }
    std::vector<LiveSegment> segments;
    for (const Path path : {Path::kTree, Path::kScan}) {
      for (const Metric& metric : metrics) {
        segments.push_back({Load(problem.points, {.metrics = {metric}, .path = path})});
      }
      segments.push_back({Load(problem.points, {.metrics = metrics, .path = path})});
    }
    const QueryRows queries = problem.queries.view();
    for (const Metric& metric : metrics) {
      problem.space = {metric};
      const Answer expected = Ranking(engine(), problem).Expect(Goal::kList, kReach);
      for (const LiveSegment& segment : segments) {
        const LoadedSet set(engine(), metric, {segment});
        EXPECT_TRUE(Same(set.Search(queries, Goal::kList, kReach), expected))
            << Describe(problem) << ", segment " << &segment - segments.data();
      }
    }
  }
}

TEST_P(EngineTest, AFloat32TreeHoldsAtMost40BytesAPoint) {
  constexpr int64_t kRows = 100'000;
  const PointSet points = test::Generate(test::Uniform, kFloat32, kRows, 3, random().Bits());
  const int64_t bytes = Load(points, {.metrics = {Metric{}}, .path = Path::kTree})->bytes();
  EXPECT_GT(bytes, points.view().bytes());
  EXPECT_LE(bytes, 40 * kRows);
}

TEST_P(EngineTest, ThreadsLoadSearchAndDropAtOnce) {
  std::vector<std::future<void>> threads;
  for (const Route& route : Routes()) {
    threads.push_back(std::async(std::launch::async, [route, seed = random().Bits()] {
      Random random(seed);
      for (int round = 0; round < 10; ++round) {
        const Problem problem = DrawProblem(random, {}, test::Gaussian, {2000, 4, 4});
        const LoadedSet set(route, {}, problem.points, {.cuts = {700}});
        EXPECT_TRUE(Same(set.Search(problem.queries.view(), Goal::kList, {.limit = 9}),
                         Ranking(*route.engine, problem).Expect(Goal::kList, {.limit = 9})))
            << route.name;
      }
    }));
  }
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace
}  // namespace vernier::kernels
