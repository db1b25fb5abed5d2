// Searches that other systems have been seen to get wrong, with their right values.

#include <cmath>
#include <numbers>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "tests/kernels/harness.h"
#include "tests/support/generate.h"

namespace vernier::kernels {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

Neighbor Hit(int64_t id, double distance) { return {distance, id}; }

// The points start, start + step, ... on a line.
PointSet Line(int64_t count, double start, double step) {
  return PointSet::Tabulate(kFloat32, count, 1,
                            [&](int64_t row, int) { return start + step * row; });
}

PointSet Repeat(PointsView point, int64_t count) {
  return PointSet::Tabulate(point.type, count, point.dim,
                            [&](int64_t, int axis) { return point.At(0, axis); });
}

PointSet Cancelling() {
  return {kFloat32, {{70006, 90008}, {70003, 90004}, {70000, 90001}, {70000, 90000}}};
}

PointSet Tied() { return {kFloat32, {{5, 0}, {3, 4}, {0, -5}, {-4, 3}, {1, 0}}}; }

struct Setting {
  std::vector<double> box;
  Layout layout;
  bool far_points = true;  // False where the case could reach them.
};

class CasesTest : public KernelTest {
 protected:
  // Calls `check(set, query)` on every route: for the case as it is, and for the case grown by zero
  // columns and far points to a size that a tree or a scan must prune.
  template <typename Check>
  static void ForEachForm(PointsView points, PointsView query, const Setting& setting,
                          const Check& check) {
    for (const int dim : {points.dim, points.dim + 1, 33}) {
      PointSet grown = test::PadColumns(points, dim);
      Space space;
      space.box = setting.box;
      if (!space.box.empty()) space.box.resize(dim);
      Layout layout = setting.layout;
      if (dim > points.dim && setting.far_points) {
        const auto far = test::Affine(test::Uniform, 1e6, 1e6);
        grown = test::Concatenate(grown, test::Generate(far, grown.type(), 3000, dim, 1));
        if (!layout.live.empty()) layout.live.resize(grown.rows());
      }
      const PointSet grown_query = test::PadColumns(query, dim);
      for (const Route& route : Routes()) {
        SCOPED_TRACE(route.name + ", " + Describe(grown.view()));
        check(LoadedSet(route, space, grown, layout), grown_query.view());
      }
    }
  }

  static void ExpectFinds(PointsView points, std::initializer_list<double> query,
                          const Reach& reach, const List& expected, const Setting& setting = {}) {
    ForEachForm(points, PointSet(points.type, {query}), setting,
                [&](const LoadedSet& set, PointsView grown) {
                  EXPECT_TRUE(Same({.lists = {set.Find(grown, reach)}}, {.lists = {expected}}));
                });
  }
};
VERNIER_INSTANTIATE_BACKENDS(CasesTest);

TEST_P(CasesTest, NearPointsFarFromTheOriginDoNotCancel) {
  ExpectFinds(Cancelling(), {70000, 90000}, {.limit = 4},
              {Hit(3, 0), Hit(2, 1), Hit(1, 5), Hit(0, 10)});
  ExpectFinds(Cancelling(), {70000, 90000}, {.max_distance = 2}, {Hit(3, 0), Hit(2, 1)});
}

TEST_P(CasesTest, DistancesThatTieInFloat32DoNotTie) {
  ExpectFinds(PointSet(kFloat32, {{4096, 1}, {4096, 0}}), {0, 0}, {.limit = 1}, {Hit(1, 4096)});
}

TEST_P(CasesTest, Float64IsNeverNarrowed) {
  ExpectFinds(PointSet(kFloat64, {{16777216}, {16777217}}), {16777217}, {.limit = 2},
              {Hit(1, 0), Hit(0, 1)});
}

TEST_P(CasesTest, TheShapeOfABatchChangesNothing) {
  for (const int dim : {2, 3, 31, 32, 33, 129}) {
    const PointSet points = test::PadColumns(Cancelling(), dim);
    for (const Route& route : Routes()) {
      const LoadedSet set(route, {}, points);
      for (const int64_t size : {1, 19, 20, 255, 256, 257, 1024}) {
        const PointSet batch = Repeat(points.view().Slice(3, 1), size);
        const std::vector<List> expected(size, {Hit(3, 0), Hit(2, 1), Hit(1, 5), Hit(0, 10)});
        EXPECT_TRUE(Same(set.Search(batch.view(), Goal::kList, {.limit = 4}), {.lists = expected}))
            << route.name << ", " << Describe(batch.view());
      }
    }
  }
}

TEST_P(CasesTest, TrueTiesGoToTheLeastId) {
  ExpectFinds(Tied(), {0, 0}, {.limit = 3}, {Hit(4, 1), Hit(0, 5), Hit(1, 5)});
}

TEST_P(CasesTest, BatchMatesKeepTheirOwnLimits) {
  const std::vector<Reach> reaches = {{.limit = 1}, {.limit = 4}};
  ForEachForm(Tied(), PointSet(kFloat32, {{0, 0}}), {},
              [&](const LoadedSet& set, PointsView query) {
                const std::vector<QueryRows> queries = {query, query};
                EXPECT_THAT(set.Search(queries, Goal::kList, reaches).lists,
                            ElementsAre(ElementsAre(Hit(4, 1)),
                                        ElementsAre(Hit(4, 1), Hit(0, 5), Hit(1, 5), Hit(2, 5))));
              });
}

TEST_P(CasesTest, SelfIsExcludedByIdAmongDuplicates) {
  const PointSet point(kFloat32, {{7, 7, 7}});
  ForEachForm(Repeat(point, 200'000), point, {}, [](const LoadedSet& set, PointsView) {
    EXPECT_THAT(set.Find(set.Rows(5, 1), {.limit = 3, .excluded_id = 5}),
                ElementsAre(Hit(0, 0), Hit(1, 0), Hit(2, 0)));
    EXPECT_EQ(set.Count(set.Rows(5, 1), {.max_distance = 0, .excluded_id = 5}), 199'999);
  });
}

// Pruning by distance alone would score 4e10 pairs.
TEST_P(CasesTest, ASelfJoinOfDuplicatesFinishes) {
  for (const auto& [path, copies] : {std::pair(Path::kTree, 200'000), {Path::kScan, 50'000}}) {
    const LoadedSet set({"forced", &engine(), path}, {},
                        Repeat(PointSet(kFloat32, {{7, 7, 7}}), copies));
    const std::vector<List> expected(copies, {Hit(0, 0), Hit(2, 0), Hit(3, 0)});
    EXPECT_TRUE(Same(set.Search(set.AllRows(), Goal::kList, {.limit = 3, .excluded_id = 1}),
                     {.lists = expected}));
  }
}

TEST_P(CasesTest, AUnionThatEveryQueryFillsFinishes) {
  constexpr int64_t kRows = 200'000;
  const LoadedSet set({"tree", &engine(), Path::kTree}, {}, Line(kRows, 0, 1));
  std::vector<int64_t> ids(kRows);
  std::iota(ids.begin(), ids.end(), 0);
  std::vector<Reach> reaches(kRows, {.excluded_id = 5});
  reaches.back().excluded_id = 6;
  const QueryRows queries = set.AllRows();
  EXPECT_TRUE(Same(set.Search({&queries, 1}, Goal::kMark, reaches), {.marked_ids = ids}));
  std::erase(ids, 5);
  EXPECT_TRUE(Same(set.Search(queries, Goal::kMark, reaches.front()), {.marked_ids = ids}));
}

TEST_P(CasesTest, LargeK) {
  for (const int64_t k : {1024, 1025, 2049, 5000}) {
    List expected;
    for (int64_t rank = 0; rank < k; ++rank) expected.push_back(Hit(rank, rank + 1));
    ExpectFinds(Line(5000, 0, 1), {-1}, {.limit = k}, expected);
  }
}

TEST_P(CasesTest, KPastNIsNotPadded) {
  for (const int64_t k : {int64_t{5}, int64_t{1} << 31, int64_t{1} << 32, kNoLimit - 1, kNoLimit}) {
    ExpectFinds(Line(2, 2, 7), {0}, {.limit = k}, {Hit(0, 2), Hit(1, 9)}, {.far_points = false});
  }
}

TEST_P(CasesTest, AnEmptySetHasNoNeighbours) {
  const LoadedSet set(Direct(), {}, PointSet(kFloat32, 0, 1));
  const PointSet query = Line(1, 0, 0);
  EXPECT_THAT(set.Find(query.view(), {.limit = 5}), IsEmpty());
  EXPECT_EQ(set.Count(query.view(), {}), 0);
}

// The square of this radius is less than 3.
TEST_P(CasesTest, TheRadiusIsInclusiveInReportedUnits) {
  constexpr double kRadius = std::numbers::sqrt3;
  const PointSet point(kFloat32, {{1, 1, 1}});
  ExpectFinds(point, {0, 0, 0}, {.max_distance = kRadius}, {Hit(0, kRadius)});
  ExpectFinds(point, {0, 0, 0}, {.max_distance = std::nextafter(kRadius, 0)}, {});
}

TEST_P(CasesTest, ACapKeepsTheNearestAndTheTrueTotal) {
  ForEachForm(
      Line(10'000, 9999, -1), Line(1, 0, 0), {}, [](const LoadedSet& set, PointsView query) {
        EXPECT_EQ(set.Find(query, {.max_distance = 7000}).size(), 7001);
        EXPECT_TRUE(
            Same(set.Search(query, Goal::kListAndCount, {.limit = 3, .max_distance = 7000}),
                 {.lists = {{Hit(9999, 0), Hit(9998, 1), Hit(9997, 2)}}, .totals = {7001}}));
      });
}

TEST_P(CasesTest, APeriodicBoxShowsEachPointOnce) {
  const Setting ring = {.box = {10}};
  const PointSet points(kFloat64, {{9.5}, {2}, {10}, {-0.25}});
  const List expected = {Hit(2, 0.5), Hit(3, 0.75), Hit(0, 1), Hit(1, 1.5)};
  ExpectFinds(points, {0.5}, {.limit = 4}, expected, ring);
  ExpectFinds(points, {0.5}, {.max_distance = 6}, expected, ring);
  ExpectFinds(PointSet(kFloat64, {{-0x1p-60}}), {0.5}, {.limit = 1}, {Hit(0, 0.5)}, ring);
}

TEST_P(CasesTest, AFilterAppliesBeforeTheLimit) {
  Setting filtered = {.layout = {.live = std::vector<bool>(100)}};
  ExpectFinds(Line(100, 0, 1), {0}, {.limit = 3}, {}, filtered);
  filtered.layout.live[40] = filtered.layout.live[97] = true;
  ExpectFinds(Line(100, 0, 1), {0}, {.limit = 3}, {Hit(40, 40), Hit(97, 97)}, filtered);
}

TEST_P(CasesTest, ARewrittenPointIsFoundOnlyInItsNewSegment) {
  ExpectFinds(PointSet(kFloat32, {{0}, {10}, {20}, {4}}), {5}, {.limit = 5},
              {Hit(3, 1), Hit(0, 5), Hit(1, 5)},
              {.layout = {.cuts = {3}, .live = {true, true, false, true}}});
}

}  // namespace
}  // namespace vernier::kernels
