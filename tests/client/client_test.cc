// The client library against a real server.
#include "client/client.h"

#include <array>
#include <chrono>
#include <cmath>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <variant>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/client/client_test.h"
#include "tests/client/files.h"
#include "tests/end_to_end/test_server.h"
#include "tests/support/backends.h"

namespace vernier::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

VERNIER_INSTANTIATE_BACKENDS(ClientTest);

TEST_P(ClientTest, ManagesSets) {
  const Schema schema = {.dimension = 2,
                         .type = DataType::kFloat32,
                         .metrics = {{MetricKind::kMinkowski, 3}, {MetricKind::kChebyshev}},
                         .box = {10, 0}};
  EXPECT_EQ(client().CreateSet("a", schema).value().version, 1);
  EXPECT_EQ(client().GetSet("a").value().schema, schema);
  EXPECT_EQ(ReasonOf(client().CreateSet("a", schema).status()), "SET_EXISTS");

  const std::vector<SetInfo> sets = client().ListSets().value();
  ASSERT_EQ(sets.size(), 2);
  EXPECT_EQ(sets[1].name, "line");
  EXPECT_EQ(sets[1].point_count, 100);

  EXPECT_EQ(client().DeleteSet("a"), absl::OkStatus());
  EXPECT_TRUE(absl::IsNotFound(client().GetSet("a").status()));
}

TEST_P(ClientTest, AppendsAndReplaces) {
  const std::array<uint8_t, 1> small = {200};
  const std::array<float, 1> large = {300};
  const std::array parts = {WriteBatch{PointsView(small, 1)}, WriteBatch{PointsView(large, 1)}};
  EXPECT_EQ(client().Write("line", parts).value().first_id, 100);
  EXPECT_EQ(All(client().Nearest("line", At({240}), {.k = 2})),
            (Neighbors{{0, 100, 40}, {0, 101, 60}}));

  EXPECT_EQ(client().Write("line", At({}), {.replace = true}).value().set.point_count, 0);
  EXPECT_THAT(All(client().Nearest("line", At({1}), {.k = 2})), IsEmpty());
}

TEST_P(ClientTest, AWriteOfManyMessagesIsAllOrNothing) {
  std::vector<double> values = Line(600'000);
  Load("long", values);
  values.back() = NAN;
  const absl::Status refused =
      client().Write("long", PointsView(values, 1), {.replace = true}).status();
  EXPECT_THAT(std::string(refused.message()), HasSubstr("599999"));
  EXPECT_EQ(All(client().Nearest("long", At({1e6}), {})), (Neighbors{{0, 599'999, 400'001}}));
  EXPECT_EQ(ReasonOf(client().Write("absent", PointsView(values, 1)).status()), "SET_NOT_FOUND");
}

TEST_P(ClientTest, NearestTakesEveryOptionAndSide) {
  EXPECT_EQ(All(client().Nearest("line", At({2.25, -5}), {.k = 3, .max_distance = 0.75})),
            (Neighbors{{0, 2, 0.25}, {0, 3, 0.75}}));
  EXPECT_EQ(All(client().Nearest(At({9, 2}), At({0}),
                                 {.k = 5, .metric = Metric{MetricKind::kSquaredEuclidean}})),
            (Neighbors{{0, 1, 4}, {0, 0, 81}}));
  const std::array<int64_t, 2> ids = {40, 7};
  EXPECT_EQ(All(client().Nearest(Subset{"line", ids}, Self{}, {.exclude_self = true})),
            (Neighbors{{0, 7, 33}, {1, 40, 33}}));
}

TEST_P(ClientTest, RadiusHasFourForms) {
  const Points queries = At({0, 500, 1});
  EXPECT_EQ(All(client().Radius("line", queries, {.radius = 1})),
            (Neighbors{{0, 0, 0}, {0, 1, 1}, {2, 1, 0}, {2, 0, 1}, {2, 2, 1}}));
  const std::array radii = {0.0, 402.0, 2.0};
  EXPECT_EQ(All(client().RadiusCounts("line", queries, {.radii = radii})),
            (std::vector<NeighborCount>{{0, 0, 1}, {1, 1, 2}, {2, 2, 4}}));
  EXPECT_THAT(client().RadiusUnion("line", queries, {.radius = 1}).value().ids,
              ElementsAre(0, 1, 2));

  const std::array<int64_t, 1> ids = {50};
  auto stream =
      client().Radius("line", Subset{"line", ids}, {.radius = 10, .limit = 2, .distances = false});
  const NeighborBatch batch = (*stream.begin()).value();
  ASSERT_EQ(batch.lists.size(), 1);
  EXPECT_EQ(batch.info.data_version, 2);
  EXPECT_EQ(batch.lists[0].query_id, 50);
  EXPECT_EQ(batch.lists[0].total, 21);
  EXPECT_THAT(batch.lists[0].ids, ElementsAre(50, 49));
  EXPECT_THAT(batch.lists[0].distances, IsEmpty());
}

TEST_P(ClientTest, AListSpansBatches) {
  Load("long", Line(150'000));
  std::vector<bool> continues;
  int64_t next = 0;
  for (const auto& batch : client().Radius("long", At({0}), {.radius = INFINITY})) {
    for (const NeighborList& list : batch.value().lists) continues.push_back(list.continues);
    for (const Neighbor& hit : *batch) ASSERT_EQ(hit.id, next++);
  }
  EXPECT_EQ(next, 150'000);
  ASSERT_GT(continues.size(), 2);
  EXPECT_EQ(std::ranges::find(continues, false), continues.end() - 1);
}

TEST_P(ClientTest, AMatrixPastOneMessageArrivesWhole) {
  const WholeMatrix matrix(
      client().Matrix(At(Line(1000)), At(Line(1100)), {.type = DataType::kFloat32}));
  EXPECT_TRUE(matrix.is_float32);
  ASSERT_EQ(matrix.entries.size(), 1'100'000);
  for (int i = 0; i < 1'100'000; ++i) ASSERT_EQ(matrix.entries[i], std::abs(i / 1000 - i % 1000));
}

TEST_P(ClientTest, SplittingChangesNoAnswer) {
  std::vector<double> radii;
  std::vector<int64_t> ids;
  for (int i = 0; i < 350; ++i) {
    radii.push_back(i % 3);
    ids.push_back(i * 7 % 100);
  }
  const Client split = Splitter();
  for (const Side& queries : {Side(At(Line(350))), Side(Subset{"line", ids})}) {
    EXPECT_EQ(All(split.Nearest("line", queries, {.k = 2})),
              All(client().Nearest("line", queries, {.k = 2})));
    EXPECT_EQ(All(split.Radius(At({3, 60, 340}), queries, {.radii = radii})),
              All(client().Radius(At({3, 60, 340}), queries, {.radii = radii})));
    EXPECT_EQ(All(split.RadiusCounts("line", queries, {.radii = radii})),
              All(client().RadiusCounts("line", queries, {.radii = radii})));
    EXPECT_EQ(split.RadiusUnion("line", queries, {.radii = radii}).value(),
              client().RadiusUnion("line", queries, {.radii = radii}).value());

    const WholeMatrix parts(split.Matrix("line", queries));
    const WholeMatrix whole(client().Matrix("line", queries));
    EXPECT_EQ(parts.info.query_count, 350);
    EXPECT_EQ(parts.entries, whole.entries);
    EXPECT_EQ(parts.row_ids, whole.row_ids);
    EXPECT_EQ(parts.column_ids, whole.column_ids);
  }
}

TEST_P(ClientTest, QueriesPassTheServersRequestLimit) {
  constexpr int64_t kDimension = 1024;
  constexpr int64_t kQueries = 8200;  // Just over 64 MiB.
  std::vector<double> queries(kQueries * kDimension);
  queries.back() = 3;
  const Points origin(std::vector<double>(kDimension), kDimension);
  const Neighbors found = All(client().Nearest(origin, PointsView(queries, kDimension), {}));
  ASSERT_EQ(found.size(), kQueries);
  EXPECT_EQ(found.back(), (Neighbor{kQueries - 1, 0, 3}));
}

TEST_P(ClientTest, AFailureInALaterRequestSaysWhereThatBegan) {
  std::vector<double> queries = Line(300);
  queries[205] = NAN;
  const absl::Status status = Outcome(Splitter().Nearest("line", At(queries), {}));
  EXPECT_THAT(std::string(status.message()), HasSubstr("row 0 is query 200"));
  EXPECT_THAT(ReasonOf(status), ::testing::Not(IsEmpty()));
}

TEST_P(ClientTest, ASplitStreamNeverMixesVersions) {
  Stream<MatrixBlock> matrix = Splitter().Matrix("line", At(Line(300)));
  Stream<NeighborBatch> lists = Splitter().Nearest("line", At(Line(300)), {});
  ASSERT_TRUE((*matrix.begin()).ok() && (*lists.begin()).ok());
  ASSERT_TRUE(client().Write("line", At({100})).ok());
  EXPECT_TRUE(absl::IsAborted(Outcome(std::move(matrix))));
  EXPECT_TRUE(absl::IsAborted(Outcome(std::move(lists))));
}

TEST_P(ClientTest, RefusesWhatItCannotSend) {
  const auto refusal = [](auto stream) {
    const absl::Status status = Outcome(std::move(stream));
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << status;
    return std::string(status.message());
  };
  const std::vector<double> many = Line(301);
  EXPECT_THAT(refusal(client().Nearest("line", PointsView(many, 2), {})), HasSubstr("whole rows"));
  EXPECT_THAT(refusal(client().Nearest("line", PointsView(many, 0), {})), HasSubstr("not 0"));
  EXPECT_THAT(refusal(client().Nearest(Self{}, "line", {})), HasSubstr("Self"));
  EXPECT_THAT(refusal(Splitter().Nearest(At(many), At({0}), {})), HasSubstr("load them as a set"));
  EXPECT_THAT(refusal(Splitter().Radius("line", Self{}, {.radii = many})), HasSubstr("by ids"));
  EXPECT_THAT(refusal(Splitter().Radius("line", At(Line(300)), {.radii = many})),
              HasSubstr("301 radii for 300 queries"));
}

TEST_P(ClientTest, ACallEndsAtItsTimeout) {
  EXPECT_TRUE(absl::IsDeadlineExceeded(
      Outcome(client().Nearest("line", Self{}, {.timeout = -absl::Seconds(1)}))));
  EXPECT_TRUE(
      absl::IsDeadlineExceeded(Connect({.timeout = -absl::Seconds(1)}).ListSets().status()));
}

TEST_P(ClientTest, AStreamOutlivesItsClientAndCanBeAbandoned) {
  Load("long", Line(200'000));
  {
    Stream<MatrixBlock> endless = Connect({}).Matrix("long", Self{});
    EXPECT_EQ((*endless.begin()).value().info.query_count, 200'000);
  }
  EXPECT_EQ(All(client().Nearest("long", At({7}), {})), (Neighbors{{0, 7, 0}}));
}

TEST_P(ClientTest, AReaderThatPausedTooLongIsToldSo) {
  const TestServer impatient(GetParam(), {.stall_timeout = std::chrono::milliseconds(20)});
  const Points points(std::vector<float>(100'000), 1);
  Stream<MatrixBlock> endless = Client(impatient.address()).Matrix(points, Self{});
  endless.begin();  // Waits until the call is open.
  while (impatient.server().usage().open_calls > 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  const absl::Status status = Outcome(std::move(endless));
  EXPECT_TRUE(absl::IsCancelled(status)) << status;
  EXPECT_THAT(std::string(status.message()), HasSubstr("--stall-timeout"));
}

TEST_P(ClientTest, ANarrowMatrixTakesItsQueriesAFewAtATime) {
  constexpr int kDimension = 1 << 22;
  const Points points(std::vector<uint8_t>(size_t{5} * kDimension), kDimension);
  std::vector<int64_t> first_rows;
  for (const auto& block : client().Matrix(points.Slice(0, 1), points)) {
    first_rows.push_back(block.value().first_row);
  }
  EXPECT_THAT(first_rows, ElementsAre(0, 4));
}

TEST_P(ClientTest, ThreadsShareAClient) {
  std::vector<std::jthread> threads(8);
  for (int t = 0; t < std::ssize(threads); ++t) {
    threads[t] = std::jthread([this, t] {
      for (int id = t; id < 100; id += 8) {
        EXPECT_EQ(All(client().Nearest("line", At({id + 0.25}), {})), (Neighbors{{0, id, 0.25}}));
      }
    });
  }
}

TEST(NoServerTest, EveryCallSaysWhereItLooked) {
  const Scratch scratch;
  const std::string address = "unix:" + (scratch.path() / "socket").string();
  const Client client(address, {.retry = {.max_attempts = 1}, .pipelines = 1});
  for (const absl::Status& status :
       {client.GetSet("a").status(), client.ListSets().status(),
        client.Write("a", At({1})).status(), Outcome(client.Nearest("a", Self{}, {})),
        client.NearestTable("a", At({1}), {}).status()}) {
    EXPECT_TRUE(absl::IsUnavailable(status)) << status;
    EXPECT_THAT(std::string(status.message()), HasSubstr("no server answers at " + address));
  }
}

TEST_P(ClientTest, JoinsTheReductionsOfSeveralRequests) {
  const std::vector<double> values = Line(250);
  const PointsView queries(values, 1);
  for (const Client& each : {client(), Splitter()}) {
    const auto total = [&](Reduction reduction) {
      return each.Reduce("line", queries, {.reduction = reduction, .k = 2}).value();
    };
    EXPECT_EQ(total(Reduction::kSum).value, 100 + 150 * 152);
    EXPECT_EQ(total(Reduction::kMean).count, 500);
    EXPECT_DOUBLE_EQ(total(Reduction::kMean).value.value_or(0), 45.8);
    EXPECT_EQ(total(Reduction::kMin).pair, (ReducedTotal::Pair{0, 0, 0}));
    EXPECT_EQ(total(Reduction::kMax).pair, (ReducedTotal::Pair{249, 249, 98}));
    EXPECT_THAT(each.PairCounts("line", queries, {.radii = {1000, 1}}).value(),
                ElementsAre(25'000, 299));

    const auto farthest = All(each.ReducePerQuery("line", queries, {.reduction = Reduction::kMax}));
    ASSERT_EQ(farthest.size(), 250);
    EXPECT_EQ(farthest.back(), (ReducedQuery{249, 249, 100, 249, 0}));
  }
}

TEST_P(ClientTest, NoPairsHaveOnlyASum) {
  const Subset none = {"line", {}};
  EXPECT_EQ(client().Reduce(none, At({1})).value().value, 0);
  EXPECT_THAT(All(client().ReducePerQuery(none, At({1}))), ElementsAre(ReducedQuery{.value = 0}));
  for (const Reduction reduction : {Reduction::kMean, Reduction::kMin}) {
    EXPECT_EQ(client().Reduce(none, At({1}), {.reduction = reduction}).value().value, std::nullopt);
    EXPECT_THAT(All(client().ReducePerQuery(none, At({1}), {.reduction = reduction})),
                ElementsAre(ReducedQuery{}));
  }
}

TEST_P(ClientTest, DividesBothSidesOfAPairedMatrix) {
  const std::vector<double> values = Line(120);
  const std::vector<int64_t> ids(120, 0);
  const WholeMatrix pairs(
      Splitter().Matrix(Subset{"line", ids}, PointsView(values, 1), {.paired = true}));
  EXPECT_EQ(pairs.entries, values);
  EXPECT_EQ(pairs.column_ids, ids);
  EXPECT_EQ(pairs.info.data_count, 120);
  EXPECT_TRUE(absl::IsInvalidArgument(
      Outcome(Splitter().Matrix("line", PointsView(values, 1), {.paired = true}))));
}

TEST_P(ClientTest, CarriesFittedParametersBothWays) {
  const Metric given = {.kind = MetricKind::kMahalanobis, .inverse_covariance = {4}};
  const Metric estimated = {.kind = MetricKind::kStandardizedEuclidean, .estimate = true};
  ASSERT_TRUE(client().CreateSet("fit", {.dimension = 1, .metrics = {given, estimated}}).ok());
  ASSERT_TRUE(client().Write("fit", At({0, 2, 4})).ok());
  EXPECT_THAT(client().GetSet("fit").value().schema.metrics,
              ElementsAre(given, Metric{.kind = estimated.kind, .variances = {4}}));
  EXPECT_EQ(client().Reduce("fit", At({0})).value().value, 12);
  EXPECT_EQ(client().Reduce("fit", At({0}), {.metric = Metric{estimated.kind}}).value().value, 3);
}

}  // namespace
}  // namespace vernier::test
