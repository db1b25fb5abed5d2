// A follower beside a writer, on one fake disk.
#include <atomic>
#include <map>
#include <random>
#include <set>
#include <stop_token>
#include <string>
#include <tuple>
#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/errors.h"
#include "spdlog/spdlog.h"
#include "tests/server/catalog_rig.h"
#include "tests/support/backends.h"

namespace vernier::test {
namespace {

using Kind = server::Write::Kind;
using testing::HasSubstr;
using testing::IsEmpty;

Points Range(int first, int count, double value) {
  Points points;
  for (int id = first; id < first + count; ++id) points.push_back({std::to_string(id), value + id});
  return points;
}

// By name: the uid, the version and the points.
auto StateOf(CatalogRig& rig) {
  std::map<std::string, std::tuple<uint64_t, int64_t, Points>> state;
  for (const auto& [name, set] : rig.catalog().List()) {
    EXPECT_EQ(set.status(), absl::OkStatus());
    if (set.ok()) state[name] = {(*set)->schema->uid, (*set)->version, rig.Read(**set)};
  }
  return state;
}

class FollowerTest : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    spdlog::set_level(spdlog::level::off);
    writer_.emplace(engine(), server::LayoutOptions{.tail_rows = 8, .slack_bytes = 0});
    follower_.emplace(engine(), *writer_);
  }

  CatalogRig& writer() { return *writer_; }
  CatalogRig& follower() { return *follower_; }
  FakeDisk& disk() { return writer().disk(); }
  server::FollowerReport Report() { return *follower().catalog().follower_report(); }

  // Both, with the set "s" of 40 points.
  void StartBoth() {
    ASSERT_EQ(writer().Start(), absl::OkStatus());
    ASSERT_EQ(writer().Create("s", false, 64), absl::OkStatus());
    Make({"s", Range(0, 40, 0)});
    ASSERT_EQ(follower().Start(), absl::OkStatus());
  }

  void Make(const Change& change) { ASSERT_EQ(writer().Make(change).status(), absl::OkStatus()); }

  void Poll(int times = 1) {
    for (int i = 0; i < times; ++i) follower().Poll();
  }

  void ExpectCaughtUp(int polls = 1) {
    Poll(polls);
    EXPECT_EQ(StateOf(follower()), StateOf(writer()));
  }

  std::set<std::string> SegmentFiles() {
    std::set<std::string> paths;
    for (const auto& [path, contents] : disk().Files()) {
      if (path.ends_with(".seg")) paths.insert(path);
    }
    return paths;
  }

 private:
  std::optional<CatalogRig> writer_;
  std::optional<CatalogRig> follower_;
};

TEST_P(FollowerTest, WaitsForTheDirectoryAndNeverChangesIt) {
  const auto only_reads = [](const std::string& operation, const std::string& path) {
    EXPECT_THAT(operation, testing::AnyOf("List", "Size", "Read")) << path;
    return absl::OkStatus();
  };
  disk().SetHook(only_reads);
  ASSERT_EQ(follower().Start(), absl::OkStatus());
  EXPECT_THAT(follower().catalog().List(), IsEmpty());
  EXPECT_THAT(Report().last_error, HasSubstr("does not exist"));

  disk().SetHook({});
  ASSERT_EQ(writer().Start(), absl::OkStatus());
  ASSERT_EQ(writer().Create("s", false, 64), absl::OkStatus());
  Make({"s", Range(0, 40, 0)});
  Make({"s", Range(0, 39, 0), Kind::kDelete});  // A writer would rewrite these files.
  disk().Put("data/sets/00000000-0000-4000-8000-000000000000.tmp/MANIFEST", "unfinished");
  disk().SetHook(only_reads);
  ExpectCaughtUp();
  EXPECT_EQ(Report().last_error, "");
  ASSERT_EQ(follower().Start(), absl::OkStatus());
  follower().Settle();
  for (const absl::Status& refusal : {follower().Create("t"), follower().catalog().Delete("s"),
                                      follower().Make({"s", Range(0, 1, 0)}).status()}) {
    EXPECT_EQ(server::ReasonOf(refusal), "READ_ONLY");
    EXPECT_TRUE(absl::IsFailedPrecondition(refusal));
  }
  ExpectCaughtUp();
}

TEST_P(FollowerTest, ASmallWriteOrACheckpointKeepsTheLoadedSegments) {
  StartBoth();
  const auto large = follower().Latest("s")->segments.front().segment;
  for (int round = 0; round < 3; ++round) {
    const std::set<std::string> before = SegmentFiles();
    for (int i = 0; i < 100; ++i) Make({"s", Range(39, 1, i)});
    ExpectCaughtUp();
    writer().Settle();
    ASSERT_FALSE(SegmentFiles().contains(*before.begin()));
    if (round == 1) Make({"s", Range(50, 1, 0)});
    if (round != 2) ExpectCaughtUp();
  }
  ExpectCaughtUp();
  EXPECT_EQ(follower().Latest("s")->segments.front().segment, large);
  EXPECT_EQ(Report().reloads, 0);
}

TEST_P(FollowerTest, ACheckpointThatHasGrownIsNotSkipped) {
  StartBoth();
  Make({"s", Range(0, 39, 0), Kind::kDelete});
  Poll();
  writer().Settle();
  ASSERT_EQ(writer().Start(), absl::OkStatus());
  Make({"s", Range(7, 1, 0)});
  ASSERT_EQ(SegmentFiles().size(), 1);
  ExpectCaughtUp();
}

TEST_P(FollowerTest, MatchesTheWriterThroughRandomChanges) {
  StartBoth();
  std::mt19937 random(7);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  for (int step = 0; step < 600 && !HasFailure(); ++step) {
    const std::string set(1, "stu"[below(3)]);
    const int action = below(24);
    if (!writer().catalog().Find(set).ok()) {
      ASSERT_EQ(writer().Create(set, below(2) == 0, 64), absl::OkStatus());
    } else if (action == 0) {
      ASSERT_EQ(writer().catalog().Delete(set), absl::OkStatus());
    } else if (action == 1) {
      ASSERT_EQ(writer().Start(), absl::OkStatus());
    } else if (action < 7) {
      (action < 5 ? writer() : follower()).Settle();
    } else {
      Points points = Range(below(40), 1 + below(20), step);
      points.front().label = "step" + std::to_string(step);
      Make({set, points,
            action == 7   ? Kind::kReplace
            : action < 13 ? Kind::kDelete
                          : Kind::kUpsert});
    }
    if (below(4) == 0) ExpectCaughtUp(2);  // A deletion shows in the second.
  }
  EXPECT_EQ(Report().stale_sets, 0);
}

TEST_P(FollowerTest, SurvivesFilesThatVanishAtAnyStep) {
  StartBoth();
  for (const bool deletes : {false, true}) {
    bool struck = true;
    for (int at = 0; struck && !HasFailure(); ++at) {
      Make({"s", Range(0, 40, at), at % 2 == 0 ? Kind::kUpsert : Kind::kReplace});
      struck = false;
      std::atomic<int> count = 0;
      disk().SetHook([&](const std::string& /*operation*/, const std::string& /*path*/) {
        if (count++ != at) return absl::OkStatus();
        struck = true;
        if (deletes) {
          EXPECT_EQ(writer().catalog().Delete("s"), absl::OkStatus());
          EXPECT_EQ(writer().Create("s", false, 64), absl::OkStatus());
        }
        Make({"s", Range(0, 3, at), Kind::kReplace});
        return absl::OkStatus();
      });
      Poll();
      disk().SetHook({});
      StateOf(follower());  // No set shows a failure meanwhile.
      ExpectCaughtUp(3);
    }
  }
}

TEST_P(FollowerTest, ForgetsAWriteThatTheWriterUndid) {
  for (const bool checkpoints : {false, true}) {
    StartBoth();
    bool failed = false;
    disk().SetHook([&](const std::string& operation, const std::string& /*path*/) {
      if (operation != "SyncDirectory" || std::exchange(failed, true)) return absl::OkStatus();
      Poll();
      return absl::FailedPreconditionError("Input/output error.");
    });
    ASSERT_FALSE(writer().Make({"s", Range(0, 38, 0), Kind::kDelete}).ok());
    disk().SetHook({});
    ASSERT_EQ(follower().Latest("s")->version, 3);

    ASSERT_EQ(writer().Start(), absl::OkStatus());
    Make({"s", Range(1, 38, 0), Kind::kDelete});  // Another version 3, of the same length.
    if (checkpoints) writer().Settle();
    ExpectCaughtUp();
    ASSERT_EQ(writer().catalog().Delete("s"), absl::OkStatus());
  }
}

TEST_P(FollowerTest, WithdrawsADamagedSetUntilItIsMended) {
  StartBoth();
  ASSERT_EQ(writer().Create("other"), absl::OkStatus());
  Make({"s", Range(40, 2, 0)});
  std::string path;
  for (const auto& [each, contents] : disk().Files()) {
    if (each.ends_with(".seg") && contents.size() > 10000) path = each;
  }
  const std::string sound = disk().Files()[path];
  std::string damaged = sound;
  damaged[damaged.size() - 100] ^= 1;
  disk().Put(path, damaged);
  Poll();
  EXPECT_EQ(follower().Latest("s")->version, 2);
  Poll(3);
  EXPECT_TRUE(absl::IsDataLoss(follower().catalog().Find("s").status()));
  EXPECT_TRUE(follower().catalog().Find("other").ok());
  EXPECT_EQ(Report().stale_sets, 1);
  EXPECT_THAT(Report().last_error, HasSubstr("fails a checksum"));

  ASSERT_EQ(follower().Start(), absl::OkStatus());
  EXPECT_TRUE(absl::IsDataLoss(follower().catalog().Find("s").status()));
  disk().Put(path, sound);
  ExpectCaughtUp(2);
  EXPECT_EQ(Report().stale_sets, 0);
}

TEST_P(FollowerTest, KeepsServingWhileTheVolumeIsAway) {
  StartBoth();
  Make({"s", Range(40, 2, 0)});
  disk().SetHook([](const std::string& /*operation*/, const std::string& /*path*/) {
    return absl::FailedPreconditionError("Stale file handle.");
  });
  Poll(20);
  EXPECT_EQ(follower().Read("s"), Range(0, 40, 0));
  EXPECT_EQ(Report().last_error, "Stale file handle.");
  disk().SetHook({});
  ExpectCaughtUp();
}

TEST_P(FollowerTest, APollCostsTheSameWithManySets) {
  StartBoth();
  for (int i = 0; i < 300; ++i) ASSERT_EQ(writer().Create(std::to_string(i)), absl::OkStatus());
  Poll();
  Make({"150", Range(0, 1, 0)});
  std::atomic<int> operations = 0;
  disk().SetHook([&](const std::string& /*operation*/, const std::string& /*path*/) {
    ++operations;
    return absl::OkStatus();
  });
  ExpectCaughtUp();
  EXPECT_LT(operations, 60);
}

// As with a writer that keeps no log, or that cannot write it.
TEST_P(FollowerTest, NeedsNoChangeLog) {
  StartBoth();
  for (int i = 0; i < 20; ++i) ASSERT_EQ(writer().Create(std::to_string(i)), absl::OkStatus());
  Poll();
  for (const bool removable : {false, true}) {
    disk().SetHook([&](const std::string& operation, const std::string& path) {
      const bool fails = operation == "Open" || (operation == "Remove" && !removable);
      return fails && path.ends_with("CHANGES") ? absl::ResourceExhaustedError("")
                                                : absl::OkStatus();
    });
    for (int i = 0; i < 20; ++i) Make({std::to_string(i), Range(0, 1, removable ? 1 : 0)});
    ASSERT_EQ(writer().Create(removable ? "new" : "newer"), absl::OkStatus());
    ExpectCaughtUp(removable ? 1 : 50);
    disk().SetHook({});
  }
}

TEST_P(FollowerTest, LoadingStopsWhenAsked) {
  StartBoth();
  for (CatalogRig* rig : {&follower(), &writer()}) {
    std::stop_source stop;
    disk().SetHook([&](const std::string& /*operation*/, const std::string& path) {
      if (path.ends_with(".seg")) stop.request_stop();
      return absl::OkStatus();
    });
    EXPECT_TRUE(absl::IsCancelled(rig->Start(stop.get_token())));
    EXPECT_THAT(rig->catalog().List(), IsEmpty());
    disk().SetHook({});
  }
}

VERNIER_INSTANTIATE_BACKENDS(FollowerTest);

}  // namespace
}  // namespace vernier::test
