// The scheduler's policy, on a clock that the tests move.
#include "server/scheduler/queue.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace vernier::server {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)
using kernels::Goal;
using kernels::MetricKind;
using std::chrono::nanoseconds;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Optional;

using Ids = std::vector<int64_t>;

struct Spec {
  uint64_t connection = 0;
  uint64_t set = 0;
  Priority priority = Priority::kNormal;
  bool resumes = false;
  bool task = false;
  Goal goal = Goal::kList;
  kernels::Metric metric;
  int version = 0;
  int64_t queries = 1;
  Clock::time_point deadline = Clock::time_point::max();
  std::stop_token stop;
  kernels::Footprint footprint;
};

// Jobs are told apart by the bytes of their results.
Ids IdsOf(const Entries& entries) {
  Ids ids;
  for (const Entry& entry : entries) ids.push_back(entry.job.slice.bytes);
  return ids;
}

class QueueTest : public ::testing::Test {
 protected:
  static constexpr SliceOptions kSlices = {.min_queries = 4, .duration = 1ms, .batch_queries = 8};

  void Reset(const SliceOptions& slices, const QueueOptions& limits = {}, int devices = 1) {
    queue_.emplace(slices, limits, devices);
  }
  Queue& queue() { return *queue_; }
  Clock::time_point now() const { return now_; }
  void Pass(nanoseconds time) { now_ += time; }
  Entries& dropped() { return dropped_; }

  Job JobOf(int64_t id, const Spec& spec) {
    auto& data = versions_[{spec.set, spec.version}];
    if (!data) data = std::make_shared<Snapshot>(Snapshot{std::make_shared<Schema>()});
    Job job = {.slice = {Search{data, spec.metric, spec.goal, {}, {}, spec.queries}, id},
               .origin = {spec.connection, spec.set, spec.priority, spec.deadline, spec.stop},
               .resumes = spec.resumes};
    if (spec.task) job.slice.work = Task();
    return job;
  }

  void Push(int64_t id, const Spec& spec = {}) {
    Entries one(1);
    one.front().job = JobOf(id, spec);
    one.front().footprint = spec.footprint;
    queue().Push(one, now_);
  }
  std::optional<nanoseconds> Refusal(const Spec& spec = {}) {
    return queue().Refusal(JobOf(0, spec), now_);
  }

  Entries Take() { return queue().Take(now_, dropped_); }
  Ids Finish(const Entries& launch, nanoseconds elapsed = 1ms) {
    Pass(elapsed);
    queue().Finish(launch, elapsed);
    return IdsOf(launch);
  }

  std::vector<Ids> Drain(nanoseconds each = 10ms) {
    std::vector<Ids> launches;
    while (queue().Ready(now_)) launches.push_back(Finish(Take(), each));
    return launches;
  }

  // How often each caller is served in `launches`, if each asks again as soon as it is answered.
  Ids Turns(
      const std::vector<Spec>& callers, int launches,
      const std::function<nanoseconds(int64_t)>& time = [](int64_t) { return 1ms; }) {
    Ids turns(callers.size());
    for (size_t i = 0; i < callers.size(); ++i) Push(i, callers[i]);
    for (int i = 0; i < launches; ++i) {
      const Entries launch = Take();
      for (const int64_t id : Finish(launch, time(launch.front().job.slice.bytes))) {
        ++turns[id];
        Push(id, callers[id]);
      }
    }
    return turns;
  }

 private:
  std::optional<Queue> queue_{std::in_place, kSlices, QueueOptions()};
  Clock::time_point now_;
  Entries dropped_;
  std::map<std::pair<uint64_t, int>, std::shared_ptr<const Snapshot>> versions_;
};

TEST_F(QueueTest, AnIdleDeviceStartsAtOnceAndWhatArrivesMeanwhileIsTheNextBatch) {
  EXPECT_FALSE(queue().Ready(now()));
  Push(1);
  const Entries first = Take();
  Push(2, {.connection = 1});
  Pass(1us);
  Push(3, {.connection = 2});
  EXPECT_THAT(Take(), IsEmpty());
  EXPECT_THAT(Finish(first), ElementsAre(1));
  EXPECT_THAT(Drain(), ElementsAre(ElementsAre(2, 3)));
}

TEST_F(QueueTest, JoinsOnlySearchesWithOneVersionMetricAndKindOfResult) {
  Push(1);
  Push(2, {.version = 1});
  Push(3, {.metric = {MetricKind::kCityblock}});
  Push(4, {.goal = Goal::kCount});
  Push(5, {.goal = Goal::kMark});
  Push(6, {.goal = Goal::kMark});
  Push(7, {.metric = {MetricKind::kCityblock}});
  Push(8);
  EXPECT_THAT(Drain(), ElementsAre(Ids{1, 8}, Ids{2}, Ids{3, 7}, Ids{4}, Ids{5}, Ids{6}));
}

TEST_F(QueueTest, RadiusQueriesJoinNearestOnesWhileTheBatchIsSmall) {
  Push(1);
  Push(2, {.goal = Goal::kListAndCount});
  EXPECT_THAT(Drain(), ElementsAre(Ids{1, 2}));
  Push(1, {.queries = 4});
  Push(2, {.goal = Goal::kListAndCount});
  EXPECT_THAT(Drain(), ElementsAre(Ids{1}, Ids{2}));
}

TEST_F(QueueTest, ABatchStaysInTheWindowButAlwaysTakesItsLeader) {
  Reset({.window = 10});
  for (const int64_t bytes : {6, 20, 5, 4}) Push(bytes);
  EXPECT_THAT(Drain(), ElementsAre(Ids{6, 4}, Ids{20}, Ids{5}));
}

TEST_F(QueueTest, BatchesGrowPastTheUsualSizeOnlyIfTheyAreQuick) {
  for (int id = 1; id <= 6; ++id) Push(id, {.queries = 4});
  EXPECT_THAT(Drain(2ms), ElementsAre(Ids{1, 2}, Ids{3, 4}, Ids{5, 6}));
  for (int id = 1; id <= 6; ++id) Push(id, {.queries = 4});
  EXPECT_THAT(Drain(1ms), ElementsAre(Ids{1, 2}, Ids{3, 4, 5, 6}));
}

TEST_F(QueueTest, TheSecondLaneTakesALargeBatchOrAnotherSet) {
  Push(1);
  const Entries first = Take();
  Push(2);
  Push(3, {.set = 1});
  EXPECT_THAT(Finish(Take()), ElementsAre(3));
  Push(4, {.queries = 3});
  const Entries second = Take();
  EXPECT_THAT(IdsOf(second), ElementsAre(2, 4));
  Push(5, {.set = 1});
  EXPECT_THAT(Take(), IsEmpty());
}

TEST_F(QueueTest, LongJobsLeaveALaneForQueriesUnlessThereAreNone) {
  Push(1, {.task = true});
  const Entries slice = Take();
  Push(2, {.task = true});
  Push(3);
  EXPECT_THAT(Finish(Take()), ElementsAre(3));
  EXPECT_THAT(Take(), IsEmpty());
  Pass(Queue::kQuiet);
  EXPECT_THAT(Finish(Take()), ElementsAre(2));
}

TEST_F(QueueTest, ALongJobThatIsDueStopsNewBatchesUntilItHasStarted) {
  Push(1);
  const Entries batch = Take();
  Push(2, {.task = true});
  Pass(1us);
  Push(3, {.set = 1});
  EXPECT_THAT(Take(), IsEmpty());
  Finish(batch);
  const Entries slice = Take();
  EXPECT_THAT(IdsOf(slice), ElementsAre(2));
  EXPECT_THAT(IdsOf(Take()), ElementsAre(3));
}

TEST_F(QueueTest, HigherPrioritiesGoFirst) {
  Push(1, {.set = 1, .priority = Priority::kLow});
  Push(2, {.set = 2});
  Pass(1ms);
  Push(3, {.set = 3, .priority = Priority::kHigh});
  EXPECT_THAT(Drain(100us), ElementsAre(Ids{3}, Ids{2}, Ids{1}));
}

TEST_F(QueueTest, EachPriorityGetsEightTimesTheShareOfTheNextAndNoneStarves) {
  const Ids turns = Turns({{.priority = Priority::kLow, .task = true},
                           {.task = true},
                           {.priority = Priority::kHigh, .task = true}},
                          7300);
  EXPECT_NEAR(turns[0], 100, 15);
  EXPECT_NEAR(turns[1], 800, 100);
}

TEST_F(QueueTest, ConnectionsShareTimeAndNotTurns) {
  const Ids turns = Turns({{.connection = 0, .task = true}, {.connection = 1, .task = true}}, 1100,
                          [](int64_t id) { return id == 0 ? 10ms : 1ms; });
  EXPECT_NEAR(turns[0], 100, 10);
}

TEST_F(QueueTest, AFloodOnOneConnectionDelaysAnotherByOneLaunch) {
  for (int i = 0; i < 100; ++i) Push(1, {.queries = 8});
  const Entries running = Take();
  Push(2, {.connection = 1, .queries = 8});
  Finish(running, 2ms);
  EXPECT_THAT(IdsOf(Take()), ElementsAre(2));
}

TEST_F(QueueTest, ACrowdOnOneSetGetsNoMoreLaunchesThanOneCallerOnAnother) {
  std::vector<Spec> callers = {{.set = 1}};
  for (uint64_t i = 1; i <= 8; ++i) callers.push_back({.connection = i});
  EXPECT_NEAR(Turns(callers, 200)[0], 100, 2);
}

TEST_F(QueueTest, AStreamOfNewConnectionsCannotStarveAnOldOne) {
  Push(0, {.task = true});
  Push(0, {.task = true});
  int served = 0;
  for (uint64_t i = 1; i <= 20; ++i) {
    Push(1,
         {.connection = i, .priority = i > 1 ? Priority::kNormal : Priority::kLow, .task = true});
    served += Finish(Take(), 3ms) == Ids{0} ? 1 : 0;
  }
  EXPECT_EQ(served, 2);
}

TEST_F(QueueTest, JobsExpireWhileTheDeviceIsBusyAndNeverLaunchLate) {
  Push(1, {.deadline = now() + 5ms});
  Push(2, {.deadline = now() + 9ms});
  Push(3);
  EXPECT_EQ(queue().next_expiry(), now() + 5ms);
  Pass(5ms - 1ns);
  queue().Expire(now(), dropped());
  EXPECT_THAT(dropped(), IsEmpty());
  Pass(1ns);
  queue().Expire(now(), dropped());
  EXPECT_THAT(IdsOf(dropped()), ElementsAre(1));
  EXPECT_EQ(queue().next_expiry(), now() + 4ms);
  Pass(4ms);
  EXPECT_THAT(Drain(), ElementsAre(Ids{3}));
  EXPECT_TRUE(absl::IsDeadlineExceeded(dropped().back().status));
}

TEST_F(QueueTest, StoppedJobsAreWithdrawnAndNeverLaunch) {
  std::stop_source stop;
  Push(1, {.connection = 7, .stop = stop.get_token()});
  Push(2, {.connection = 7});
  Push(3, {.connection = 8, .stop = stop.get_token()});
  stop.request_stop();
  queue().Withdraw(7, now(), dropped());
  EXPECT_THAT(IdsOf(dropped()), ElementsAre(1));
  EXPECT_THAT(Drain(), ElementsAre(Ids{2}));
  EXPECT_TRUE(absl::IsCancelled(dropped().back().status));
}

TEST_F(QueueTest, AFloodFillsOnlyItsPartOfTheMemory) {
  Reset(kSlices, {.memory = 1 << 20});
  Ids filled;
  for (const Priority priority : {Priority::kLow, Priority::kNormal, Priority::kHigh}) {
    while (!Refusal({.priority = priority})) Push(1, {.priority = priority});
    filled.push_back(queue().waiting());
  }
  EXPECT_THAT(filled, ElementsAre(128, 256, 384));
  EXPECT_FALSE(Refusal({.connection = 1}));
  EXPECT_FALSE(Refusal({.resumes = true}));
}

TEST_F(QueueTest, AnOldBacklogIsRefusedOnlyInACrowdAndToldItsAge) {
  Reset(kSlices, {.wait = 200ms, .crowd = 3});
  Push(1);
  Push(2);
  Pass(300ms);
  EXPECT_FALSE(Refusal());
  Push(3);
  EXPECT_THAT(Refusal(), Optional(300ms));
  EXPECT_FALSE(Refusal({.connection = 1}));
}

TEST_F(QueueTest, EachReplicaStartsAtOnceAndThenABatchGathers) {
  Reset(kSlices, {}, 3);
  const Spec replicated = {.footprint = {.copies = 3}};
  std::vector<Entries> launches;
  for (int id = 1; id <= 3; ++id) {
    Push(id, replicated);
    EXPECT_THAT(IdsOf(launches.emplace_back(Take())), ElementsAre(id));
  }
  Push(4, replicated);
  Push(5, replicated);
  EXPECT_FALSE(queue().Ready(now()));
  Finish(launches[1]);
  EXPECT_THAT(IdsOf(Take()), ElementsAre(4, 5));
}

TEST_F(QueueTest, ShardedSetsShareAllTheDevicesAsIfTheyWereOne) {
  Reset(kSlices, {}, 3);
  Push(1, {.footprint = {.width = 3}});
  const Entries first = Take();
  Push(2, {.footprint = {.width = 3}});
  EXPECT_FALSE(queue().Ready(now()));
  Push(3, {.set = 1, .footprint = {.width = 3}});
  const Entries second = Take();
  EXPECT_THAT(IdsOf(second), ElementsAre(3));
  Push(4, {.set = 2});
  EXPECT_FALSE(queue().Ready(now()));
}

TEST_F(QueueTest, LongJobsTakeOneLaneOfEachDeviceWhileQueriesCome) {
  Reset(kSlices, {}, 3);
  Push(1);
  Drain();
  for (uint64_t i = 0; i < 4; ++i) Push(2, {.connection = i, .task = true});
  std::vector<Entries> launches;
  while (queue().Ready(now())) launches.push_back(Take());
  EXPECT_EQ(launches.size(), 3);
  Push(3);
  EXPECT_THAT(IdsOf(Take()), ElementsAre(3));
}

// The device answers 8 queries in 2 ms, and is offered 24.
TEST_F(QueueTest, ThreeTimesCapacityForAMinuteKeepsTheDeviceFullAndThenDrainsInASecond) {
  int64_t answered = 0;
  int64_t most_waiting = 0;
  for (const Clock::time_point end = now() + 60s; now() < end;) {
    for (int i = 0; i < 24; ++i) {
      if (!Refusal()) Push(1);
    }
    most_waiting = std::max(most_waiting, queue().waiting());
    answered += std::ssize(Finish(Take(), 2ms));
  }
  EXPECT_EQ(answered, 240'000);
  EXPECT_LT(most_waiting, 3000);
  const Clock::time_point calm = now();
  Drain(2ms);
  EXPECT_LT(now() - calm, 1s);
}

}  // namespace
}  // namespace vernier::server
