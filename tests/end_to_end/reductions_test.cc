// Reduce.
#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/end_to_end/service_test.h"
#include "tests/support/generate.h"
#include "tests/support/oracle.h"

namespace vernier::test {
namespace {

using ::testing::ElementsAre;

std::string Asking(const std::string& reduction) {
  return absl::StrCat(" reduction: REDUCTION_", reduction, " ");
}

// What a brute force makes of some pairs.
struct Tally {
  void Add(int64_t query, const kernels::Neighbor& hit) {
    sum += hit.distance;
    if (count == 0 || hit.distance < min.hit.distance) min = {query, hit};
    if (count == 0 || hit.distance > max.hit.distance) max = {query, hit};
    ++count;
  }

  struct Extreme {
    int64_t query = 0;
    kernels::Neighbor hit{};
  };

  const Extreme& extreme(const std::string& reduction) const {
    return reduction == "MIN" ? min : max;
  }

  double Value(const std::string& reduction) const {
    if (reduction == "SUM") return static_cast<double>(sum);
    return reduction == "MEAN" ? static_cast<double>(sum / count) : extreme(reduction).hit.distance;
  }

  int64_t count = 0;
  long double sum = 0;
  Extreme min;
  Extreme max;
};

class ReductionsTest : public ServiceTest {
 protected:
  // Many slices, and lists of more than 16 that take several pages.
  void RestartWithTinySlices() {
    Restart({.slices = {.min_queries = 3, .duration = {}, .reduce_terms = 2000, .window = 256}});
  }

  void LoadInTwoSegments(const std::string& name, const PointSet& points) {
    const int64_t most = points.rows() * 4 / 5;
    call().Load(name, points.view().Slice(0, most));
    call().Append(name, points.view().Slice(most, points.rows() - most));
  }

  // Checks the four reductions of the set "a" against itself, per query and in total.
  void CheckFolds(const PointSet& points, std::optional<int64_t> k, bool exclude_self) {
    Tally all;
    std::vector<Tally> each(points.rows());
    for (int64_t query = 0; query < points.rows(); ++query) {
      const kernels::Reach reach = {.limit = k.value_or(kernels::kNoLimit),
                                    .excluded_id = exclude_self ? query : kernels::kNoId};
      for (const kernels::Neighbor& hit : BruteForce({}, points, points, query, reach)) {
        all.Add(query, hit);
        each[query].Add(query, hit);
      }
    }
    for (const std::string reduction : {"SUM", "MEAN", "MIN", "MAX"}) {
      const std::string request =
          absl::StrCat("data { set: 'a' } exclude_self: ", exclude_self ? "true" : "false",
                       Asking(reduction), k ? absl::StrCat("k: ", *k) : "");
      SCOPED_TRACE(request);
      CheckTotal(call().Reduce(request), reduction, all);
      CheckEach(call().Reduce(request + " per_query: true"), reduction, each);
    }
  }

 private:
  static bool HasPair(const std::string& reduction) {
    return reduction == "MIN" || reduction == "MAX";
  }

  static void CheckTotal(const Answer& answer, const std::string& reduction, const Tally& all) {
    ASSERT_THAT(answer, Succeeds());
    EXPECT_EQ(answer.total.count(), all.count);
    EXPECT_NEAR(answer.total.value(), all.Value(reduction), kScoreTolerance * all.Value(reduction));
    ASSERT_EQ(answer.total.has_pair(), HasPair(reduction));
    if (!HasPair(reduction)) return;
    EXPECT_EQ(answer.total.pair().query(), all.extreme(reduction).query);
    EXPECT_EQ(answer.total.pair().id(), all.extreme(reduction).hit.id);
  }

  static void CheckEach(const Answer& answer, const std::string& reduction,
                        const std::vector<Tally>& each) {
    ASSERT_THAT(answer, Succeeds());
    ASSERT_EQ(answer.entries.size(), each.size());
    for (int64_t query = 0; query < std::ssize(each); ++query) {
      const double value = each[query].Value(reduction);
      ASSERT_EQ(answer.query_ids.at(query), query);
      ASSERT_EQ(answer.totals.at(query), each[query].count);
      ASSERT_NEAR(answer.entries[query], value, kScoreTolerance * value);
      if (!HasPair(reduction)) continue;
      ASSERT_EQ(answer.ids.at(query), each[query].extreme(reduction).hit.id);
    }
  }
};
VERNIER_INSTANTIATE_BACKENDS(ReductionsTest);

TEST_P(ReductionsTest, FoldsAreABruteForcesTiesIncluded) {
  const PointSet points = Generate(Lattice, kFloat64, 60, 3, 1);
  for (const bool tiny : {false, true}) {
    if (tiny) RestartWithTinySlices();
    LoadInTwoSegments("a", points);
    for (const bool exclude_self : {false, true}) {
      CheckFolds(points, std::nullopt, exclude_self);
      for (const int64_t k : {1, 5, 32, 59, 60}) CheckFolds(points, k, exclude_self);
    }
  }
}

TEST_P(ReductionsTest, SlicingLeavesTheBitsAlone) {
  const PointSet points = Generate(Gaussian, kFloat32, 200, 5, 2);
  const auto sums = [&] {
    LoadInTwoSegments("a", points);
    std::vector<double> values;
    for (const std::string more : {"", "k: 40", "metric { kind: METRIC_KIND_SQEUCLIDEAN }"}) {
      const std::string request = "data { set: 'a' }" + Asking("SUM") + more;
      const Answer each = call().Reduce(request + " per_query: true");
      values.insert(values.end(), each.entries.begin(), each.entries.end());
      values.push_back(call().Reduce(request).total.value());
    }
    return values;
  };
  const std::vector<double> whole = sums();
  ASSERT_EQ(whole.size(), 3 * 201);
  RestartWithTinySlices();
  EXPECT_EQ(sums(), whole);
}

TEST_P(ReductionsTest, SubsetsKeepTheirIds) {
  call().Load("line", Line(10));
  const std::string sides =
      "data { subset { set: 'line' ids: [7, 2, 7, 4] } } "
      "queries { subset { set: 'line' ids: [9, 4] } } exclude_self: true";
  const Answer means = call().Reduce(sides + Asking("MEAN") + "per_query: true");
  EXPECT_THAT(means.query_ids, ElementsAre(9, 4));
  EXPECT_THAT(means.totals, ElementsAre(3, 2));
  EXPECT_THAT(means.entries, ElementsAre(14.0 / 3, 2.5));
  EXPECT_THAT(call().Reduce(sides + Asking("MAX") + "per_query: true").ids, ElementsAre(2, 7));

  const v1::ReducedTotal farthest = call().Reduce(sides + Asking("MAX")).total;
  EXPECT_EQ(farthest.count(), 5);
  EXPECT_EQ(farthest.value(), 7);
  EXPECT_EQ(farthest.pair().query(), 0);
  EXPECT_EQ(farthest.pair().query_id(), 9);
  EXPECT_EQ(farthest.pair().id(), 2);
}

TEST_P(ReductionsTest, NoPairsHaveASumAndNothingElse) {
  call().Create("name: 'none' schema { dimension: 1 }");
  call().Load("one", Line(1));
  for (const std::string sides :
       {"data { set: 'none' } queries { set: 'one' }", "data { set: 'one' } exclude_self: true",
        "data { set: 'one' } queries { set: 'none' }"}) {
    SCOPED_TRACE(sides);
    for (const std::string reduction : {"SUM", "MEAN", "MIN", "MAX"}) {
      const Answer all = call().Reduce(sides + Asking(reduction));
      ASSERT_THAT(all, Succeeds());
      EXPECT_EQ(all.total.count(), 0);
      EXPECT_EQ(all.total.has_value(), reduction == "SUM");
      EXPECT_EQ(all.total.value(), 0);
      EXPECT_FALSE(all.total.has_pair());

      const Answer each = call().Reduce(sides + Asking(reduction) + "per_query: true");
      ASSERT_THAT(each, Succeeds());
      EXPECT_EQ(each.totals, std::vector<int64_t>(each.header.query_count()));
      EXPECT_EQ(each.entries, std::vector<double>(each.header.query_count()));
    }
    EXPECT_THAT(call().Reduce(sides + Asking("PAIR_COUNTS") + "radii: [1, 2]").totals,
                ElementsAre(0, 0));
  }
}

TEST_P(ReductionsTest, PairCountsAreOrderedAndInclusive) {
  RestartWithTinySlices();
  LoadInTwoSegments("line", Line(100));
  const std::string request =
      "data { set: 'line' } radii: [2, 0, inf, 1.5]" + Asking("PAIR_COUNTS");
  EXPECT_THAT(call().Reduce(request).totals, ElementsAre(494, 100, 10'000, 298));
  EXPECT_THAT(call().Reduce(request + "exclude_self: true").totals, ElementsAre(394, 0, 9900, 198));
}

// The windows hold all the lists, some of them at a time, and hardly one.
TEST_P(ReductionsTest, PairCountsAtManyRadii) {
  constexpr int64_t kRows = 200;
  std::string request = "data { set: 'line' } exclude_self: true" + Asking("PAIR_COUNTS");
  std::vector<int64_t> expected;
  for (int64_t i = 0; i < 70; ++i) {
    const int64_t halves = i * 7 % 64;
    absl::StrAppend(&request, " radii: ", static_cast<double>(halves) / 2);
    expected.push_back(halves / 2 * (2 * kRows - halves / 2 - 1));
  }
  for (const int64_t window : {1 << 20, 1 << 14, 512}) {
    Restart({.slices = {.window = window}});
    LoadInTwoSegments("line", Line(kRows));
    EXPECT_EQ(call().Reduce(request).totals, expected) << "window " << window;
  }
}

TEST_P(ReductionsTest, ALongSumKeepsItsDigits) {
  call().Load("line", Line(100'000));
  const Answer answer = call().Reduce("data { set: 'line' }" + Asking("SUM"));
  EXPECT_EQ(answer.total.count(), 10'000'000'000);
  EXPECT_NEAR(answer.total.value(), 333'333'333'300'000, 333e12 * kFloat32MatrixTolerance);
}

TEST_P(ReductionsTest, ManyQueriesSpanMessages) {
  call().Load("one", Line(1));
  call().Load("line", Line(100'000));
  const Answer answer =
      call().Reduce("data { set: 'one' } queries { set: 'line' } per_query: true" + Asking("MAX"));
  EXPECT_GT(answer.messages, 3);
  ASSERT_EQ(answer.entries.size(), 100'000);
  EXPECT_TRUE(std::ranges::equal(answer.entries, answer.query_ids, std::equal_to()));
}

TEST_P(ReductionsTest, ACancelledTotalStops) {
  RestartWithTinySlices();
  call().Load("line", Line(1'000'000, kFloat64));
  grpc::ClientContext context;
  const auto reader = call().stub().Reduce(
      &context, Parse<v1::ReduceRequest>(
                    "data { set: 'line' } metric { kind: METRIC_KIND_CANBERRA }" + Asking("SUM")));
  Await([&] { return server().usage().reply_bytes > 0; });
  context.TryCancel();
  EXPECT_EQ(reader->Finish().error_code(), grpc::StatusCode::CANCELLED);
}

TEST_P(ReductionsTest, WhatFloat64CannotHoldIsRefused) {
  call().Load("far", PointSet(kFloat64, {{0}, {1e308}, {1e308}, {1.5e308}}));
  const auto overflows = FailsWith(grpc::StatusCode::OUT_OF_RANGE, "DISTANCE_OVERFLOW", "float64");
  const std::string far = "data { set: 'far' }";
  EXPECT_THAT(call().Reduce(far + Asking("SUM")), overflows);
  EXPECT_THAT(call().Reduce(far + Asking("SUM") + "k: 3 per_query: true"), overflows);
  EXPECT_EQ(call().Reduce(far + Asking("MAX")).total.value(), 1.5e308);
  EXPECT_THAT(call().Reduce(far + Asking("MAX") + "metric { kind: METRIC_KIND_SQEUCLIDEAN }"),
              overflows);
}

TEST_P(ReductionsTest, AMeanFitsThoughItsSumDoesNot) {
  call().Load("far", PointSet(kFloat64, {{0}, {0x1p1023}, {0x1p1023}, {0x1p1023}}));
  const std::string mean = "data { set: 'far' }" + Asking("MEAN");
  EXPECT_EQ(call().Reduce(mean).total.value(), 0x1p1023 / 16 * 6);
  EXPECT_THAT(call().Reduce(mean + "per_query: true").entries,
              ElementsAre(0x1.8p1022, 0x1p1021, 0x1p1021, 0x1p1021));
  EXPECT_THAT(call().Reduce(mean + "per_query: true k: 2 exclude_self: true").entries,
              ElementsAre(0x1p1023, 0, 0, 0));

  call().Load("roots", PointSet(kFloat64, {{0}, {0x1p511}, {0x1p511}, {0}}));
  EXPECT_EQ(
      call()
          .Reduce("data { set: 'roots' } metric { kind: METRIC_KIND_SQEUCLIDEAN }" + Asking("MEAN"))
          .total.value(),
      0x1p1021);
}

TEST_P(ReductionsTest, FieldsAtOddsAreRefused) {
  call().Load("ties", Ties());
  for (const auto& [fields, words] : std::vector<std::pair<std::string, const char*>>{
           {"", "reduction"},
           {"reduction: 9", "reduction"},
           {Asking("SUM") + "k: 0", "k is 0"},
           {Asking("MIN") + "radii: 1", "radii"},
           {Asking("PAIR_COUNTS"), "radii has 0"},
           {Asking("PAIR_COUNTS") + "radii: [1, -1]", "radii[1]"},
           {Asking("PAIR_COUNTS") + "radii: nan", "radii[0]"},
           {Asking("PAIR_COUNTS") + "radii: 1 k: 1", "k does not"},
           {Asking("PAIR_COUNTS") + "radii: 1 per_query: true", "per_query"},
           {Asking("SUM") + "exclude_self: true queries { points { dimension: 2 } }",
            "exclude_self"}}) {
    EXPECT_THAT(call().Reduce("data { set: 'ties' } " + fields), IsInvalid("INVALID_FIELD", words));
  }
}

}  // namespace
}  // namespace vernier::test
