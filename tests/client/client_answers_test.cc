// Blocking and asynchronous calls against a real server: alone, divided and on pipelines.
#include <array>
#include <cmath>
#include <future>
#include <span>
#include <string>
#include <thread>
#include <vector>

#include "client/client.h"
#include "gmock/gmock.h"
#include "tests/client/client_test.h"

namespace vernier::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class AnswersTest : public ClientTest {
 protected:
  std::array<Client, 3> EveryWay() const {
    return {client(), Splitter(), Connect({.pipelines = 2})};
  }
};
VERNIER_INSTANTIATE_BACKENDS(AnswersTest);

TEST_P(AnswersTest, EveryFormOfACallGivesTheStreamsAnswer) {
  const Points queries = At(Line(250));
  const Neighbors nearest = All(client().Nearest("line", queries, {.k = 3}));
  const Neighbors within = All(client().Radius("line", queries, {.radius = 2}));
  ASSERT_EQ(nearest.size(), 750);
  for (const Client& each : EveryWay()) {
    auto future = each.NearestAsync("line", queries, {.k = 3, .priority = Priority::kHigh});
    EXPECT_EQ(All(each.NearestTable("line", queries, {.k = 3}).value()), nearest);
    EXPECT_EQ(All(future.get().value()), nearest);
    EXPECT_EQ(All(each.RadiusTable("line", queries, {.radius = 2}).value()), within);
    EXPECT_EQ(All(each.RadiusAsync("line", queries, {.radius = 2}).get().value()), within);
    EXPECT_EQ(each.RadiusCountsAsync("line", queries, {.radius = 2}).get().value().counts,
              All(client().RadiusCounts("line", queries, {.radius = 2})));
    EXPECT_EQ(each.ReduceAsync("line", queries, {.k = 2}).get().value().value, 100 + 150 * 152);
    EXPECT_EQ(each.NearestTable("line", At({}), {}).value().size(), 0);
  }
}

TEST_P(AnswersTest, ATableJoinsAListThatSpansMessages) {
  Load("long", Line(150'000));
  const std::array<int64_t, 1> ids = {9};
  for (const Client& each : EveryWay()) {
    const RadiusOptions options = {.radius = INFINITY, .limit = 140'000, .distances = false};
    const NeighborTable table = each.RadiusTable("long", Subset{"long", ids}, options).value();
    ASSERT_EQ(table.size(), 1);
    ASSERT_EQ(table[0].ids.size(), 140'000);
    EXPECT_EQ(table[0].ids.back(), 139'999);
    EXPECT_EQ(table[0].query_id, 9);
    EXPECT_EQ(table[0].total, 150'000);
    EXPECT_TRUE(table[0].distances.empty());
  }
}

TEST_P(AnswersTest, ALargeTableComesInSharesAndItsMemoryIsReused) {
  std::vector<double> queries(30'001);
  std::vector<double> radii;
  Neighbors expected;
  for (int64_t i = 0; i < std::ssize(queries); ++i) {
    queries[i] = static_cast<double>(i % 100) + 0.25;
    radii.push_back(i % 3 == 0 ? 0 : 0.5);
    if (i % 3 != 0) expected.push_back({i, i % 100, 0.25});
  }
  NeighborTable table = client().RadiusTable("line", At(queries), {.radii = radii}).value();
  EXPECT_EQ(All(table), expected);

  const int64_t* memory = table[1].ids.data();
  table = client().NearestTable("line", At({7}), {}, std::move(table)).value();
  EXPECT_EQ(All(table), (Neighbors{{0, 7, 0}}));
  EXPECT_EQ(table[0].ids.data(), memory);

  queries.back() = NAN;
  EXPECT_THAT(
      std::string(client().RadiusTable("line", At(queries), {.radius = 1}).status().message()),
      HasSubstr("row 0 is query 20000"));
}

TEST_P(AnswersTest, AMatrixFillsTheCallersMemory) {
  constexpr int64_t kRows = 12'001;
  std::vector<int64_t> ids(kRows);
  for (int64_t i = 0; i < kRows; ++i) ids[i] = i * 7 % 100;
  std::vector<double> matrix(kRows * 100);
  const MatrixLabels labels =
      client().MatrixInto("line", Subset{"line", ids}, std::span(matrix)).value();
  EXPECT_EQ(labels.row_ids, ids);
  EXPECT_EQ(labels.column_ids.size(), 100);
  for (int64_t i = 0; i < kRows * 100; ++i) ASSERT_EQ(matrix[i], std::abs(ids[i / 100] - i % 100));

  std::array<float, 2> pairs = {};
  ASSERT_TRUE(client().MatrixInto(At({1, 2}), At({4, 9}), std::span(pairs), {.paired = true}).ok());
  EXPECT_THAT(pairs, ElementsAre(3, 7));
  EXPECT_THAT(std::string(client().MatrixInto("line", Self{}, std::span(pairs)).status().message()),
              HasSubstr("100 by 100 entries, but its memory holds 2"));
}

TEST_P(AnswersTest, AnAsynchronousCallOutlivesItsClientAndItsArguments) {
  for (const int pipelines : {0, 1}) {
    auto future = Connect({.pipelines = pipelines}).NearestAsync("line", At({4.25}), {});
    EXPECT_EQ(All(future.get().value()), (Neighbors{{0, 4, 0.25}}));
  }
}

TEST_P(AnswersTest, ThreadsSharePipelinesAndFailAlone) {
  const Client piped = Connect({.timeout = absl::Minutes(5), .pipelines = 2});
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&piped] {
      std::vector<Client::Future<NeighborTable>> futures(100);
      for (int id = 0; id < 100; ++id) {
        futures[id] = piped.NearestAsync("line", At({id % 10 == 0 ? NAN : id + 0.25}), {});
      }
      EXPECT_EQ(ReasonOf(piped.NearestTable("absent", At({0}), {}).status()), "SET_NOT_FOUND");
      for (int id = 0; id < 100; ++id) {
        const absl::StatusOr<NeighborTable> table = futures[id].get();
        EXPECT_EQ(absl::IsInvalidArgument(table.status()), id % 10 == 0) << table.status();
        if (id % 10 != 0) {
          EXPECT_EQ(All(table.value()), (Neighbors{{0, id, 0.25}}));
        }
      }
    });
  }
  threads.clear();
  EXPECT_EQ(client().GetStats().value().queries, 4 * 90);
}

}  // namespace
}  // namespace vernier::test
