// Ids, labels, filters, deletion and reading back; and what a full or faulty machine does to them.
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tests/end_to_end/service_test.h"
#include "tests/support/generate.h"

namespace vernier::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr char kFromZero[] = "data { set: 'line' } queries { points { dimension: 1 float64: 0 } } ";
constexpr char kStrings[] = "name: 'line' schema { dimension: 1 id_type: ID_TYPE_STRING }";

class LiveTest : public ServiceTest {
 protected:
  // Writes to the set "line" in one message.
  SetResult Put(const std::vector<double>& values, const std::string& rest = "",
                const std::string& header = "") {
    auto message = Parse<v1::WritePointsRequest>(
        absl::StrCat("header { set: 'line' ", header, " } points { dimension: 1 } ", rest));
    message.mutable_points()->mutable_float64()->Add(values.begin(), values.end());
    message.mutable_commit()->set_row_count(std::ssize(values));
    return call().Write({message});
  }

  Answer Nearest(const std::string& rest) { return call().Nearest(kFromZero + rest); }
  Answer Read(const std::string& rest = "") { return call().Read("set: 'line' " + rest); }
};
VERNIER_INSTANTIATE_BACKENDS(LiveTest);

TEST_P(LiveTest, AnAllowListThatIsPresentButEmptyAllowsNothing) {
  call().Load("line", Line(100));
  EXPECT_THAT(Nearest("k: 3 filter { allowed { ids: [97, 40, 555] } }").Ids(0),
              ElementsAre(40, 97));
  EXPECT_THAT(Nearest("k: 3 filter { allowed {} }").Ids(0), IsEmpty());
  EXPECT_THAT(Nearest("k: 3 filter {}").Ids(0), ElementsAre(0, 1, 2));
}

TEST_P(LiveTest, ADeletedIdCanBeWrittenAgain) {
  call().Load("line", PointSet(kFloat64, {{0}, {10}, {20}}));
  EXPECT_EQ(call().DeletePoints("set: 'line' ids { ids: [2, 2, 9] }").deleted, 1);
  EXPECT_THAT(Read("ids { ids: 2 }"), FailsWith(grpc::NOT_FOUND, "POINT_NOT_FOUND", "has 2"));
  ASSERT_THAT(Put({4}, "ids { ids: 2 }"), Succeeds());
  EXPECT_THAT(
      call()
          .Nearest("k: 5 data { set: 'line' } queries { points { dimension: 1 float64: 5 } }")
          .lists,
      ElementsAre(List{{1, 2}, {5, 0}, {5, 1}}));
}

TEST_P(LiveTest, TheLargestKNeedsLittleMemory) {
  Restart({.staging_memory = 100'000, .reply_memory = 100'000});
  call().Load("line", PointSet(kFloat64, {{2}, {9}}));
  EXPECT_THAT(Nearest("k: 9223372036854775807").Ids(0), ElementsAre(0, 1));
}

TEST_P(LiveTest, StringIdsStayTextAndTieInTheOrderOfFirstWriting) {
  ASSERT_THAT(call().Create(kStrings), Succeeds());
  Put({1, -1, 1}, "ids { string_ids: ['z', '00501', '501'] }");
  Put({-1}, "ids { string_ids: 'z' } labels { labels: ['b', 'a', 'b'] }");
  EXPECT_THAT(Nearest("k: 9").string_ids, ElementsAre("z", "00501", "501"));
  call().DeletePoints("set: 'line' ids { string_ids: '00501' }");
  Put({1}, "ids { string_ids: '00501' }");
  Reboot();
  EXPECT_THAT(call().Matrix(kFromZero).string_ids, ElementsAre("z", "501", "00501"));
  EXPECT_THAT(Read("ids { string_ids: 'z' }").labels, ElementsAre(ElementsAre("a", "b")));
  const auto pair = call().Reduce("data { set: 'line' } reduction: REDUCTION_MAX").total.pair();
  EXPECT_EQ(pair.query_string_id() + " " + pair.string_id(), "z 501");
}

TEST_P(LiveTest, BadIdsLabelsAndFiltersAreRefusedAndChangeNothing) {
  call().Load("line", Line(2));
  const std::string long_text(257, 'x');
  const auto invalid = [](const char* words) { return IsInvalid("INVALID_FIELD", words); };
  EXPECT_THAT(Put({1, 2, 3}, "ids { ids: [7, 8, 7] }"),
              IsInvalid("DUPLICATE_ID", "7 is in both row 0 and row 2"));
  EXPECT_THAT(Put({1, 2}, "ids { ids: 7 }"), invalid("1 ids for 2 rows"));
  EXPECT_THAT(call().Write({"header { set: 'line' } points { dimension: 1 float32: 1 }",
                            "points { dimension: 1 float32: 1 } ids { ids: 9 }"}),
              invalid("or none of them"));
  EXPECT_THAT(Put({1}, "ids { ids: -9223372036854775808 }"), invalid("cannot be an id"));
  EXPECT_THAT(Put({1}, "ids { string_ids: 'a' }"), invalid("use ids"));
  EXPECT_THAT(Put({1, 2}, "labels {}"), invalid("1 lists for 2 rows"));
  EXPECT_THAT(Put({1}, "labels { labels: '" + long_text + "' }"), invalid("Row 0 has the label"));
  EXPECT_THAT(Put({1}, "", "request_id: '" + long_text + "'"), invalid("the most is 128"));
  EXPECT_THAT(Nearest("k: 1 filter { no_labels: '' }"), invalid("filter.no_labels"));
  EXPECT_THAT(Nearest("k: 1 filter { denied { string_ids: 'a' } }"), invalid("use ids"));
  EXPECT_THAT(Nearest("k: 1 denied_per_query {} denied_per_query {}"), invalid("has 2 lists"));
  EXPECT_EQ(call().Get("line").set.version(), 2);

  call().Delete("line");
  call().Create(kStrings);
  EXPECT_THAT(Put({1}), invalid("as the set has string ids"));
  EXPECT_THAT(Put({1}, "ids { string_ids: '" + long_text + "' }"), invalid("from 1 to 256"));
  EXPECT_THAT(call().DeletePoints("set: 'line' ids { ids: 0 }"), invalid("use string_ids"));
}

TEST_P(LiveTest, ARetryGetsTheFirstAnswerAndWritesNothing) {
  call().Load("line", Line(2));
  for (int attempt = 0; attempt < 2; ++attempt) {
    const SetResult written = Put({7}, "", "request_id: 'a'");
    EXPECT_EQ(written.first_id, 2);
    EXPECT_EQ(written.version, 3);
    EXPECT_EQ(call().DeletePoints("set: 'line' ids { ids: 0 } request_id: 'b'").deleted, 1);
    Reboot();
  }
  EXPECT_THAT(Put({8}, "", "request_id: 'a'"), IsInvalid("REQUEST_ID_REUSED", "version 3"));
  EXPECT_THAT(Read().entries, ElementsAre(1, 7));
}

TEST_P(LiveTest, OnlyTheLivePointsThatPassMustSuitTheMetric) {
  call().Load("line", Line(3));
  const std::string cosine =
      "k: 1 metric { kind: METRIC_KIND_COSINE } data { set: 'line' } "
      "queries { points { dimension: 1 float64: 1 } } ";
  EXPECT_THAT(call().Nearest(cosine), IsInvalid("UNDEFINED_DISTANCE", "id 0"));
  EXPECT_THAT(call().Nearest(cosine + "filter { denied { ids: 0 } }").Ids(0), ElementsAre(1));
  call().DeletePoints("set: 'line' ids { ids: 0 }");
  EXPECT_THAT(call().Nearest(cosine).Ids(0), ElementsAre(1));
}

TEST_P(LiveTest, AFilterOnInlineDataGoesByPosition) {
  const Answer matrix = call().Matrix(
      "data { points { dimension: 1 float64: [0, 5, 7] } } filter { denied { ids: 1 } }");
  EXPECT_THAT(matrix.ids, ElementsAre(0, 2));
  EXPECT_THAT(matrix.entries, ElementsAre(0, 7, 5, 2, 7, 0));
}

TEST_P(LiveTest, PipedQueriesEachKeepTheirOwnFilter) {
  call().Load("line", Line(300));
  v1::PipelineRequest message;
  for (int tag = 0; tag < 200; ++tag) {
    const std::string rest = tag % 3 == 0
                                 ? absl::StrCat("filter { allowed { ids: ", tag / 6, " } }")
                             : tag % 3 == 1 ? "denied_per_query { ids: [1, 0] }"
                                            : "";
    *message.add_queries() = Parse<v1::TaggedQuery>(
        absl::StrCat("tag: ", tag, " nearest { k: 1 ", kFromZero, rest, "}"));
  }
  const Answers answers = call().Pipe({message});
  for (int tag = 0; tag < 200; ++tag) {
    EXPECT_THAT(answers.by_tag.at(tag).Ids(0), ElementsAre(tag % 3 == 0   ? tag / 6
                                                           : tag % 3 == 1 ? 2
                                                                          : 0));
  }
}

TEST_P(LiveTest, RowsAndLongStringIdsSpanMessagesOfAtMostOneMebibyte) {
  const PointSet wide = Generate(Gaussian, kFloat64, 2, 200'000, /*seed=*/1);
  call().Load("wide", wide);
  const auto* values = wide.view().Row<double>(0);
  EXPECT_TRUE(call().Read("set: 'wide'").entries == std::vector(values, values + 400'000));

  constexpr int kRows = 4500;
  ASSERT_THAT(call().Create(kStrings), Succeeds());
  auto message = Parse<v1::WritePointsRequest>("header { set: 'line' }");
  std::vector<std::string> ids;
  for (int row = 0; row < kRows; ++row) {
    ids.push_back(std::to_string(row));
    ids.back().resize(256, 'x');
    message.mutable_ids()->add_string_ids(ids.back());
    message.add_labels()->add_labels(ids.back());
  }
  *message.mutable_points() = ToPoints(Line(kRows));
  message.mutable_commit()->set_row_count(kRows);
  ASSERT_THAT(call().Write({message}), Succeeds());
  const std::string around = std::string(kFromZero) + "radius: inf form: RADIUS_FORM_UNION";
  for (const Answer& answer :
       {Read(), Nearest("k: 9999"), call().Matrix(kFromZero), call().Radius(around)}) {
    EXPECT_TRUE(answer.string_ids == ids);
  }
  const std::string each = "data { points { dimension: 1 float64: 0 } } queries { set: 'line' } ";
  for (const Answer& answer :
       {call().Nearest(each + "k: 1"), call().Radius(each + "radius: 1 form: RADIUS_FORM_COUNTS"),
        call().Reduce(each + "per_query: true reduction: REDUCTION_MIN")}) {
    EXPECT_TRUE(answer.query_string_ids == ids);
  }
}

TEST_P(LiveTest, AFullDiskOrAFailedSyncFailsTheWriteAndLeavesTheSet) {
  call().Load("line", Line(2));
  const auto fail = [&](const std::string& which, const absl::Status& error) {
    disk().SetHook([=](const std::string& operation, const std::string& /*path*/) {
      return operation == which ? error : absl::OkStatus();
    });
  };
  fail("Append", absl::ResourceExhaustedError("No space."));
  EXPECT_THAT(Put({5}), FailsWith(grpc::RESOURCE_EXHAUSTED, "DISK_FULL", "No space."));
  disk().SetHook({});
  EXPECT_THAT(Put({6}), Succeeds());
  fail("Sync", absl::FailedPreconditionError("I/O error."));
  EXPECT_THAT(Put({7}), FailsWith(grpc::FAILED_PRECONDITION, "STORAGE_FAULT", "I/O error."));
  disk().SetHook({});
  EXPECT_THAT(Put({8}), FailsWith(grpc::FAILED_PRECONDITION, "STORAGE_FAULT", "restarts"));
  EXPECT_THAT(Read().entries, ElementsAre(0, 1, 6));
  Reboot();
  EXPECT_THAT(Put({9}), Succeeds());
  EXPECT_THAT(Read().entries, ElementsAre(0, 1, 6, 9));
}

TEST_P(LiveTest, ADamagedSetReportsDataLossAndTheOthersServe) {
  call().Load("damaged", Line(100));
  const auto files = disk().Files();
  call().Load("line", Line(2));
  for (auto [path, contents] : files) {
    if (path.ends_with(".seg")) disk().Put(path, contents.replace(300, 1, "?"));
  }
  Reboot();
  EXPECT_THAT(call().Nearest("k: 1 data { set: 'damaged' }"),
              FailsWith(grpc::DATA_LOSS, "SET_DAMAGED", ".seg fails a checksum"));
  EXPECT_THAT(call().ListNames(), ElementsAre("damaged", "line"));
  EXPECT_THAT(Nearest("k: 1").Ids(0), ElementsAre(0));
}

TEST_P(LiveTest, WhatDoesNotFitTheDeviceIsRefusedAndChangesNothing) {
  const auto small = kernels::Engine::Create(GetParam(), {.memory_bytes = 8 << 20}).value();
  const PointSet large = Generate(Gaussian, kFloat64, 1100, 1000, /*seed=*/1);
  call().Load("large", large);
  Reboot({}, *small);
  const auto refused = FailsWith(grpc::RESOURCE_EXHAUSTED, "OUT_OF_MEMORY", "bytes");
  EXPECT_THAT(call().Get("large"), refused);
  call().Load("line", large.view().Slice(0, 2));
  auto message = Parse<v1::WritePointsRequest>(
      "header { set: 'line' mode: WRITE_MODE_REPLACE } commit { row_count: 1100 }");
  *message.mutable_points() = ToPoints(large);
  EXPECT_THAT(call().Write({message}), refused);
  EXPECT_THAT(Read().ids, ElementsAre(0, 1));
  Reboot();
  EXPECT_EQ(call().Get("large").set.point_count(), 1100);
}

TEST_P(LiveTest, AMessageThatWouldSwellWhenParsedIsRefusedFirst) {
  Restart({.staging_memory = 2'000'000});
  call().Load("line", Line(2));
  auto request = Parse<v1::NearestRequest>(std::string(kFromZero) + "k: 1");
  for (int i = 0; i < 50'000; ++i) request.add_denied_per_query();
  EXPECT_THAT(call().Nearest(request),
              FailsWith(grpc::RESOURCE_EXHAUSTED, "OUT_OF_MEMORY", "2000000 allowed"));
}

}  // namespace
}  // namespace vernier::test
