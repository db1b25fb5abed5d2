// Sets as writes leave them: many segments, ids with gaps, dead rows. trial.h draws such sets for
// every metric; these are the cases that it is too small or too tame to reach.

#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "kernels/loose/plan.h"
#include "tests/kernels/problems.h"

namespace vernier::kernels {
namespace {

using ::testing::ElementsAre;

class LiveSetTest : public KernelTest {
 protected:
  static Route Auto() { return {"auto", &engine(), Path::kAuto}; }

  // The ids of the three segments interleave, and a third of the rows are dead.
  Layout Interleaved(int64_t rows) {
    Layout layout{.cuts = {rows / 2, rows - 7}};
    for (int64_t row = 0; row < rows; ++row) {
      const int segment = (row >= layout.cuts[0] ? 1 : 0) + (row >= layout.cuts[1] ? 1 : 0);
      // The middle one is dense.
      const std::array ids = {6 * row - rows, 10 * rows + row, 18 * (row - rows) + 3 - rows % 6};
      layout.ids.push_back(ids.at(segment));
      layout.live.push_back(!random().OneIn(3));
    }
    return layout;
  }
};
VERNIER_INSTANTIATE_BACKENDS(LiveSetTest);

TEST(RowMaskTest, CombinesAsSetsDo) {
  const auto rows_of = [](const RowMask& mask) {
    std::vector<int64_t> rows;
    mask.ForEach([&](int64_t row) { rows.push_back(row); });
    EXPECT_EQ(mask.Count(), std::ssize(rows));
    return rows;
  };
  const RowMask some(34, std::vector<uint32_t>{0x80000001, UINT32_MAX, 7});
  EXPECT_THAT(rows_of(some), ElementsAre(0, 31, 32, 33));
  RowMask mask(34, true);
  mask -= some;
  EXPECT_EQ(rows_of(mask).size(), 30);
  mask.Set(33);
  mask &= some;
  EXPECT_THAT(rows_of(mask), ElementsAre(33));
  mask |= some;
  EXPECT_EQ(mask, some);
}

TEST_P(LiveSetTest, IdsMayBeAnyButOne) {
  const PointSet points(kFloat32, {{1}, {1}, {1}, {1}});
  const PointsView query = points.view().Slice(0, 1);
  for (const Route& route : Routes()) {
    const LoadedSet set(route, {}, points,
                        {.ids = {kNoId + 1, 5, INT64_MAX - 1, INT64_MAX}, .cuts = {2}});
    EXPECT_EQ(set.Find(query, {.excluded_id = 5}),
              (List{{0, kNoId + 1}, {0, INT64_MAX - 1}, {0, INT64_MAX}}));
    EXPECT_EQ(set.Find(query, {.excluded_id = INT64_MAX, .after = {0, 4}}),
              (List{{0, 5}, {0, INT64_MAX - 1}}));
    EXPECT_EQ(set.Count(query, {.excluded_id = -2}), 4);
  }
}

TEST_P(LiveSetTest, CompactionKeepsTheLiveRowsInTheOrderOfTheirIds) {
  for (const int dim : {3, 40}) {
    const Problem problem = DrawProblem(random(), {}, test::Lattice, {600, 6, dim, kFloat64});
    const Layout layout = Interleaved(600);
    const LoadedSet set(Auto(), {}, problem.points, layout);
    const auto compact = OrThrow(engine().Compact(set.segments(), {.metrics = {Metric{}}}));
    ASSERT_EQ(compact->rows(), std::ranges::count(layout.live, true));
    EXPECT_TRUE(std::ranges::is_sorted(compact->ids().listed()));

    std::vector<double> values(dim);
    for (int64_t row = 0; row < 600; ++row) {
      const std::optional<int64_t> place = compact->ids().RowOf(layout.IdOf(row));
      ASSERT_EQ(place.has_value(), layout.IsLive(row));
      if (!place) continue;
      OrThrow(engine().Read(*compact, {&*place, 1}, std::as_writable_bytes(std::span(values))));
      ASSERT_TRUE(
          std::ranges::equal(values, std::span(problem.points.view().Row<double>(row), dim)));
    }
    const Reach reach = {.limit = 20};
    EXPECT_TRUE(Same(
        LoadedSet(engine(), {}, {{compact}}).Search(problem.queries.view(), Goal::kList, reach),
        Ranking(engine(), problem).Expect(Goal::kList, {&reach, 1}, layout)));
  }
}

TEST_P(LiveSetTest, AMatrixOfGatheredRowsHasOnlyTheLiveOnes) {
  const PointSet points(kFloat32, {{30}, {10}, {99}, {20}, {40}});
  const LoadedSet set(
      Auto(), {}, points,
      {.ids = {3, 7, 4, 5, 9}, .cuts = {2}, .live = {true, true, false, true, true}});
  const LiveRows live = ListLive(set.segments());
  EXPECT_THAT(live.ids, ElementsAre(3, 5, 7, 9));
  const auto columns = OrThrow(engine().Gather(live.runs, {}));
  const PointSet origin(kFloat32, {{0}});
  std::array<float, 4> row{};
  OrThrow(engine().Matrix({.rows = origin.view(), .columns = {columns.get(), 0, 4}},
                          std::as_writable_bytes(std::span(row))));
  EXPECT_THAT(row, ElementsAre(30, 20, 10, 40));
}

// Over the live points whose ids count.
test::Truth TrueSum(const Problem& problem, const Layout& layout, int64_t query,
                    const std::function<bool(int64_t)>& counts) {
  test::Truth sum{0, 0};
  for (int64_t row = 0; row < problem.points.rows(); ++row) {
    if (!layout.IsLive(row) || !counts(layout.IdOf(row))) continue;
    const test::Truth truth = test::TrueDistance(
        problem.space, problem.queries, query, problem.points, row,
        problem.points.type() == kFloat32 ? test::kFloat32MatrixTolerance : test::kScoreTolerance);
    sum = {sum.value + truth.value, sum.tolerance + truth.tolerance};
  }
  return sum;
}

// The outlier is denied to some queries, whose sums must show no trace of it.
TEST_P(LiveSetTest, ReductionsLeaveOutExcludedAndDeniedIds) {
  constexpr int64_t kRows = 300;
  for (const MetricKind kind :
       {MetricKind::kEuclidean, MetricKind::kSquaredEuclidean, MetricKind::kCosine}) {
    for (const DataType type : {kFloat32, kFloat64}) {
      Problem problem = DrawProblem(random(), {{kind}}, test::Lattice, {kRows, 8, 3, type});
      Layout layout = Interleaved(kRows);
      problem.points.Set(3, 0, 1e15);
      layout.live[3] = true;
      for (int axis = 0; axis < 3; ++axis) problem.points.Set(0, axis, 0);  // Undefined, but dead.
      layout.live[0] = false;
      const LoadedSet set(Auto(), problem.space, problem.points, layout);

      const std::vector<int64_t> few = {layout.IdOf(kRows - 1), layout.IdOf(3), 1,
                                        layout.IdOf(160)};
      const std::vector<std::span<const int64_t>> denied = {
          few, few, {}, layout.ids, std::span(layout.ids).first(200), {}, {}, few};
      std::vector<int64_t> excluded(8);
      for (int64_t& id : excluded)
        id = random().Pick({kNoId, layout.IdOf(3), random().Pick(layout.ids)});
      const auto reduce = [&](Reduction reduction) {
        return OrThrow(engine().Reduce({.set = set.segments(),
                                        .metric = problem.space.metric,
                                        .reduction = reduction,
                                        .queries = problem.queries.view(),
                                        .excluded_ids = excluded,
                                        .denied_ids = denied}));
      };
      const std::vector<double> sums = reduce(Reduction::kSums).sums;
      const List farthest = reduce(Reduction::kFarthest).farthest;

      test::Truth total{0, 0};
      for (int64_t query = 0; query < 8; ++query) {
        const auto counts = [&](int64_t id) {
          return id != excluded[query] && std::ranges::count(denied[query], id) == 0;
        };
        const test::Truth sum = TrueSum(problem, layout, query, counts);
        EXPECT_NEAR(sums.at(query), sum.value, sum.tolerance) << Describe(problem) << query;
        total = {total.value + sum.value, total.tolerance + sum.tolerance};

        List all = set.Find(problem.queries.view().Slice(query, 1), {});
        std::erase_if(all, [&](const Neighbor& neighbor) { return !counts(neighbor.id); });
        const auto last = std::ranges::max_element(all, {}, &Neighbor::distance);
        EXPECT_EQ(farthest.at(query), all.empty() ? kNoFarthest : *last) << query;
      }
      EXPECT_NEAR(reduce(Reduction::kTotal).total, total.value, total.tolerance);
    }
  }
}

TEST_P(LiveSetTest, OnlyLiveCopiesCountAgainstLaterOnes) {
  constexpr int64_t kRows = 200;
  const auto device = OrThrow(OpenDevice(GetParam()));
  // Rows below 180 are copies of one of two points.
  const PointSet points = PointSet::Tabulate(
      kFloat32, kRows, 20, [](int64_t row, int) { return row < 180 ? row % 2 : row; });
  const Segment segment(*device, Array<std::byte>::CopyOf(*device, points.bytes()), kFloat32, 20,
                        {.metrics = {Metric{}}, .path = Path::kScan});
  RowMask mask(kRows, true);
  for (int64_t row = 0; row < 100; row += 2) mask.Clear(row);
  mask.Clear(3);
  mask.Clear(190);
  const Bitmap live(*device, mask);

  RowMask expected = mask;
  for (int64_t row = 0; row < 180; ++row) {
    if (row >= (row % 2 == 0 ? 106 : 9)) expected.Clear(row);
  }
  const Target target{segment.points(), 0, live.data()};
  EXPECT_EQ(RowMask(kRows, device->FirstCopies(segment.copies(), target, 2).ToHost()), expected);
}

// Each row is nearer than all before it, or farther, so that no bound thins the loose ones.
TEST_P(LiveSetTest, ManySmallSegmentsBesideALargeOne) {
  constexpr int64_t kRows = 6000;
  Layout layout;
  for (int64_t cut = 3000; cut < kRows; cut += 10 + (kRows - cut) / 6) layout.cuts.push_back(cut);
  for (const double query : {-1.0, kRows + 1.0}) {
    const Problem problem = {
        .points = PointSet::Tabulate(kFloat32, kRows, 1, [](int64_t row, int) { return row / 2; }),
        .queries = PointSet(kFloat32, {{query}})};
    const LoadedSet set(Auto(), {}, problem.points, layout);
    const std::vector<bool> loose = ChooseLoose(set.segments(), {.size = 1, .width = 1}, 1 << 17);
    ASSERT_EQ(std::ranges::count(loose, true), 16);
    ASSERT_FALSE(loose.front());

    const Ranking ranking(engine(), problem);
    for (const int64_t limit : {1, 33, 256, 257}) {
      for (const Goal goal : {Goal::kList, Goal::kListAndCount}) {
        EXPECT_TRUE(Same(set.Search(problem.queries.view(), goal, {.limit = limit}),
                         ranking.Expect(goal, {.limit = limit})));
      }
    }
  }
}

// The narrowest filters are scored row by row, and the next get a tree of their own.
TEST_P(LiveSetTest, NarrowFiltersUnderALargeBatch) {
  constexpr int64_t kRows = 20'000;
  const Problem problem = DrawProblem(random(), {}, test::Uniform, {kRows, 2000, 3});
  const LoadedSet whole(Auto(), {}, problem.points, {.first_id = 50});
  for (const int64_t step : {4000, 25}) {
    const auto keeps = [&](int64_t id) { return id % step == 0; };
    const LoadedSet filtered(engine(), {}, whole.Filter(keeps));
    Layout layout;
    for (int64_t id = RoundUp(50, step); id < 50 + kRows; id += step) layout.ids.push_back(id);
    const PointSet kept = PointSet::Tabulate(
        kFloat32, std::ssize(layout.ids), 3,
        [&](int64_t row, int axis) { return problem.points.At(layout.ids[row] - 50, axis); });
    const Reach reach = {.limit = 30, .excluded_id = 4000};
    EXPECT_TRUE(Same(
        filtered.Search(problem.queries.view(), Goal::kList, reach),
        LoadedSet(Direct(), {}, kept, layout).Search(problem.queries.view(), Goal::kList, reach)));
  }
}

}  // namespace
}  // namespace vernier::kernels
