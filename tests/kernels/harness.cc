#include "tests/kernels/harness.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <string_view>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace vernier::kernels {
namespace {

using ::testing::AssertionFailure;
using ::testing::AssertionResult;
using ::testing::AssertionSuccess;
using ::testing::PrintToString;

template <typename T, typename Equal = std::equal_to<>>
AssertionResult SameElements(const std::vector<T>& actual, const std::vector<T>& expected,
                             const Equal& equal = {}) {
  const auto [a, e] = std::ranges::mismatch(actual, expected, equal);
  if (a == actual.end() && e == expected.end()) return AssertionSuccess();
  return AssertionFailure() << "place " << a - actual.begin() << " of " << actual.size() << " has "
                            << (a == actual.end() ? "nothing" : PrintToString(*a)) << "; expected "
                            << (e == expected.end() ? "nothing" : PrintToString(*e)) << ", of "
                            << expected.size();
}

// Unlike ==, tells 0 from -0.
bool SameBits(const Neighbor& a, const Neighbor& b) {
  return a.id == b.id && std::bit_cast<uint64_t>(a.distance) == std::bit_cast<uint64_t>(b.distance);
}

RowMask LiveMask(const Layout& layout, int64_t first, int64_t rows) {
  RowMask mask(rows, false);
  for (int64_t row = 0; row < rows; ++row) {
    if (layout.IsLive(first + row)) mask.Set(row);
  }
  return mask;
}

}  // namespace

void PrintTo(const Neighbor& neighbor, std::ostream* out) {
  *out << absl::StrFormat("id %d at %.17g", neighbor.id, neighbor.distance);
}

std::string Describe(const Space& space) {
  constexpr std::array kNames = {
      "euclidean",     "sqeuclidean", "cityblock", "chebyshev", "minkowski",  "cosine",
      "correlation",   "dot",         "haversine", "spearman",  "canberra",   "braycurtis",
      "jensenshannon", "hamming",     "jaccard",   "dice",      "seuclidean", "mahalanobis"};
  std::string text = kNames.at(static_cast<size_t>(space.metric.kind));
  if (space.metric.kind == MetricKind::kMinkowski) text += absl::StrFormat(" %g", space.metric.p);
  if (!space.box.empty()) text += " in box " + absl::StrJoin(space.box, ",").substr(0, 80);
  return text;
}

std::string Describe(PointsView points) {
  return absl::StrFormat("%d x %d float%d", points.rows, points.dim, 8 * SizeOf(points.type));
}

std::vector<Route> KernelTest::Routes() {
  std::vector<Route> routes = ScanRoutes();
  routes.push_back({"tree", &engine(), Path::kTree});
  routes.push_back({"auto", &engine(), Path::kAuto});
  routes.push_back(Direct());
  return routes;
}

std::vector<Route> KernelTest::ScanRoutes() {
  std::vector<Route> routes = {{"byte scan", &engine(), Path::kByteScan},
                               {"half scan", &engine(), Path::kHalfScan}};
  if (GetParam().backend == Backend::kCuda) {
    Engine* portable = OrThrow(test::SharedEngine(test::kCudaPortable));
    routes.push_back({"portable byte scan", portable, Path::kByteScan});
    routes.push_back({"portable half scan", portable, Path::kHalfScan});
  }
  return routes;
}

uint64_t KernelTest::Seed() {
  const std::string_view name = ::testing::UnitTest::GetInstance()->current_test_info()->name();
  uint64_t seed = GTEST_FLAG_GET(random_seed);
  for (const char letter : name.substr(0, name.find('/'))) seed = Random(seed, letter).Bits();
  return seed;
}

AssertionResult Same(const Answer& actual, const Answer& expected) {
  if (actual.lists.size() != expected.lists.size()) {
    return AssertionFailure() << actual.lists.size() << " lists, not " << expected.lists.size();
  }
  for (size_t query = 0; query < actual.lists.size(); ++query) {
    auto same = SameElements(actual.lists[query], expected.lists[query], SameBits);
    if (!same) return same << ", in the list of query " << query;
  }
  if (auto same = SameElements(actual.totals, expected.totals); !same) return same << " totals";
  if (auto same = SameElements(actual.marked_ids, expected.marked_ids); !same) {
    return same << " marked ids";
  }
  return AssertionSuccess();
}

LoadedSet::LoadedSet(const Route& route, const Space& space, PointsView points,
                     const Layout& layout)
    : engine_(route.engine), metric_(space.metric) {
  std::vector<int64_t> ends = layout.cuts;
  ends.push_back(points.rows);
  int64_t first = 0;
  for (const int64_t end : ends) {
    if (end == first) continue;
    const PointsView rows = points.Slice(first, end - first);
    const std::span<const int64_t> ids = layout.ids;
    LiveSegment& added = segments_.emplace_back();
    added.segment =
        OrThrow(engine_->Load({&rows, 1}, {.first_id = layout.first_id + first,
                                           .ids = ids.empty() ? ids : ids.subspan(first, rows.rows),
                                           .metrics = {space.metric},
                                           .box = space.box,
                                           .path = route.path}));
    if (!layout.live.empty()) {
      added.live = OrThrow(engine_->LoadBitmap(*added.segment, LiveMask(layout, first, rows.rows)));
    }
    first = end;
  }
  if (layout.reversed) std::ranges::reverse(segments_);
}

std::vector<LiveSegment> LoadedSet::Filter(const std::function<bool(int64_t)>& keeps) const {
  std::vector<LiveSegment> filtered = segments_;
  for (LiveSegment& part : filtered) {
    RowMask mask(part.segment->rows(), false);
    for (int64_t row = 0; row < mask.rows(); ++row) {
      if (keeps(part.segment->ids().IdOf(row))) mask.Set(row);
    }
    mask &= part.Mask();
    part.live = OrThrow(engine_->LoadBitmap(*part.segment, std::move(mask)));
  }
  return filtered;
}

Answer LoadedSet::Search(std::span<const QueryRows> queries, Goal goal,
                         std::span<const Reach> reaches, DeniedLists denied_ids,
                         std::span<const Filtered> filters) const {
  const SearchResult result =
      OrThrow(engine_->Search({segments_, metric_, goal, queries, reaches, denied_ids, filters}));
  Answer answer = {.totals = result.totals};
  for (int64_t query = 0; query < std::ssize(result.counts); ++query) {
    answer.lists.emplace_back(result.Of(query).begin(), result.Of(query).end());
  }
  for (size_t segment = 0; segment < result.marks.size(); ++segment) {
    const std::vector<uint32_t>& words = result.marks[segment];
    for (int64_t row = 0; row < 32 * std::ssize(words); ++row) {
      if ((words[row / 32] >> (row % 32) & 1U) == 0) continue;
      answer.marked_ids.push_back(segments_.at(segment).segment->ids().IdOf(row));
    }
  }
  std::ranges::sort(answer.marked_ids);
  return answer;
}

}  // namespace vernier::kernels
