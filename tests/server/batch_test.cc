#include "server/scheduler/batch.h"

#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/catalog/filter.h"
#include "tests/support/backends.h"

namespace vernier::server {
namespace {

class BatchTest : public test::BackendTest {};
VERNIER_INSTANTIATE_BACKENDS(BatchTest);

TEST_P(BatchTest, SearchesWithDifferentFiltersShareALaunchAndKeepTheirOwn) {
  const std::vector<double> values = {0, 1, 2, 3, 4};
  const kernels::PointsView line = {values.data(), kernels::DataType::kFloat64, 5, 1};
  const auto set = std::make_shared<Snapshot>();
  set->Add(engine().Load({&line, 1}, {}).value(), std::make_shared<Tags>());
  const std::vector<int64_t> nearest_two = {0, 1};

  Entries batch;
  const auto add = [&](Version view, std::vector<std::span<const int64_t>> denied = {}) {
    const Search search = {.data = set,
                           .queries = {line.Slice(0, 1)},
                           .reaches = {{.limit = 1}},
                           .count = 1,
                           .view = std::move(view),
                           .denied = std::move(denied)};
    batch.push_back({.job = {{search}}});
    EXPECT_TRUE(CanShare(batch.front().job.slice, batch.back().job.slice));
  };
  add(Select(*set, {.allowed = {{4, 3}}}, engine()).value());
  add(set, {nearest_two});
  add(Select(*set, {.denied = {0}}, engine()).value());
  add(set);

  const kernels::SearchResult found = SearchTogether(engine(), batch).value();
  std::vector<int64_t> ids;
  for (const Entry& entry : batch) ids.push_back(found.Of(entry.first).front().id);
  EXPECT_THAT(ids, testing::ElementsAre(3, 2, 1, 0));
}

}  // namespace
}  // namespace vernier::server
