// Every metric in every query, fitted parameters, and the paired and similarity forms of Matrix.

#include <cstdint>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "tests/end_to_end/named_metrics.h"
#include "tests/end_to_end/service_test.h"
#include "tests/support/generate.h"
#include "tests/support/oracle.h"

namespace vernier::test {
namespace {

using kernels::MetricKind;
using kernels::Whitening;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

class MetricsTest : public ServiceTest {
 protected:
  static PointSet Sample() { return {kFloat64, {{0, 0}, {2, 0}, {0, 4}, {2, 8}}}; }

  // From (1, 1), which has `others` beside it, to id 0 of the set "fit".
  double Distance(const std::string& metric, const std::string& others = "") {
    const Answer answer = call().Matrix(
        absl::StrCat("data { set: 'fit' } queries { points { dimension: 2 float64: [1, 1", others,
                     "] } } ", metric));
    EXPECT_THAT(answer, Succeeds());
    return answer.entries.at(0);
  }
};
VERNIER_INSTANTIATE_BACKENDS(MetricsTest);

TEST_P(MetricsTest, EachKindReachesEveryQuery) {
  // Five columns with some zeros, for which no two metrics agree; haversine takes two of them.
  const auto value = [](int64_t row, int axis) {
    return (row * row + 3 * row + 1) * (axis + row) % 7;
  };
  const PointSet wide = PointSet::Tabulate(kFloat64, 6, 5, value);
  const PointSet places = PointSet::Tabulate(kFloat64, 6, 2, value);
  std::vector<double> matrix(25, 0.5);
  for (int64_t axis = 0; axis < 5; ++axis) matrix[axis * 6] = 2;

  NamedMetrics metrics = BasicMetrics();
  const NamedMetrics others = {
      {"SPEARMAN", {MetricKind::kSpearman}},
      {"CANBERRA", {MetricKind::kCanberra}},
      {"BRAYCURTIS", {MetricKind::kBrayCurtis}},
      {"JENSENSHANNON", {MetricKind::kJensenShannon}},
      {"HAMMING", {MetricKind::kHamming}},
      {"JACCARD", {MetricKind::kJaccard}},
      {"DICE", {MetricKind::kDice}},
      {"SEUCLIDEAN variances: [1, 2, 3, 4, 5]",
       {.kind = MetricKind::kStandardizedEuclidean,
        .whitening = Whitening::FromVariances({1, 2, 3, 4, 5}).value()}},
      {absl::StrCat("MAHALANOBIS inverse_covariance: [", absl::StrJoin(matrix, ","), "]"),
       {.kind = MetricKind::kMahalanobis,
        .whitening = Whitening::FromInverseCovariance(matrix).value()}}};
  metrics.insert(metrics.end(), others.begin(), others.end());
  ASSERT_EQ(metrics.size(), v1::MetricKind_MAX);

  for (const auto& [text, metric] : metrics) {
    SCOPED_TRACE(text);
    const PointSet& points = metric.kind == MetricKind::kHaversine ? places : wide;
    call().Load("a", points, absl::StrCat("metrics { kind: METRIC_KIND_", text, " }"));
    const std::string sides = "data { set: 'a' } queries { subset { set: 'a' ids: 2 } } ";
    const Answer row = call().Matrix(sides);
    const Answer nearest = call().Nearest(sides + "k: 6");
    ASSERT_THAT(nearest, Succeeds());
    long double sum = 0;
    long double tolerance = 0;
    for (const kernels::Neighbor& hit : nearest.lists.at(0)) {
      const Truth truth = TrueDistance({metric}, points, 2, points, hit.id);
      EXPECT_TRUE(truth.Allows(hit.distance)) << hit.id;
      EXPECT_TRUE(truth.Allows(row.entries.at(hit.id))) << hit.id;
      sum += truth.value;
      tolerance += 2 * truth.tolerance;
    }
    EXPECT_EQ(call().Radius(sides + "radius: inf").lists, nearest.lists);
    EXPECT_NEAR(call().Reduce(sides + "reduction: REDUCTION_SUM").total.value(), sum, tolerance);
    EXPECT_EQ(call().Reduce(sides + "reduction: REDUCTION_MAX").total.value(),
              nearest.lists[0].back().distance);
    call().Delete("a");
  }
}

TEST_P(MetricsTest, ParametersAreEstimatedOnceAndNeverFromQueries) {
  const SetResult created = call().Create(
      "name: 'fit' schema { dimension: 2 metrics { kind: METRIC_KIND_SEUCLIDEAN estimate: true } "
      "metrics { kind: METRIC_KIND_MAHALANOBIS estimate: true } }");
  EXPECT_TRUE(created.set.schema().metrics(1).estimate());
  call().Append("fit", Sample().view().Slice(0, 0));
  EXPECT_THAT(call().Matrix("data { set: 'fit' }"), IsInvalid("UNDEFINED_DISTANCE", "no rows"));

  call().Append("fit", Sample());
  const v1::Schema schema = call().Get("fit").set.schema();
  EXPECT_FALSE(schema.metrics(0).estimate());
  EXPECT_THAT(schema.metrics(0).variances(),
              ElementsAre(DoubleNear(4.0 / 3, 1e-14), DoubleNear(44.0 / 3, 1e-14)));
  EXPECT_EQ(schema.metrics(1).inverse_covariance_size(), 4);

  const std::string mahalanobis = "metric { kind: METRIC_KIND_MAHALANOBIS }";
  const auto is_mahalanobis = DoubleNear(0.8660254037844386, 1e-12);
  // An entry's last bits may depend on the set's other rows, but not on the other queries.
  const auto expect_as_fitted = [&] {
    const std::pair alone = {Distance(""), Distance(mahalanobis)};
    EXPECT_NEAR(alone.first, 0.9045340337332909, 1e-12);
    EXPECT_THAT(alone.second, is_mahalanobis);
    EXPECT_EQ(std::pair(Distance("", ", 100, 100"), Distance(mahalanobis, ", 100, 100")), alone);
  };
  expect_as_fitted();
  call().Append("fit", PointSet(kFloat64, {{500, -3}, {7, 900}, {1, 2}}));
  expect_as_fitted();

  const SetResult replaced = call().Write(
      {"header { set: 'fit' mode: WRITE_MODE_REPLACE } points { dimension: 2 float64: [0, 0] } "
       "commit { row_count: 1 }"});
  EXPECT_THAT(replaced.set.schema().metrics(0).variances(), IsEmpty());
  expect_as_fitted();

  // What GetSet shows is what a request can give.
  auto request = Parse<v1::MatrixRequest>(
      "data { points { dimension: 2 float64: [0, 0] } } "
      "queries { points { dimension: 2 float64: [1, 1] } }");
  *request.mutable_metric() = schema.metrics(1);
  EXPECT_THAT(call().Matrix(request).entries, ElementsAre(is_mahalanobis));
  EXPECT_NEAR(Distance("metric { kind: METRIC_KIND_SEUCLIDEAN variances: [0.5, 0.5] }"), 2, 1e-12);
}

TEST_P(MetricsTest, RowsThatAllowNoEstimateAreRefusedAndChangeNothing) {
  const auto write = [&](const std::string& kind, const std::string& values) {
    call().Create(absl::StrCat("name: '", kind,
                               "' schema { dimension: 2 metrics { kind: METRIC_KIND_", kind,
                               " estimate: true } }"));
    return call().Write(
        {absl::StrCat("header { set: '", kind, "' } points { dimension: 2 float64: [", values,
                      "] } commit { row_count: 3 }")});
  };
  EXPECT_THAT(write("MAHALANOBIS", "0, 0, 1, 2, 2, 4"), IsInvalid("UNDEFINED_DISTANCE", "olumn"));
  EXPECT_THAT(write("SEUCLIDEAN", "1, 5, 2, 5, 3, 5"), IsInvalid("UNDEFINED_DISTANCE", "olumn 1"));
  EXPECT_EQ(write("SEUCLIDEAN", "1, 5, 2, 7, 3, 9").set.version(), 2);
  EXPECT_THAT(call().Get("SEUCLIDEAN").set.schema().metrics(0).variances(), ElementsAre(1, 4));
}

TEST_P(MetricsTest, BadParametersAreRefused) {
  call().Load("ties", Ties());
  const auto query = [&](const std::string& metric) {
    return call().Matrix("data { set: 'ties' } metric { kind: METRIC_KIND_" + metric + " }");
  };
  const auto create = [&](const std::string& metric, const std::string& rest = "dimension: 2") {
    return call().Create("name: 'a' schema { metrics { kind: METRIC_KIND_" + metric + " } " + rest +
                         " }");
  };
  const auto invalid = [](const char* words) { return IsInvalid("INVALID_FIELD", words); };
  const auto undefined = [](const char* words) { return IsInvalid("UNDEFINED_DISTANCE", words); };
  EXPECT_THAT(query("SEUCLIDEAN"), invalid("needs variances"));
  EXPECT_THAT(query("SEUCLIDEAN estimate: true"), invalid("only for a schema"));
  EXPECT_THAT(query("SEUCLIDEAN variances: 1"), invalid("must have 2"));
  EXPECT_THAT(query("SEUCLIDEAN variances: [1, 0]"), undefined("olumn 1"));
  EXPECT_THAT(query("SEUCLIDEAN inverse_covariance: [1, 0, 0, 1]"), invalid("only for"));
  EXPECT_THAT(query("COSINE variances: [1, 1]"), invalid("only for"));
  EXPECT_THAT(query("MAHALANOBIS inverse_covariance: [1, 2, 2, 1]"), undefined("definite"));
  EXPECT_THAT(create("COSINE estimate: true"), invalid("only for"));
  EXPECT_THAT(create("SEUCLIDEAN"), invalid("either variances or estimate"));
  EXPECT_THAT(create("SEUCLIDEAN estimate: true variances: [1, 1]"), invalid("either"));
  EXPECT_THAT(create("SEUCLIDEAN estimate: true", "dimension: 1 box: 5"), undefined("box"));
  EXPECT_THAT(create("SEUCLIDEAN estimate: true", "dimension: 300000"), invalid("each query"));
  EXPECT_THAT(create("MAHALANOBIS estimate: true", "dimension: 257"), undefined("256"));
  EXPECT_THAT(create("SEUCLIDEAN estimate: true",
                     "dimension: 1 metrics { kind: METRIC_KIND_SEUCLIDEAN variances: 1 }"),
              invalid("only once"));
}

TEST_P(MetricsTest, PairedRowsCrossSegmentsAndSlices) {
  const PointSet a = Generate(Gaussian, kFloat64, 100, 3, 1);
  const PointSet b = Generate(Gaussian, kFloat64, 100, 3, 2);
  for (const int64_t window : {1 << 20, 56}) {
    Restart({.slices = {.window = window}});
    for (const auto& [name, points, cut] : {std::tuple{"a", a.view(), 70}, {"b", b.view(), 85}}) {
      call().Load(name, points.Slice(0, cut));
      call().Append(name, points.Slice(cut, 100 - cut));
    }
    const Answer answer = call().Matrix("data { set: 'a' } queries { set: 'b' } paired: true");
    ASSERT_EQ(answer.entries.size(), 100);
    EXPECT_EQ(answer.ids, answer.query_ids);
    for (int64_t i = 0; i < 100; ++i) {
      EXPECT_TRUE(TrueDistance({}, b, i, a, i).Allows(answer.entries[i])) << i;
    }
  }
}

TEST_P(MetricsTest, SimilarityAndPairsTakeAnySide) {
  call().Load("line", Line(10));
  const std::string sides =
      "data { subset { set: 'line' ids: [7, 1, 7] } } "
      "queries { points { dimension: 1 float32: [4, 0, 7] } } similarity: true ";
  const Answer paired = call().Matrix(sides + "paired: true");
  EXPECT_THAT(paired.entries, ElementsAre(0.25, 0.5, 1));
  EXPECT_THAT(paired.ids, ElementsAre(7, 1, 7));
  EXPECT_THAT(call().Matrix(sides).entries,
              ElementsAre(0.25, 0.25, 0.25, 0.125, 0.5, 0.125, 1, DoubleNear(1.0 / 7, 1e-7), 1));
  EXPECT_THAT(call().Matrix("data { subset { set: 'line' } } paired: true"), Succeeds());

  EXPECT_THAT(call().Matrix(sides + "metric { kind: METRIC_KIND_DOT }"),
              IsInvalid("INVALID_FIELD", "similarity"));
  EXPECT_THAT(
      call().Matrix("data { set: 'line' } queries { subset { set: 'line' ids: 1 } } paired: true"),
      IsInvalid("INVALID_FIELD", "1 and 10"));
}

}  // namespace
}  // namespace vernier::test
