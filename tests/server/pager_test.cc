#include "server/scheduler/pager.h"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <vector>

#include "gtest/gtest.h"
#include "server/scheduler/pace.h"
#include "tests/support/random.h"

namespace vernier::server {
namespace {

using std::chrono::microseconds;
using std::chrono::milliseconds;

// An engine whose query q reaches the ids from 0 to totals[q], in pairs that tie.
kernels::SearchResult Answer(const Pager::Ask& ask, const std::vector<int64_t>& totals) {
  kernels::SearchResult result;
  for (int64_t i = 0; i < ask.count; ++i) {
    const int64_t total = totals[ask.first + i];
    const int64_t limit = ask.limits[ask.limits.size() == 1 ? 0 : i];
    const int64_t begin = ask.after.id == kernels::kNoId ? 0 : ask.after.id + 1;
    const int64_t count = std::min(limit, total - begin);
    result.starts.push_back(std::ssize(result.neighbors));
    result.counts.push_back(count);
    for (int64_t id = begin; id < begin + count; ++id) {
      result.neighbors.push_back({static_cast<double>(id >> 1), id});
    }
    if (kernels::Counts(ask.goal)) result.totals.push_back(total);
  }
  return result;
}

struct Reading {
  std::vector<int64_t> lengths;   // Of each list.
  std::vector<int64_t> searches;  // How often each query was asked for.
  int64_t launches = 0;
};

// Reads to the end, and checks that the pages fit their windows and each other.
Reading ReadAll(const std::vector<int64_t>& totals, int64_t limit, bool survey, int64_t max_queries,
                const auto& next_window) {
  Pager pager(std::ssize(totals), limit, survey);
  Reading reading = {std::vector<int64_t>(totals.size()), std::vector<int64_t>(totals.size())};
  for (int64_t next = 0; !pager.done(); ++reading.launches) {
    const int64_t window = next_window();
    const Pager::Ask ask = pager.Next(max_queries, window);
    EXPECT_LE(ask.hits(), window);
    EXPECT_TRUE(ask.count >= 1 && ask.count <= max_queries);
    for (int64_t i = 0; i < ask.count; ++i) ++reading.searches[ask.first + i];

    const kernels::SearchResult result = Answer(ask, totals);
    const Pager::Page page = pager.Accept(result);
    EXPECT_EQ(page.first, next);
    EXPECT_EQ(page.offset, reading.lengths[next]);
    for (int64_t i = 0; i < page.count; ++i) {
      for (const kernels::Neighbor& hit : result.Of(i)) {
        EXPECT_EQ(hit.id, reading.lengths[next + i]++);
      }
      EXPECT_TRUE(!survey || page.totals[i] == totals[next + i]);
    }
    next += page.continues ? page.count - 1 : page.count;
  }
  return reading;
}

TEST(PagerTest, ShortListsTakeOneLaunch) {
  const std::vector<int64_t> totals = {3, 0, Pager::kShortList, 17};
  const Reading reading = ReadAll(totals, kernels::kNoLimit, true, 100, [] { return 256; });
  EXPECT_EQ(reading.lengths, totals);
  EXPECT_EQ(reading.launches, 1);
}

TEST(PagerTest, AsksAgainFromTheFirstListThatWasCut) {
  const std::vector<int64_t> totals = {3, 0, 100, 17};
  const Reading reading = ReadAll(totals, kernels::kNoLimit, true, 100, [] { return 256; });
  EXPECT_EQ(reading.lengths, totals);
  EXPECT_EQ(reading.searches, (std::vector<int64_t>{1, 1, 2, 2}));
}

TEST(PagerTest, OneQueryLeavesRoomForOthersInItsLaunch) {
  EXPECT_EQ(Pager(1, kernels::kNoLimit, true).Next(100, 1 << 21).hits(), Pager::kLongList);
}

TEST(PagerTest, GivesEveryListWholeThroughAnyWindow) {
  for (int seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    test::Random random(seed);
    std::vector<int64_t> totals(random.Below(40));
    for (int64_t& total : totals) total = random.Below(random.Pick({2, 70, 900}));
    const auto limit = random.Pick<int64_t>({1, 5, 64, 300, kernels::kNoLimit});
    const int64_t least = random.Pick({1, 7, 100, 5000});
    const int64_t spread = random.Pick({1, 200});
    const Reading reading = ReadAll(totals, limit, random.OneIn(2), 1 + random.Below(50),
                                    [&] { return least + random.Below(spread); });

    for (int64_t query = 0; query < std::ssize(totals); ++query) {
      EXPECT_EQ(reading.lengths[query], std::min(totals[query], limit));
      EXPECT_LE(reading.searches[query], 2 + reading.lengths[query] / least);
    }
  }
}

TEST(PaceTest, GrowsByStepsTowardsTheDurationAndNeverGoesBelowTheMinimum) {
  Pace pace({.min_queries = 100, .duration = milliseconds(10)}, /*dim=*/3);
  EXPECT_EQ(pace.queries(), 100);
  pace.Record(100, microseconds(1));
  EXPECT_EQ(pace.queries(), 1600);
  pace.Record(1600, milliseconds(4));
  EXPECT_EQ(pace.queries(), 4000);
  pace.Record(4000, milliseconds(5000));
  EXPECT_EQ(pace.queries(), 100);
}

TEST(PaceTest, StartsSmallerOnACostlyMetric) {
  EXPECT_EQ(Pace({.min_queries = 4096}, 256, {kernels::MetricKind::kJensenShannon}).queries(), 64);
  EXPECT_EQ(Pace({.min_queries = 64}, 256, {kernels::MetricKind::kMahalanobis}).queries(), 1);
}

TEST(PaceTest, TakesFewQueriesOfAHugeDimension) {
  EXPECT_EQ(Pace({.min_queries = 4096}, kernels::kMaxDimension).queries(), 4);
}

}  // namespace
}  // namespace vernier::server
