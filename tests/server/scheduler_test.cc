// The scheduler's threads. Its policy is in queue_test.cc.
#include "server/scheduler/scheduler.h"

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <new>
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
