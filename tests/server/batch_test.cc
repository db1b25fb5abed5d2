#include "server/scheduler/batch.h"

#include <cstdint>
#include <deque>
#include <memory>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace vernier::server {
namespace {

using kernels::Goal;
using kernels::MetricKind;
using kernels::Neighbor;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

// Jobs are told apart by their bytes.
class BatchTest : public ::testing::Test {
 protected:
  void Queue(int64_t bytes, Search search = {}) {
    if (!search.data) search.data = set_;
    queue_.push_back({.slice = {std::move(search), bytes}});
  }
  void QueueTask(int64_t bytes) { queue_.push_back({.slice = {Task(), bytes}}); }

  std::vector<Job> Take(const SliceOptions& options = {}) { return TakeBatch(queue_, options); }

  std::vector<std::vector<int64_t>> Launches(const SliceOptions& options = {}) {
    std::vector<std::vector<int64_t>> launches;
    while (!queue_.empty()) {
      launches.emplace_back();
      for (const Job& job : Take(options)) launches.back().push_back(job.slice.bytes);
    }
    return launches;
  }

 private:
  std::shared_ptr<const Snapshot> set_ = std::make_shared<Snapshot>();
  std::deque<Job> queue_;
};

TEST_F(BatchTest, JoinsOnlySearchesWithOneVersionMetricAndGoal) {
  Queue(1);
  Queue(2, {.data = std::make_shared<Snapshot>()});
  Queue(3, {.metric = {MetricKind::kMinkowski, 3}});
  Queue(4, {.goal = Goal::kCount});
  Queue(5, {.metric = {MetricKind::kMinkowski, 4}});
  Queue(6, {.reaches = {{.limit = 9, .max_distance = 2}}});
  Queue(7, {.metric = {MetricKind::kMinkowski, 3}});
  EXPECT_THAT(Launches(), ElementsAre(ElementsAre(1, 6), ElementsAre(2), ElementsAre(3, 7),
                                      ElementsAre(4), ElementsAre(5)));
}

TEST_F(BatchTest, RunsTasksAndMarksAlone) {
  QueueTask(1);
  QueueTask(2);
  Queue(3, {.goal = Goal::kMark});
  Queue(4, {.goal = Goal::kMark});
  EXPECT_THAT(Launches(),
              ElementsAre(ElementsAre(1), ElementsAre(2), ElementsAre(3), ElementsAre(4)));
}

TEST_F(BatchTest, StaysInTheWindowButAlwaysTakesTheOldestJob) {
  for (const int64_t bytes : {6, 20, 5, 4}) Queue(bytes);
  EXPECT_THAT(Launches({.window = 10}),
              ElementsAre(ElementsAre(6, 4), ElementsAre(20), ElementsAre(5)));
}

TEST_F(BatchTest, BoundsTheQueries) {
  for (const int64_t bytes : {1, 2, 3}) Queue(bytes, {.count = 4});
  EXPECT_THAT(Launches({.batch_queries = 8}), ElementsAre(ElementsAre(1, 2), ElementsAre(3)));
}

TEST_F(BatchTest, JoinGivesEachQueryItsOwnReach) {
  Queue(1, {.reaches = {{.limit = 7}}, .count = 3});
  Queue(2, {.reaches = {{.limit = 1}, {.limit = 2}}, .count = 2});
  std::vector<int64_t> limits;
  for (const kernels::Reach& reach : Join(Take()).reaches) limits.push_back(reach.limit);
  EXPECT_THAT(limits, ElementsAre(7, 7, 7, 1, 2));
}

TEST(ExtractTest, CopiesOnlyTheListsAskedFor) {
  const kernels::SearchResult all = {.starts = {3, 0, 2},
                                     .counts = {1, 2, 0},
                                     .neighbors = {{1, 10}, {2, 20}, {0, 0}, {3, 30}},
                                     .totals = {5, 6, 0}};
  const kernels::SearchResult part = Extract(all, 1, 2);
  EXPECT_THAT(part.neighbors, ElementsAre(Neighbor{1, 10}, Neighbor{2, 20}));
  EXPECT_EQ(part.Of(0).size(), 2);
  EXPECT_THAT(part.counts, ElementsAre(2, 0));
  EXPECT_THAT(part.totals, ElementsAre(6, 0));
  EXPECT_THAT(Extract({.totals = {5, 6}}, 1, 1).counts, IsEmpty());
}

}  // namespace
}  // namespace vernier::server
