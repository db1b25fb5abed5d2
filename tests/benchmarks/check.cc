#include "tests/benchmarks/check.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <vector>

#include "absl/strings/str_format.h"
#include "oneapi/tbb/blocked_range.h"
#include "oneapi/tbb/parallel_reduce.h"
#include "tests/support/random.h"

namespace vernier::benchmarks {
namespace {

using kernels::Neighbor;
using kernels::Reach;

// A sampled query costs a pass over the points. Between these counts, time decides.
constexpr int kMinSamples = 3;
constexpr int kMaxSamples = 256;
constexpr std::chrono::milliseconds kBudget(20);

// A point this close to a boundary, in relative terms, may fall on either side of it.
constexpr double kSlack = 1e-11;

template <typename... Args>
[[noreturn]] void Fail(const absl::FormatSpec<Args...>& format, const Args&... args) {
  throw std::runtime_error(absl::StrFormat(format, args...));
}

class QueryCheck {
 public:
  QueryCheck(const Problem& problem, int64_t query, const Reach& reach)
      : problem_(problem), query_(query), reach_(reach) {}

  void List(std::span<const Neighbor> list) const {
    if (std::ssize(list) > reach_.limit) Fail("query %d has %d neighbours", query_, list.size());
    std::vector<int64_t> ids;
    Neighbor last = reach_.after;
    for (const Neighbor& neighbor : list) {
      if (!(last < neighbor) || neighbor.distance > reach_.max_distance || !IsTrue(neighbor)) {
        Fail("query %d has id %d at %.17g in place %d", query_, neighbor.id, neighbor.distance,
             ids.size());
      }
      last = neighbor;
      ids.push_back(neighbor.id);
    }
    std::ranges::sort(ids);

    const bool full = std::ssize(list) == reach_.limit;
    const double edge = full ? DistanceTo(last.id) : reach_.max_distance;
    const double inside = Moved(edge, -kSlack);
    const int64_t missed = CountRows([&](int64_t row, double distance) {
      const bool wins_tie = full && distance == edge && row < last.id;
      return (distance < inside || wins_tie) && !std::ranges::binary_search(ids, row);
    });
    if (missed > 0) Fail("query %d misses %d neighbours", query_, missed);
  }

  // The points in the radius, once that has been moved by a `share` of it.
  int64_t CountWithin(double share) const {
    const double radius = Moved(reach_.max_distance, share);
    return CountRows([&](int64_t /*row*/, double distance) { return distance <= radius; });
  }

  void Total(int64_t total) const {
    const int64_t most = CountWithin(kSlack);
    if (total > most || (total < most && total < CountWithin(-kSlack))) {
      Fail("query %d counts %d points, not %d", query_, total, most);
    }
  }

  double Sum() const {
    return static_cast<double>(AddRows([](int64_t /*row*/, double distance) { return distance; }));
  }

  void Farthest(const Neighbor& farthest) const {
    const double edge = Moved(farthest.distance, kSlack);
    const auto beyond = [&](int64_t /*row*/, double distance) { return distance > edge; };
    if (!IsTrue(farthest) || CountRows(beyond) > 0) {
      Fail("id %d at %.17g is not the farthest from query %d", farthest.id, farthest.distance,
           query_);
    }
  }

 private:
  static double Moved(double edge, double share) {
    return edge * (1 + (edge < 0 ? -share : share));
  }

  double DistanceTo(int64_t row) const {
    return test::Distance<double>(problem_.space, problem_.queries, query_, problem_.points, row);
  }

  bool IsLive(int64_t row) const {
    return row != reach_.excluded_id && (problem_.live == nullptr || problem_.live->Test(row));
  }

  bool IsTrue(const Neighbor& neighbor) const {
    return neighbor.id >= 0 && neighbor.id < problem_.points.rows && IsLive(neighbor.id) &&
           test::TrueDistance(problem_.space, problem_.queries, query_, problem_.points,
                              neighbor.id)
               .Allows(neighbor.distance);
  }

  template <typename Term>
  long double AddRows(const Term& term) const {
    const auto add = [&](const tbb::blocked_range<int64_t>& rows, long double sum) {
      for (int64_t row = rows.begin(); row < rows.end(); ++row) {
        if (IsLive(row)) sum += term(row, DistanceTo(row));
      }
      return sum;
    };
    const tbb::blocked_range<int64_t> all(0, problem_.points.rows, 256);
    return tbb::parallel_reduce(all, 0.0L, add, std::plus<>());
  }

  template <typename Predicate>
  int64_t CountRows(const Predicate& predicate) const {
    return static_cast<int64_t>(AddRows(predicate));
  }

  const Problem& problem_;
  int64_t query_;
  Reach reach_;
};

// Calls visit(i) for a sample of the numbers below `count`.
template <typename Visit>
void ForSome(int64_t count, uint64_t seed, const Visit& visit) {
  const auto deadline = std::chrono::steady_clock::now() + kBudget;
  test::Random random(seed);
  for (int done = 0; done < std::min<int64_t>(count, kMaxSamples); ++done) {
    if (done >= kMinSamples && std::chrono::steady_clock::now() > deadline) break;
    // The last is the one that a launch of the wrong size would drop.
    visit(done == 0 ? count - 1 : random.Below(count));
  }
}

const Reach& ReachOf(std::span<const Reach> reaches, int64_t query) {
  return reaches[reaches.size() == 1 ? 0 : query];
}

}  // namespace

void CheckLists(const Problem& problem, std::span<const Reach> reaches,
                Fetch<std::vector<Neighbor>> list) {
  ForSome(problem.queries.rows, problem.seed, [&](int64_t query) {
    QueryCheck(problem, query, ReachOf(reaches, query)).List(list(query));
  });
}

void CheckCounts(const Problem& problem, std::span<const Reach> reaches, Fetch<int64_t> count) {
  ForSome(problem.queries.rows, problem.seed, [&](int64_t query) {
    QueryCheck(problem, query, ReachOf(reaches, query)).Total(count(query));
  });
}

void CheckUnion(const Problem& problem, double radius, Fetch<bool> has_row) {
  const Problem reversed{problem.space, problem.queries, problem.points};
  ForSome(problem.points.rows, problem.seed, [&](int64_t row) {
    const QueryCheck check(reversed, row, {.max_distance = radius});
    const bool marked = has_row(row);
    if (marked != (check.CountWithin(marked ? kSlack : -kSlack) > 0)) {
      Fail("the union is wrong about row %d", row);
    }
  });
}

void CheckMatrix(const Problem& problem, bool paired, Fetch<double> entry) {
  const int64_t columns = paired ? 1 : problem.points.rows;
  ForSome(problem.queries.rows * columns, problem.seed, [&](int64_t i) {
    const int64_t query = i / columns;
    const int64_t point = paired ? query : i % columns;
    const test::Truth truth =
        test::TrueDistance(problem.space, problem.queries, query, problem.points, point,
                           test::kFloat32MatrixTolerance);
    if (const double value = entry(i); !truth.Allows(value)) {
      Fail("entry (%d, %d) is %.9g, not %.9g", query, point, value, truth.value);
    }
  });
}

void CheckSums(const Problem& problem, Fetch<double> sum) {
  ForSome(problem.queries.rows, problem.seed,
          [&](int64_t query) { CheckTotal(sum(query), QueryCheck(problem, query, {}).Sum()); });
}

void CheckTotal(double total, double expected) {
  if (std::abs(total - expected) <= test::kFloat32MatrixTolerance * std::abs(expected)) return;
  Fail("a sum is %.17g, not %.17g", total, expected);
}

void CheckFarthest(const Problem& problem, Fetch<Neighbor> farthest) {
  ForSome(problem.queries.rows, problem.seed,
          [&](int64_t query) { QueryCheck(problem, query, {}).Farthest(farthest(query)); });
}

}  // namespace vernier::benchmarks
