// A fault at each file operation in turn.
#include <atomic>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "spdlog/spdlog.h"
#include "tests/server/catalog_rig.h"
#include "tests/support/backends.h"

namespace vernier::test {
namespace {

using Kind = server::Write::Kind;
using Unsynced = FakeDisk::Unsynced;
using State = std::map<std::string, std::map<std::string, Point>>;  // By set, then by id.

struct Step {
  enum Action : uint8_t { kCreate, kDrop, kChange, kCompact, kRestart };

  Action action;
  Change change;
};

Points Many(int first) {
  Points points;
  for (int id = first; id < 12; ++id) points.push_back({std::to_string(id), 0.5 * id, "many"});
  return points;
}

// It makes, extends, replaces, checkpoints and removes files, and starts from them.
std::vector<Step> Script() {
  return {{Step::kRestart},
          {Step::kCreate, {"n"}},
          {Step::kChange, {"n", Many(0)}},
          {Step::kCreate, {"s"}},
          {Step::kChange, {"s", {{"b", 1, "x"}, {"a", 2}}, Kind::kUpsert, "first"}},
          {Step::kChange, {"n", Many(2), Kind::kDelete}},
          {Step::kCompact},
          {Step::kChange, {"n", {{"7", 3}, {"1", 4, "y"}}}},
          {Step::kRestart},
          {Step::kChange, {"s", {{"c", 5}}, Kind::kReplace}},
          {Step::kChange, {"s", {{"a", 6}}}},
          {Step::kDrop, {"n"}},
          {Step::kCreate, {"n"}}};
}

State After(State state, const Step& step) {
  const Change& change = step.change;
  if (step.action == Step::kCreate) state[change.set];
  if (step.action == Step::kDrop) state.erase(change.set);
  if (step.action != Step::kChange) return state;
  if (change.kind == Kind::kReplace) state[change.set].clear();
  for (const Point& point : change.points) {
    state[change.set].erase(point.id);
    if (change.kind != Kind::kDelete) state[change.set][point.id] = point;
  }
  return state;
}

// Fails the operations numbered from `first` to `last`.
class Trial {
 public:
  Trial(int first, int last, const absl::Status& error) {
    rig_.disk().SetHook([=, this](const std::string& operation, const std::string& path) {
      const int number = count_++;
      if (number < first || number > last) return absl::OkStatus();
      if (struck_.empty() || path != "data/CHANGES") struck_ = operation;  // Its failures pass.
      return error;
    });
  }

  const std::string& struck() const { return struck_; }  // The last operation to fail, if any.
  CatalogRig& rig() { return rig_; }

  absl::Status Take(const Step& step) {
    const std::string& set = step.change.set;
    if (step.action == Step::kCreate) return rig_.Create(set, set == "s", 64);
    if (step.action == Step::kDrop) return rig_.catalog().Delete(set);
    if (step.action == Step::kChange) return rig_.Make(step.change).status();
    if (step.action == Step::kCompact) {
      rig_.Settle();
      return absl::OkStatus();
    }
    absl::Status status = rig_.Start();
    if (!status.ok()) return status;
    for (const auto& [name, loaded] : rig_.catalog().List()) status.Update(loaded.status());
    return status;
  }

  State Served() {
    State state;
    for (const auto& [name, set] : rig_.catalog().List()) {
      state[name];
      for (const Point& point : rig_.Read(*set.value())) state[name][point.id] = point;
    }
    return state;
  }

  State AfterCrash(Unsynced unsynced, uint64_t seed) {
    rig_.Stop();
    rig_.disk().SetHook({});
    rig_.disk().Crash(unsynced, seed);
    EXPECT_EQ(Take({Step::kRestart}), absl::OkStatus());
    return Served();
  }

 private:
  std::atomic<int> count_ = 0;
  std::string struck_;
  CatalogRig rig_{**SharedEngine(kCpu), {.tail_rows = 2, .slack_bytes = 0}};
};

class DurabilityTest : public testing::TestWithParam<Unsynced> {
 protected:
  void SetUp() override { spdlog::set_level(spdlog::level::off); }
  void TearDown() override { spdlog::set_level(spdlog::level::info); }
};
INSTANTIATE_TEST_SUITE_P(, DurabilityTest,
                         testing::Values(Unsynced::kLost, Unsynced::kKept, Unsynced::kPartlyLost));

TEST_P(DurabilityTest, ACrashAtAnyOperationLosesNothingAcknowledgedAndShowsNothingPartial) {
  std::set<std::string> operations;
  for (int at = 0;; ++at) {
    SCOPED_TRACE(at);
    Trial trial(at, INT32_MAX, absl::FailedPreconditionError("The power is off."));
    State acknowledged;
    State attempted;
    for (const Step& step : Script()) {
      attempted = After(acknowledged, step);
      if (!trial.Take(step).ok()) break;
      acknowledged = attempted;
    }
    const State found = trial.AfterCrash(GetParam(), at);
    ASSERT_THAT(found, testing::AnyOf(acknowledged, attempted));
    // What a restart has served stays, even if it had only reached the kernel's cache.
    ASSERT_EQ(trial.AfterCrash(Unsynced::kLost, 0), found);
    for (const auto& [set, points] : found) ASSERT_TRUE(trial.rig().Make({set, Many(9)}).ok());
    if (trial.struck().empty()) break;
    operations.insert(trial.struck());
  }
  EXPECT_THAT(operations, testing::IsSupersetOf({"Lock", "Open", "Read", "Remove", "Rename"}));
}

TEST_P(DurabilityTest, AFailureOfAnyOperationLeavesTheSetsAsTheyWere) {
  std::set<std::string> operations;
  for (int at = 0;; ++at) {
    SCOPED_TRACE(at);
    Trial trial(at, at, absl::ResourceExhaustedError("The disk is full."));
    State acknowledged;
    int failures = 0;
    for (const Step& step : Script()) {
      if (trial.Take(step).ok()) {
        acknowledged = After(acknowledged, step);
      } else if (step.action == Step::kRestart) {
        ASSERT_EQ(trial.Take(step), absl::OkStatus());
      } else {
        failures += step.action == Step::kChange && acknowledged.contains(step.change.set) ? 1 : 0;
      }
      ASSERT_EQ(trial.Served(), acknowledged);
    }
    ASSERT_EQ(trial.AfterCrash(GetParam(), at), acknowledged);
    if (trial.struck().empty()) break;
    // Only a failed sync stops later writes.
    ASSERT_TRUE(failures <= 1 || trial.struck().starts_with("Sync")) << trial.struck();
    operations.insert(trial.struck());
  }
  EXPECT_THAT(operations, testing::UnorderedElementsAre("List", "Size", "Read", "Open", "Append",
                                                        "Sync", "MakeDirectory", "SyncDirectory",
                                                        "Rename", "Remove", "Lock"));
}

}  // namespace
}  // namespace vernier::test
