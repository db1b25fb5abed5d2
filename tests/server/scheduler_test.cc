// The scheduler's threads. Its policy is in queue_test.cc.
#include "server/scheduler/scheduler.h"

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <new>
#include <numeric>
#include <optional>
#include <stop_token>
#include <thread>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "tests/support/backends.h"
#include "tests/support/random.h"

namespace vernier::server {
namespace {

using Thread = Scheduler::Thread;

absl::Status Succeed(kernels::Engine& /*engine*/) { return absl::OkStatus(); }

// An empty set, whose searches the engine answers without its threads.
Search SearchOf(int64_t queries) {
  static const auto empty = std::make_shared<Snapshot>(Snapshot{std::make_shared<Schema>()});
  return {.data = empty,
          .queries = {kernels::PointsView{.rows = queries}},
          .reaches = {{}},
          .count = queries};
}

class SchedulerTest : public ::testing::Test {
 protected:
  void Submit(Job job, Thread thread = Thread::kBusy) {
    EXPECT_FALSE(running_.Submit(std::move(job), thread));
  }
  Scheduler& scheduler() { return running_; }
  void Stop() { scheduler_.reset(); }

 private:
  std::optional<Scheduler> scheduler_{std::in_place, *test::SharedEngine(test::kCpu).value(),
                                      Options()};
  Scheduler& running_ = *scheduler_;
};

TEST_F(SchedulerTest, ASpareThreadRunsItsOwnQueryOnAnIdleDevice) {
  std::thread::id ran_on;
  Submit(
      {.slice = {SearchOf(1)}, .done = [&](const auto&) { ran_on = std::this_thread::get_id(); }},
      Thread::kSpare);
  EXPECT_EQ(ran_on, std::this_thread::get_id());
}

TEST_F(SchedulerTest, StoppingRunsWhatIsQueuedAndWhatThatSubmits) {
  std::atomic<int> slices = 0;
  std::function<void(int)> request = [&](int left) {
    Submit({.slice = {Succeed}, .resumes = left < 50, .done = [&, left](const auto& outcome) {
              slices += outcome.ok() ? 1 : 0;
              if (left > 1) request(left - 1);
            }});
  };
  for (int i = 0; i < 20; ++i) request(50);
  Stop();
  EXPECT_EQ(slices, 1000);
}

TEST_F(SchedulerTest, AFailedAllocationFailsItsJobAlone) {
  std::vector<absl::Status> endings(2, absl::UnknownError("Never ended."));
  Submit({.slice = {[](kernels::Engine&) -> absl::Status { throw std::bad_alloc(); }},
          .done = [&](const auto& outcome) { endings[0] = outcome.status(); }});
  Submit({.slice = {Succeed}, .done = [&](const auto& outcome) { endings[1] = outcome.status(); }});
  Stop();
  EXPECT_TRUE(absl::IsResourceExhausted(endings[0]));
  EXPECT_TRUE(endings[1].ok());
}

// Of four searches in one launch, the third wants a list that the device has no room for.
TEST(SharedLaunchTest, OnlyTheCulpritRunsOutOfMemoryAndTheObserverSeesOneLaunch) {
  struct Observer : LaunchObserver {
    void Waited(std::chrono::nanoseconds /*wait*/, int64_t requests) override {
      waited += requests;
    }
    void Searched(int64_t queries) override { batches.push_back(queries); }

    int64_t waited = 0;
    std::vector<int64_t> batches;
  } observer;
  const auto engine = kernels::Engine::Create(test::kCpu, {.memory_bytes = 16 << 20}).value();
  std::vector<float> values(100'000);
  std::iota(values.begin(), values.end(), 0.0F);
  const kernels::PointsView points = {values.data(), kernels::DataType::kFloat32, 100'000, 1};
  const auto set = std::make_shared<Snapshot>(Snapshot{std::make_shared<Schema>()});
  set->segments = {{engine->Load({&points, 1}, {.metrics = {kernels::Metric{}}}).value()}};
  std::vector<kernels::SharedSegment> ballast;
  const kernels::SegmentRows some = {set->segments.front().segment.get(), 0, 10'000};
  while (engine->memory().resident + engine->memory().working < 15 << 20) {
    ballast.push_back(engine->Gather({&some, 1}, {}).value());
  }

  std::vector<int64_t> found(4);
  {
    Options options;
    options.slices.lanes = 1;
    Scheduler scheduler(*engine, options, &observer);
    const auto submit_all = [&](kernels::Engine& /*engine*/) {
      for (int i = 0; i < 4; ++i) {
        const Search search = {.data = set,
                               .queries = {points.Slice(0, 1)},
                               .reaches = {{.limit = i == 2 ? points.rows : i + 1}},
                               .count = 1};
        const auto done = [&, i](const absl::StatusOr<Outcome>& outcome) {
          found[i] = outcome.ok() ? outcome->found.counts.at(0) : -1;
        };
        EXPECT_FALSE(scheduler.Submit({.slice = {search}, .done = done}));
      }
      return absl::OkStatus();
    };
    EXPECT_FALSE(scheduler.Submit({.slice = {submit_all}, .done = [](const auto&) {}}));
  }
  EXPECT_EQ(found, (std::vector<int64_t>{1, 2, -1, 4}));
  EXPECT_EQ(observer.waited, 5);
  EXPECT_EQ(observer.batches, std::vector<int64_t>{4});
}

TEST_F(SchedulerTest, EveryJobOfAStormEndsOnceWithItsOwnResult) {
  constexpr int kCallers = 6;
  constexpr int kJobs = 2000;
  std::vector<int> endings(kCallers * kJobs);
  const auto storm = [&](uint64_t caller) {
    test::Random random(caller);
    for (int i = 0; i < kJobs; ++i) {
      std::stop_source stop;
      const int64_t queries = random.Below(4);
      const bool hurried = random.OneIn(4);
      const bool stopped = random.OneIn(4);
      Job job = {.slice = {Succeed},
                 .origin = {.connection = caller,
                            .priority = static_cast<Priority>(random.Below(3)),
                            .stop = stop.get_token()},
                 .resumes = random.OneIn(4)};
      if (queries > 0) job.slice.work = SearchOf(queries);
      if (hurried)
        job.origin.deadline = Clock::now() + std::chrono::microseconds(random.Below(500));
      int& ending = endings[caller * kJobs + i];
      job.done = [=, &ending](const absl::StatusOr<Outcome>& outcome) {
        ++ending;
        EXPECT_TRUE(outcome.ok() ? std::ssize(outcome->found.counts) == queries
                    : absl::IsCancelled(outcome.status()) ? stopped
                                                          : hurried);
      };
      if (scheduler().Submit(std::move(job), random.OneIn(2) ? Thread::kSpare : Thread::kBusy)) {
        ++ending;
      }
      if (stopped && stop.request_stop()) scheduler().Withdraw(caller);
    }
  };
  std::vector<std::jthread> callers(kCallers);
  for (int i = 0; i < kCallers; ++i) callers[i] = std::jthread(storm, i);
  callers.clear();
  Stop();
  EXPECT_EQ(endings, std::vector(kCallers * kJobs, 1));
}

}  // namespace
}  // namespace vernier::server
