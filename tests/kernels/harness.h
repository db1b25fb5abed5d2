// Loads and searches sets through Engine, by each route that can answer.
#pragma once

#include <cstdint>
#include <functional>
#include <ostream>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "gmock/gmock.h"
#include "kernels/engine.h"
#include "tests/support/backends.h"
#include "tests/support/oracle.h"
#include "tests/support/point_set.h"
#include "tests/support/random.h"

namespace vernier::kernels {

using test::PointSet;
using test::Random;
using test::Space;

inline constexpr DataType kFloat32 = DataType::kFloat32;
inline constexpr DataType kFloat64 = DataType::kFloat64;

void PrintTo(const Neighbor& neighbor, std::ostream* out);
std::string Describe(const Space& space);
std::string Describe(PointsView points);

MATCHER_P2(StatusIs, code, message, "") {
  return arg.code() == code &&
         ::testing::ExplainMatchResult(message, std::string(arg.message()), result_listener);
}

// A failure ends the test, by an exception that GoogleTest reports.
inline void OrThrow(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}
template <typename T>
T OrThrow(absl::StatusOr<T> result) {
  OrThrow(result.status());
  return *std::move(result);
}

// One of the ways to an answer. All those of a backend must give the same bits.
struct Route {
  std::string name;
  Engine* engine;
  Path path;
};

class KernelTest : public test::BackendTest {
 protected:
  static std::vector<Route> Routes();
  static std::vector<Route> ScanRoutes();
  static Route Direct() { return {"direct", &engine(), Path::kDirect}; }

  // Seeded by the test's name and --gtest_random_seed, so alike on both backends.
  Random& random() { return random_; }

 private:
  static uint64_t Seed();

  Random random_{Seed()};
};

// How rows become a set. A row has the same id whichever segment holds it.
struct Layout {
  bool IsLive(int64_t row) const { return live.empty() || live[row]; }
  int64_t IdOf(int64_t row) const { return ids.empty() ? first_id + row : ids[row]; }

  int64_t first_id = 0;
  std::vector<int64_t> ids;   // If not empty, of each row: ascending within a segment.
  std::vector<int64_t> cuts;  // The rows that start a new segment, ascending.
  bool reversed = false;      // Lists the segments from last to first.
  std::vector<bool> live;     // Empty if all are.
};

using List = std::vector<Neighbor>;

// SearchResult, in a form that does not depend on the layout. Parts the goal lacks are empty.
struct Answer {
  std::vector<List> lists;
  std::vector<int64_t> totals;
  std::vector<int64_t> marked_ids;  // Ascending.
};

// Success only if the two have the same bits. Otherwise says where they first differ.
::testing::AssertionResult Same(const Answer& actual, const Answer& expected);

class LoadedSet {
 public:
  LoadedSet(const Route& route, const Space& space, PointsView points, const Layout& layout = {});
  LoadedSet(Engine& engine, Metric metric, std::vector<LiveSegment> segments)
      : engine_(&engine), metric_(std::move(metric)), segments_(std::move(segments)) {}

  Answer Search(std::span<const QueryRows> queries, Goal goal, std::span<const Reach> reaches,
                DeniedLists denied_ids = {}, std::span<const Filtered> filters = {}) const;
  Answer Search(const QueryRows& queries, Goal goal, const Reach& reach) const {
    return Search({&queries, 1}, goal, {&reach, 1});
  }

  // For a single query.
  List Find(const QueryRows& query, const Reach& reach) const {
    return Search(query, Goal::kList, reach).lists.at(0);
  }
  int64_t Count(const QueryRows& query, const Reach& reach) const {
    return Search(query, Goal::kCount, reach).totals.at(0);
  }

  std::span<const LiveSegment> segments() const { return segments_; }

  // The segments, with only the live rows whose ids `keeps`.
  std::vector<LiveSegment> Filter(const std::function<bool(int64_t)>& keeps) const;

  // Of a set of one segment.
  const Segment& segment() const { return *segments_.front().segment; }
  SegmentRows Rows(int64_t first, int64_t count) const { return {&segment(), first, count}; }
  SegmentRows AllRows() const { return Rows(0, segment().rows()); }

 private:
  Engine* engine_;
  Metric metric_;
  std::vector<LiveSegment> segments_;
};

}  // namespace vernier::kernels
