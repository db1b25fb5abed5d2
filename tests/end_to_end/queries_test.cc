// What Nearest, Radius and Matrix answer.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/end_to_end/named_metrics.h"
#include "tests/end_to_end/service_test.h"
#include "tests/support/generate.h"
#include "tests/support/oracle.h"

namespace vernier::test {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::IsEmpty;

class QueriesTest : public ServiceTest {
 protected:
  // Loads `points` as three segments.
  void LoadInPieces(const std::string& name, kernels::PointsView points) {
    const int64_t unit = points.rows / 13;
    call().Load(name, points.Slice(0, 9 * unit));
    call().Append(name, points.Slice(9 * unit, 3 * unit));
    call().Append(name, points.Slice(12 * unit, points.rows - 12 * unit));
  }
};
VERNIER_INSTANTIATE_BACKENDS(QueriesTest);

// The sides of a query at one point of the set "line".
std::string LineAt(double query) {
  return absl::StrCat("data { set: 'line' } queries { points { dimension: 1 float64: ", query,
                      "}}");
}

TEST_P(QueriesTest, ASmallAnswerIsOneMessageThatNamesItsVersion) {
  call().Load("ties", Ties());
  const Answer answer = call().Nearest(
      "data { set: 'ties' } queries { points { dimension: 2 float32: [0, 0] } } k: 3");
  EXPECT_THAT(answer.lists, ElementsAre(List{{1, 4}, {5, 0}, {5, 1}}));
  EXPECT_EQ(answer.messages, 1);
  EXPECT_EQ(answer.header.data_version(), 2);
  EXPECT_EQ(answer.header.queries_version(), 0);
  EXPECT_EQ(answer.header.data_count(), 5);
  EXPECT_EQ(answer.header.query_count(), 1);
  EXPECT_THAT(answer.query_ids, IsEmpty());
  EXPECT_EQ(call().Matrix("data { set: 'ties' }").messages, 1);
}

TEST_P(QueriesTest, EveryMetricAgreesWithTheOracle) {
  const PointSet points = Generate(Gaussian, kFloat64, 40, 2, /*seed=*/1);
  call().Load("set", points);
  for (const auto& [name, metric] : BasicMetrics()) {
    const Answer answer =
        call().Nearest("data { set: 'set' } k: 40 metric { kind: METRIC_KIND_" + name + " }");
    ASSERT_EQ(answer.lists.at(7).size(), 40) << name;
    for (const auto& [distance, id] : answer.lists[7]) {
      EXPECT_TRUE(TrueDistance({metric}, points, 7, points, id).Allows(distance)) << name;
    }
  }
}

TEST_P(QueriesTest, KPastNGivesWhatThereIs) {
  Restart({.reply_memory = 1000});
  call().Load("line", PointSet(kFloat32, {{2}, {9}}));
  for (const std::string k : {"k: 5", "k: 9223372036854775807"}) {
    EXPECT_THAT(call().Nearest(LineAt(0) + k).lists, ElementsAre(List{{2, 0}, {9, 1}}));
  }
  EXPECT_THAT(call().Nearest(LineAt(0) + "k: 5 max_distance: 2").lists, ElementsAre(List{{2, 0}}));
}

TEST_P(QueriesTest, EitherSideMayBeEmpty) {
  call().Load("line", Line(0));
  EXPECT_THAT(call().Nearest(LineAt(0) + "k: 5").lists, ElementsAre(IsEmpty()));
  EXPECT_THAT(call().Radius(LineAt(0) + "radius: 5 limit: 1").totals, ElementsAre(0));
  EXPECT_THAT(call().Radius(LineAt(0) + "radius: 5 form: RADIUS_FORM_COUNTS").totals,
              ElementsAre(0));
  EXPECT_THAT(call().Radius(LineAt(0) + "radius: 5 form: RADIUS_FORM_UNION"), Succeeds());
  EXPECT_THAT(call().Matrix(LineAt(0)), Succeeds());

  call().Append("line", Line(2));
  const std::string none = "data { set: 'line' } queries { subset { set: 'line' } }";
  EXPECT_THAT(call().Nearest(none + "k: 5"), Succeeds());
  EXPECT_THAT(call().Radius(none + "form: RADIUS_FORM_UNION"), Succeeds());
  EXPECT_THAT(call().Matrix(none).ids, ElementsAre(0, 1));
}

TEST_P(QueriesTest, ACapGivesTheNearestHitsAndTheTrueTotal) {
  call().Load("line",
              PointSet::Tabulate(kFloat32, 10'000, 1, [](int64_t row, int) { return 9999 - row; }));
  const Answer all = call().Radius(LineAt(0) + "radius: 7000");
  EXPECT_EQ(all.lists.at(0).size(), 7001);
  EXPECT_THAT(all.totals, IsEmpty());
  EXPECT_EQ(call().Nearest(LineAt(0) + "k: 1000000 max_distance: 7000").lists, all.lists);

  const Answer capped = call().Radius(LineAt(0) + "radius: 7000 limit: 3");
  EXPECT_THAT(capped.Ids(0), ElementsAre(9999, 9998, 9997));
  EXPECT_THAT(capped.totals, ElementsAre(7001));
}

TEST_P(QueriesTest, DotTakesANegativeRadius) {
  call().Load("line", Line(5), "metrics { kind: METRIC_KIND_DOT }");
  EXPECT_THAT(call().Radius(LineAt(2) + "radius: -6").lists, ElementsAre(List{{-8, 4}, {-6, 3}}));
}

TEST_P(QueriesTest, TheBoxOfEitherSidesSetApplies) {
  call().Load("line", PointSet(kFloat64, {{9.5}, {2}, {10}, {-0.25}}), "box: 10");
  EXPECT_THAT(call().Nearest(LineAt(0.5) + "k: 4").lists,
              ElementsAre(List{{0.5, 2}, {0.75, 3}, {1, 0}, {1.5, 1}}));
  EXPECT_THAT(call()
                  .Matrix("queries { set: 'line' } data { points { dimension: 1 float64: 0.5 } }")
                  .entries,
              ElementsAre(1, 1.5, 0.5, 0.75));
  EXPECT_THAT(call().Matrix(LineAt(1) + "metric { kind: METRIC_KIND_DOT }"),
              IsInvalid("UNDEFINED_DISTANCE", "box"));
}

TEST_P(QueriesTest, SubsetsKeepTheirOrderButTiesGoByIdAndSoDoesSelf) {
  call().Load("line", PointSet(kFloat32, {{7}, {7}, {7}, {7}, {8}}));
  const std::string sides =
      "data { subset { set: 'line' ids: [4, 3, 1, 3] } } "
      "queries { subset { set: 'line' ids: [3, 0, 3] } }";
  const Answer nearest = call().Nearest(sides + "k: 9 exclude_self: true");
  EXPECT_THAT(nearest.query_ids, ElementsAre(3, 0, 3));
  EXPECT_THAT(nearest.lists, ElementsAre(List{{0, 1}, {1, 4}}, List{{0, 1}, {0, 3}, {1, 4}},
                                         List{{0, 1}, {1, 4}}));
  EXPECT_THAT(call().Radius(sides + "radius: 0 form: RADIUS_FORM_UNION").ids, ElementsAre(1, 3));

  const Answer matrix = call().Matrix(sides);
  EXPECT_THAT(matrix.query_ids, ElementsAre(3, 0, 3));
  EXPECT_THAT(matrix.ids, ElementsAre(4, 3, 1, 3));
  EXPECT_THAT(matrix.entries, ElementsAre(1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0));
}

TEST_P(QueriesTest, ResidentPickedAndInlineSidesGiveTheSameBits) {
  const PointSet points = Generate(Gaussian, kFloat32, 130, 5, /*seed=*/2);
  LoadInPieces("set", points);
  std::vector<v1::Side> sides = {
      Parse<v1::Side>("set: 'set'"), Parse<v1::Side>("subset { set: 'set' }"), {}};
  for (int id = 0; id < points.rows(); ++id) sides[1].mutable_subset()->add_ids(id);
  *sides[2].mutable_points() = ToPoints(points);

  const Answer self = call().Nearest("data { set: 'set' } k: 6 exclude_self: true");
  const Answer lists = call().Nearest("data { set: 'set' } k: 6");
  const Answer matrix = call().Matrix("data { set: 'set' }");
  ASSERT_EQ(matrix.entries.size(), 130 * 130);
  for (const v1::Side& data : sides) {
    auto nearest = Parse<v1::NearestRequest>("k: 6 exclude_self: true");
    v1::MatrixRequest pairs;
    *nearest.mutable_data() = *pairs.mutable_data() = data;
    EXPECT_EQ(call().Nearest(nearest).lists, self.lists);
    nearest.clear_exclude_self();
    for (const v1::Side& queries : sides) {
      *nearest.mutable_queries() = *pairs.mutable_queries() = queries;
      EXPECT_EQ(call().Nearest(nearest).lists, lists.lists);
      EXPECT_EQ(call().Matrix(pairs).entries, matrix.entries);
    }
  }
}

// Distances on a lattice are exact and full of ties, so the oracle's answer is the only right one.
TEST_P(QueriesTest, EveryFormIsTheSameThroughAnyWindow) {
  const PointSet points = Generate(Lattice, kFloat32, 260, 2, /*seed=*/3);
  std::vector<double> radii;
  Answer truth;
  std::set<int64_t> reached;
  for (int64_t query = 0; query < points.rows(); ++query) {
    radii.push_back(query % 50 == 9 ? 9 : static_cast<double>(query % 7 == 0));
    truth.lists.push_back(BruteForce({}, points, points, query,
                                     {.max_distance = radii.back(), .excluded_id = query}));
    truth.totals.push_back(std::ssize(truth.lists.back()));
    for (const int64_t id : truth.Ids(query)) reached.insert(id);
  }
  const std::string radius = absl::StrCat("data { set: 'set' } exclude_self: true radii: [",
                                          absl::StrJoin(radii, ","), "]");

  std::vector<std::vector<double>> matrices;
  for (const server::SliceOptions& slices :
       {DefaultSlices(),
        {.min_queries = 50, .window = 16 * 300},
        {.min_queries = 7, .duration = {}, .window = 16 * 37}}) {
    SCOPED_TRACE(slices.window);
    Restart({.slices = slices});
    LoadInPieces("set", points);
    EXPECT_EQ(call().Radius(radius).lists, truth.lists);
    EXPECT_EQ(call().Radius(radius + "form: RADIUS_FORM_IDS").Ids(9), truth.Ids(9));
    EXPECT_EQ(call().Radius(radius + "form: RADIUS_FORM_COUNTS").totals, truth.totals);
    EXPECT_THAT(call().Radius(radius + "form: RADIUS_FORM_UNION").ids, ElementsAreArray(reached));

    const Answer capped = call().Radius(radius + "limit: 100");
    EXPECT_EQ(capped.totals, truth.totals);
    EXPECT_EQ(capped.lists.at(9), List(truth.lists[9].begin(), truth.lists[9].begin() + 100));
    EXPECT_EQ(call().Nearest("data { set: 'set' } k: 99").lists.at(259),
              BruteForce({}, points, points, 259, {.limit = 99}));
    matrices.push_back(call().Matrix("data { set: 'set' }").entries);
    EXPECT_EQ(matrices.back(), matrices.front());
  }
}

TEST_P(QueriesTest, LongAnswersSpanMessages) {
  constexpr int64_t kCount = 140'000;
  call().Load("line", Line(kCount));
  std::vector<int64_t> ids;
  List all;
  for (int64_t id = 0; id < kCount; ++id) {
    ids.push_back(id);
    all.push_back({static_cast<double>(id + 1), id});
  }
  EXPECT_TRUE(call().Nearest(LineAt(-1) + "k: 140000").lists.at(0) == all);
  EXPECT_TRUE(call().Radius(LineAt(-1) + "radius: inf form: RADIUS_FORM_IDS").Ids(0) == ids);
  EXPECT_TRUE(call().Radius(LineAt(-1) + "radius: inf form: RADIUS_FORM_UNION").ids == ids);
  const Answer row = call().Matrix(LineAt(-1));
  EXPECT_TRUE(row.ids == ids);
  EXPECT_TRUE(std::ranges::equal(row.entries, all, {}, {}, &kernels::Neighbor::distance));

  const std::string many =
      "data { points { dimension: 1 float32: 0 } } queries { set: 'line' } radius: 9 ";
  for (const std::string form : {"limit: 1", "form: RADIUS_FORM_COUNTS"}) {
    const Answer answer = call().Radius(many + form);
    EXPECT_TRUE(answer.query_ids == ids);
    EXPECT_EQ(std::ranges::count(answer.totals, 0), kCount - 10);
  }
}

TEST_P(QueriesTest, AMatrixPastTheClientsMessageLimitArrivesWhole) {
  LoadInPieces("rows", Line(1100));
  LoadInPieces("columns", Line(1000));
  const Answer matrix = call().Matrix("data { set: 'columns' } queries { set: 'rows' }");
  EXPECT_EQ(matrix.type, v1::DATA_TYPE_FLOAT32);
  ASSERT_EQ(matrix.entries.size(), 1100 * 1000);
  for (int i = 0; i < 1100 * 1000; ++i) ASSERT_EQ(matrix.entries[i], std::abs(i / 1000 - i % 1000));
}

}  // namespace
}  // namespace vernier::test
