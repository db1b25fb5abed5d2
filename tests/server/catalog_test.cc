#include "server/catalog/catalog.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/catalog/compaction.h"
#include "server/catalog/filter.h"
#include "tests/server/catalog_rig.h"
#include "tests/support/backends.h"

namespace vernier::server {
namespace {

using test::Change;
using test::Points;
using ::testing::HasSubstr;

constexpr Write::Kind kDelete = Write::Kind::kDelete;
constexpr Write::Kind kReplace = Write::Kind::kReplace;
constexpr Write::Kind kUpsert = Write::Kind::kUpsert;
constexpr LayoutOptions kSmall = {.tail_rows = 4, .growth = 4, .slack_bytes = 0};

Points Range(int first, int count, double value = 0) {
  Points points;
  for (int id = first; id < first + count; ++id) points.push_back({std::to_string(id), value});
  return points;
}

// The set "n" has int64 ids, and "s" has strings.
class CatalogTest : public test::BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    ASSERT_TRUE(rig_.emplace(engine(), kSmall).Start().ok());
    ASSERT_TRUE(rig().Create("n").ok() && rig().Create("s", true).ok());
  }

  test::CatalogRig& rig() { return *rig_; }
  Written Make(const Change& change) { return rig().Make(change).value(); }
  void Restart() { ASSERT_EQ(rig().Start(), absl::OkStatus()); }

  int64_t BytesOnDisk() {
    int64_t bytes = 0;
    for (const auto& [path, contents] : rig().disk().Files()) {
      if (path != "data/CHANGES") bytes += std::ssize(contents);
    }
    return bytes;
  }

 private:
  std::optional<test::CatalogRig> rig_;
};
VERNIER_INSTANTIATE_BACKENDS(CatalogTest);

TEST_P(CatalogTest, AVersionOutlivesLaterWritesAndTheSet) {
  const Version first = Make({"n", {{"", 1}, {"", 2}}}).set;
  Make({"n", {{"0", 7}}});
  EXPECT_EQ(rig().Read(*Make({"n", {{"", 9}}, kReplace}).set), (Points{{"0", 9}}));
  EXPECT_EQ(rig().Latest("n")->version, 4);
  ASSERT_TRUE(rig().catalog().Delete("n").ok());
  EXPECT_EQ(rig().Read(*first), (Points{{"0", 1}, {"1", 2}}));
}

TEST_P(CatalogTest, AWriteNeverLandsInALaterSetOfTheSameName) {
  const Version old = rig().Latest("n");
  ASSERT_TRUE(rig().catalog().Delete("n").ok() && rig().Create("n").ok());
  absl::Status status;
  rig().catalog().Submit(*old->schema, {}, [&](const auto& done) { status = done.status(); });
  EXPECT_EQ(status.code(), absl::StatusCode::kNotFound);
}

TEST_P(CatalogTest, TheCounterStaysAboveEveryIdUntilTheSetIsReplaced) {
  Make({"n", {{"41", 1}, {"-5", 2}}});
  Make({"n", {{"41"}}, kDelete});
  Restart();
  EXPECT_EQ(Make({"n", {{"", 3}}}).result, 42);
  Make({"n", {{"9223372036854775807", 4}}});
  Restart();
  EXPECT_EQ(rig().Make({"n", {{"", 5}}}).status().code(), absl::StatusCode::kOutOfRange);
  EXPECT_EQ(Make({"n", {{"", 6}}, kReplace}).result, 0);
}

TEST_P(CatalogTest, WritesThatArriveTogetherShareTheirSyncsAndSeeEachOther) {
  int syncs = 0;
  rig().disk().SetHook([&](const std::string& operation, const std::string& /*path*/) {
    syncs += operation.starts_with("Sync") ? 1 : 0;
    return absl::OkStatus();
  });
  const auto outcomes = rig().Together({{"s", {{"a", 1}, {"b", 2}}},
                                        {"s", {{"c", 3}, {"c", 4}}},
                                        {"s", {{"a"}, {"a"}, {"c"}}, kDelete},
                                        {"s", {{"a", 5}, {"b", 6, "x"}}}});
  rig().disk().SetHook({});
  EXPECT_EQ(syncs, 3);
  EXPECT_THAT(outcomes[1].status().ToString(), HasSubstr("both row 0 and row 1"));
  EXPECT_EQ(outcomes[2]->result, 1);
  EXPECT_EQ(outcomes[3]->version, 4);
  const Points expected = {{"b", 6, "x"}, {"a", 5}};
  EXPECT_EQ(rig().Read("s"), expected);
  Restart();
  EXPECT_EQ(rig().Read("s"), expected);
}

TEST_P(CatalogTest, AWriteThatFitsDoesNotFailForItsCompany) {
  const Budget::Lease most = rig().host().Overdraw(rig().host().available() - 20'000);
  Points labelled(1000, {"", 1, std::string(100, 'x')});
  const auto outcomes = rig().Together({{"n", labelled}, {"n", {{"", 2}}}});
  EXPECT_EQ(outcomes[0].status().code(), absl::StatusCode::kResourceExhausted);
  EXPECT_EQ(rig().Read("n"), (Points{{"0", 2}}));
}

TEST_P(CatalogTest, ASmallWriteDoesNotCopyTheLongLabelsBeforeIt) {
  test::CatalogRig narrow(engine(), {.tail_bytes = 1000});
  ASSERT_TRUE(narrow.Start().ok() && narrow.Create("n").ok());
  ASSERT_TRUE(narrow.Make({"n", Points(10, {"", 1, std::string(200, 'x')})}).ok());
  EXPECT_EQ(narrow.Make({"n", {{"", 2}}}).value().set->segments.size(), 2);
  EXPECT_EQ(narrow.Make({"n", {{"", 3}}}).value().set->segments.size(), 2);
}

TEST_P(CatalogTest, ARequestIdOutlivesReplacementCheckpointAndRestart) {
  const Change first = {"n", {{"", 1}}, kUpsert, "once"};
  Make({"n", Range(0, 3)});
  const auto twice = rig().Together({first, first});
  EXPECT_EQ(twice[1]->version, twice[0]->version);
  Make({"n", Range(0, 2000), kReplace});
  Make({"n", Range(1, 1999), kDelete});
  rig().Settle();
  ASSERT_LT(BytesOnDisk(), 1000);
  Restart();
  const Written retried = Make(first);
  EXPECT_EQ(retried.version, 3);
  EXPECT_EQ(retried.result, 3);
  EXPECT_EQ(rig().Read("n"), Range(0, 1));
  EXPECT_THAT(rig().Make({"n", {{"", 2}}, kUpsert, "once"}).status().ToString(),
              HasSubstr("another request"));
}

TEST_P(CatalogTest, SmallWritesPileUpNeitherAsSegmentsNorAsFilesNorAsBytes) {
  Make({"n", Range(0, 100)});
  for (int write = 0; write < 400; ++write) {
    Make({"n", Range(write * 37 % 99, 2, write)});
    rig().Settle();
    ASSERT_LE(rig().Latest("n")->segments.size(), 4);
    // A lock, the change log, two manifests and three segment files.
    ASSERT_LE(rig().disk().Files().size(), 7);
    ASSERT_LE(BytesOnDisk(), 8000);
  }
  const Points points = rig().Read("n");
  Restart();
  EXPECT_EQ(rig().Read("n"), points);
}

TEST_P(CatalogTest, ASmallWriteLeavesALargeSegmentAndItsFileAlone) {
  const Version large = Make({"n", Range(0, 10'000)}).set;
  const int64_t bytes = BytesOnDisk();
  Make({"n", Range(5, 2, 1)});
  EXPECT_EQ(rig().Settle(), 0);
  EXPECT_EQ(rig().Latest("n")->segments[0].segment, large->segments[0].segment);
  EXPECT_LT(BytesOnDisk() - bytes, 100);
}

TEST_P(CatalogTest, WhatDiesDuringAMergeStaysDead) {
  Make({"n", Range(0, 5)});
  Make({"n", Range(5, 5)});
  Make({"n", Range(10, 5)});
  const Version before = Make({"n", {{"0"}}, kDelete}).set;
  const size_t all[] = {0, 1, 2};
  const Merge merge = Merge::Run(*before, all, {engine(), rig().host(), kSmall}).value();
  Make({"n", Range(5, 5), kDelete});
  Snapshot after = *Make({"n", {{"2", 7, "x"}}}).set;
  const Points expected = rig().Read(after);
  ASSERT_TRUE(merge.Install(after, engine()).ok());
  EXPECT_EQ(after.segments.size(), 2);
  EXPECT_EQ(rig().Read(after), expected);
}

TEST_P(CatalogTest, WhatIsDeletedDuringACheckpointStaysDeleted) {
  for (const bool replace : {false, true}) {
    Make({"n", Range(0, 2), kReplace});
    Make({"n", Range(2, 1000)});
    Make({"n", Range(4, 998), kDelete});
    Make({"n", {{"0"}}, kDelete});
    bool interrupted = false;
    rig().disk().SetHook([&](const std::string& operation, const std::string& /*path*/) {
      if (operation == "Append" && !std::exchange(interrupted, true)) {
        Make(replace ? Change{"n", {{"1"}, {"3"}}, kReplace} : Change{"n", {{"2"}}, kDelete});
      }
      return absl::OkStatus();
    });
    rig().Settle();
    rig().disk().SetHook({});
    ASSERT_TRUE(interrupted);
    EXPECT_LT(BytesOnDisk(), 1000);
    Restart();
    EXPECT_EQ(rig().Read("n"), (Points{{"1"}, {"3"}}));
  }
}

TEST_P(CatalogTest, AnEphemeralSetNeverTouchesTheDisk) {
  const auto files = rig().disk().Files();
  ASSERT_TRUE(
      rig().catalog().Create({.name = "e", .dim = 1, .metrics = {{}}, .ephemeral = true}).ok());
  Make({"e", Range(0, 3)});
  EXPECT_EQ(rig().disk().Files(), files);
  Restart();
  EXPECT_EQ(rig().catalog().Find("e").status().code(), absl::StatusCode::kNotFound);
}

TEST_P(CatalogTest, EstimatesSurviveARestartAndLaterWrites) {
  const kernels::Metric awaiting = {kernels::MetricKind::kStandardizedEuclidean};
  ASSERT_TRUE(rig().catalog().Create({.name = "v", .dim = 1, .metrics = {awaiting}}).ok());
  Restart();
  const auto outcomes =
      rig().Together({{"v", {{"", 1}}}, {"v", {{"", 0}, {"", 4}}}, {"v", {{"", 99}}}});
  EXPECT_EQ(outcomes[0].status().code(), absl::StatusCode::kInvalidArgument);
  for (int round = 0; round < 2; ++round) {
    Restart();
    EXPECT_THAT(rig().Latest("v")->metrics()[0].whitening->parameters(), testing::ElementsAre(8));
    Make({"v", {{"", 5}}, kReplace});
  }
}

TEST_P(CatalogTest, ASchemasParametersCountInTheHostsMemory) {
  const Budget::Lease most = rig().host().Overdraw(rig().host().available() - 20'000);
  Schema schema = {
      .name = "a", .dim = 1000, .metrics = {{kernels::MetricKind::kStandardizedEuclidean}}};
  ASSERT_TRUE(rig().catalog().Create(schema).ok());
  Restart();
  schema.name = "b";
  EXPECT_EQ(rig().catalog().Create(schema).status().code(), absl::StatusCode::kResourceExhausted);
  ASSERT_TRUE(rig().catalog().Delete("a").ok());
  EXPECT_TRUE(rig().catalog().Create(schema).ok());
}

TEST_P(CatalogTest, AFilterCacheKeepsWithinItsBudgetAndEndsWithItsVersion) {
  Budget budget(100'000);
  {
    const Snapshot set = *Make({"n", {{"", 1, "x"}, {"", 2, "y"}}}).set;
    const Version view = Select(set, {.no_labels = {"x"}}, engine()).value();
    EXPECT_EQ(rig().Read(*view), (Points{{"1", 2, "y"}}));
    for (int key = 0; key < 100; ++key) set.filtered.Keep(std::to_string(key), view, 1000, budget);
    EXPECT_EQ(set.filtered.Find("99"), view);
    EXPECT_EQ(Snapshot(set).filtered.Find("99"), nullptr);
    EXPECT_LE(budget.peak(), 55'000);
  }
  EXPECT_EQ(budget.held(), 0);
}

}  // namespace
}  // namespace vernier::server
