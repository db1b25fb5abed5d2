// Ids, labels, filters, and the calls that change and read points, against a real server.
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "client/client.h"
#include "gmock/gmock.h"
#include "tests/client/client_test.h"

namespace vernier::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Strings = std::vector<std::string>;

template <typename Items>
void Append(Items& all, const Items& more) {
  all.insert(all.end(), more.begin(), more.end());
}

struct Stored {
  explicit Stored(Stream<StoredPoints> stream) {
    for (const absl::StatusOr<StoredPoints>& piece : stream) {
      Append(values, ToFloat64(piece.value().points));
      Append(ids.ids, piece->ids.ids);
      Append(ids.string_ids, piece->ids.string_ids);
      Append(labels, piece->labels);
    }
  }

  std::vector<double> values;
  IdList ids;
  std::vector<Labels> labels;
};

std::string Name(int64_t point) { return "00" + std::to_string(point); }

// Each hit as "query>id".
void Describe(const NeighborList& list, Strings& hits) {
  for (const std::string& id : list.string_ids) {
    hits.push_back(std::string(list.query_string_id) + ">" + id);
  }
}

Strings Hits(const absl::StatusOr<NeighborTable>& table) {
  Strings hits;
  for (int64_t query = 0; query < table.value().size(); ++query) Describe((*table)[query], hits);
  return hits;
}

Strings Hits(Stream<NeighborBatch> stream) {
  Strings hits;
  for (const absl::StatusOr<NeighborBatch>& batch : stream) {
    for (const NeighborList& list : batch.value().lists) Describe(list, hits);
  }
  return hits;
}

class IdsTest : public ClientTest {
 protected:
  // The set "named": 200 points on a line, labelled "even" or "odd".
  Strings LoadNamed() const {
    Strings names;
    std::vector<Labels> labels;
    for (int i = 0; i < 200; ++i) {
      names.push_back(Name(i));
      labels.push_back({i % 2 == 0 ? "even" : "odd"});
    }
    client().CreateSet("named", {.dimension = 1, .id_type = IdType::kString}).value();
    client().Write("named", {.points = At(Line(200)), .ids = names, .labels = labels}).value();
    return names;
  }

  std::array<Client, 3> EveryWay() const {
    return {client(), Splitter(), Connect({.pipelines = 2})};
  }
};
VERNIER_INSTANTIATE_BACKENDS(IdsTest);

TEST_P(IdsTest, UpsertsDeletesReplacesAndReads) {
  const IdList ids = {5, INT64_MAX - 1};
  const std::vector<Labels> labels = {{"b", "a"}, {}};
  const WriteBatch batch = {.points = At({}), .ids = ids};
  EXPECT_THAT(client().Write("line", batch).status().message(), HasSubstr("2 ids for 0 points"));
  EXPECT_EQ(client()
                .Write("line", {.points = At({0.1, 0.2}), .ids = ids, .labels = labels})
                .value()
                .set.point_count,
            101);
  const Stored some(client().ReadPoints("line", {.ids = IdList{INT64_MAX - 1, 5, 6}}));
  EXPECT_THAT(some.values, ElementsAre(0.2, 0.1, 6));
  EXPECT_EQ(some.labels, (std::vector<Labels>{{}, {"a", "b"}, {}}));
  EXPECT_EQ(Stored(client().ReadPoints("line", {.filter = {.all_labels = {"a", "b"}}})).ids,
            IdList{5});
  EXPECT_TRUE(Stored(client().ReadPoints("line", {.ids = IdList()})).ids.empty());

  for (int attempt = 0; attempt < 2; ++attempt) {
    const DeleteResult deleted =
        client().DeletePoints("line", {5, 777}, {.request_id = "r"}).value();
    EXPECT_EQ(deleted.deleted_count, 1);
    EXPECT_EQ(deleted.version, 4);
  }
  EXPECT_EQ(ReasonOf(Outcome(client().ReadPoints("line", {.ids = IdList{5}}))), "POINT_NOT_FOUND");
  client().Write("line", {.points = At({1, 2}), .ids = ids}, {.replace = true}).value();
  EXPECT_EQ(Stored(client().ReadPoints("line")).ids, ids);
}

TEST_P(IdsTest, AReadJoinsRowsThatSpanMessages) {
  const std::vector<double> values = Line(3 * 200'000);
  const std::vector<Labels> labels = {{}, {"x"}, {}};
  client().CreateSet("wide", {.dimension = 200'000, .ephemeral = true}).value();
  client().Write("wide", {.points = PointsView(values, 200'000), .labels = labels}).value();
  const Stored all(client().ReadPoints("wide"));
  EXPECT_TRUE(all.values == values);
  EXPECT_EQ(all.labels, labels);
}

TEST_P(IdsTest, ASourceThatFailsWritesNothing) {
  const Points point = At({7});
  for (const int batches : {0, 2, 20}) {
    for (const bool fails : {true, false}) {
      const int64_t before = client().GetSet("line").value().point_count;
      int left = batches;
      const auto source = [&]() -> absl::StatusOr<std::optional<WriteBatch>> {
        if (left-- > 0) return WriteBatch{.points = point};
        if (fails) return absl::UnavailableError("no more");
        return std::nullopt;
      };
      EXPECT_EQ(client().WriteFrom("line", source).status().message(), fails ? "no more" : "");
      EXPECT_EQ(client().GetSet("line").value().point_count, before + (fails ? 0 : batches));
    }
  }
}

TEST_P(IdsTest, EverySearchTakesFiltersAndGivesStringIds) {
  const Strings names = LoadNamed();
  const Subset queries = {"named", names};
  const Filter odd = {.any_labels = {"odd"}};
  // Each query is denied the odd points below it and itself, so that the next odd one is nearest.
  std::vector<IdList> denied;
  Strings expected;
  for (int i = 0; i < 200; ++i) {
    denied.push_back({Name(i), Name(i - 1), Name(i - 2)});
    if (i < 199) expected.push_back(Name(i) + ">" + Name(i + 1 + i % 2));
  }
  const NearestOptions nearest = {
      .k = 1, .max_distance = 2, .filter = odd, .denied_per_query = denied};
  const RadiusOptions radius = {.radius = 2, .filter = odd, .denied_per_query = denied};
  for (const Client& each : EveryWay()) {
    EXPECT_EQ(Hits(each.Nearest("named", queries, nearest)), expected);
    EXPECT_EQ(Hits(each.NearestTable("named", queries, nearest)), expected);
    EXPECT_EQ(Hits(each.NearestAsync("named", queries, nearest).get()), expected);
    EXPECT_EQ(Hits(each.Radius("named", queries, radius)), expected);
    EXPECT_EQ(Hits(each.RadiusTable("named", queries, radius)), expected);
    EXPECT_EQ(Hits(each.RadiusAsync("named", queries, radius).get()), expected);
    EXPECT_EQ(each.RadiusCountsAsync("named", queries, radius).get().value().query_string_ids,
              names);
    EXPECT_EQ(each.RadiusUnion("named", queries, radius).value().string_ids.size(), 100);
    EXPECT_THAT(
        each.PairCounts("named", queries, {.radii = {2}, .filter = odd, .denied_per_query = denied})
            .value(),
        ElementsAre(199));

    const ReduceOptions least = {
        .reduction = Reduction::kMin, .filter = odd, .denied_per_query = denied};
    const ReducedTotal total = each.ReduceAsync("named", queries, least).get().value();
    EXPECT_EQ(total.pair.value().query_string_id + ">" + total.pair->string_id, expected[0]);
    Strings pairs;
    for (const auto& batch : each.ReducePerQuery("named", queries, least)) {
      for (size_t i = 0; i < batch.value().queries.size(); ++i) {
        pairs.push_back(batch->query_string_ids.at(i) + ">" + batch->string_ids.at(i));
      }
    }
    pairs.pop_back();
    EXPECT_EQ(pairs, expected);
  }
}

TEST_P(IdsTest, AMatrixTakesAFilterAndNamesItsSides) {
  const Strings names = LoadNamed();
  const Filter filter = {
      .no_labels = {"odd"}, .allowed = IdList{"004", "002", "003", "006"}, .denied = {"006"}};
  for (const Client& each : EveryWay()) {
    std::vector<double> entries(400);
    const MatrixLabels labels =
        each.MatrixInto("named", Subset{"named", names}, std::span(entries), {.filter = filter})
            .value();
    EXPECT_EQ(labels.row_string_ids, names);
    EXPECT_THAT(labels.column_string_ids, ElementsAre("002", "004"));
    EXPECT_EQ(entries.back(), 195);
  }
  EXPECT_TRUE(All(client().Nearest("line", At({0}), {.filter = {.allowed = IdList()}})).empty());
}

TEST_P(IdsTest, SharesKeepTheirQueriesDeniedIds) {
  std::vector<IdList> denied;
  denied.reserve(10);
  for (int64_t i = 0; i < 10; ++i) denied.push_back({i, i - 1});
  const NeighborTable table =
      client()
          .NearestTable("line", At(Line(10)), {.k = 1'000'000, .denied_per_query = denied})
          .value();
  for (int64_t i = 0; i < 10; ++i) EXPECT_EQ(table[i].ids.front(), i + 1);
}

TEST_P(IdsTest, RefusesWhatCannotBeSent) {
  const auto message = [](const absl::Status& status) { return std::string(status.message()); };
  const Points many = At(Line(250));
  const std::vector<IdList> two(2);
  const std::vector<IdList> large = {std::vector<int64_t>(500)};
  EXPECT_THAT(message(Outcome(Splitter().Nearest("line", many, {.denied_per_query = two}))),
              HasSubstr("2 lists of denied ids for 250"));
  EXPECT_THAT(message(Outcome(Splitter().Nearest("line", At({0}), {.denied_per_query = large}))),
              HasSubstr("deny fewer"));
  EXPECT_THAT(message(Outcome(Splitter().Nearest("line", many, {.filter = {.denied = large[0]}}))),
              HasSubstr("too large"));
  EXPECT_THAT(
      message(Outcome(Splitter().Matrix(many, many, {.paired = true, .filter = {.denied = {1}}}))),
      HasSubstr("one request"));
  EXPECT_THAT(message(Splitter().DeletePoints("line", large[0]).status()),
              HasSubstr("several calls"));
  EXPECT_THAT(message(Outcome(client().Nearest("line", many, {.filter = {.no_labels = {"\xff"}}}))),
              HasSubstr("UTF-8"));
}

}  // namespace
}  // namespace vernier::test
