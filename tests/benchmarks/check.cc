#include "tests/benchmarks/check.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <vector>

#include "absl/strings/str_format.h"
#include "oneapi/tbb/blocked_range.h"
#include "oneapi/tbb/parallel_for.h"
#include "oneapi/tbb/parallel_reduce.h"

namespace vernier::benchmarks {
namespace {

using kernels::Neighbor;
using kernels::Reach;

// Each sampled query costs a pass over the points. Between these counts, time decides.
constexpr int kMinQueries = 3;
constexpr int kMaxQueries = 64;
constexpr std::chrono::milliseconds kBudget(20);

constexpr int kMatrixEntries = 256;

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

  void Total(int64_t total) const {
    const auto within = [&](double radius) {
      return CountRows([&](int64_t /*row*/, double distance) { return distance <= radius; });
    };
    const int64_t most = within(Moved(reach_.max_distance, kSlack));
    if (total > most || (total < most && total < within(Moved(reach_.max_distance, -kSlack)))) {
      Fail("query %d counts %d points, not %d", query_, total, most);
    }
  }

 private:
  static double Moved(double edge, double share) {
    return edge * (1 + (edge < 0 ? -share : share));
  }

  double DistanceTo(int64_t row) const {
    return test::Distance<double>(problem_.space, problem_.queries, query_, problem_.points, row);
  }

  bool IsLive(int64_t row) const { return problem_.live == nullptr || problem_.live->Test(row); }

  bool IsTrue(const Neighbor& neighbor) const {
    return neighbor.id >= 0 && neighbor.id < problem_.points.rows && IsLive(neighbor.id) &&
           test::TrueDistance(problem_.space, problem_.queries, query_, problem_.points,
                              neighbor.id)
               .Allows(neighbor.distance);
  }

  template <typename Predicate>
  int64_t CountRows(const Predicate& predicate) const {
    std::atomic<int64_t> count = 0;
    tbb::parallel_for(tbb::blocked_range<int64_t>(0, problem_.points.rows, 1024),
                      [&](const tbb::blocked_range<int64_t>& range) {
                        for (int64_t row = range.begin(); row < range.end(); ++row) {
                          if (IsLive(row) && predicate(row, DistanceTo(row))) ++count;
                        }
                      });
    return count;
  }

  const Problem& problem_;
  int64_t query_;
  Reach reach_;
};

std::vector<Neighbor> ReadList(kernels::Memory& memory, const kernels::Answers& answers,
                               int64_t query) {
  const int64_t start = answers.starts.Read(query);
  const int64_t count = answers.counts.Read(query);
  if (count == 0) return {};
  if (start < 0 || count < 0 || start + count > answers.neighbors.size()) {
    Fail("query %d has %d neighbours from place %d", query, count, start);
  }
  std::vector<Neighbor> list(count);
  memory.CopyOut(list.data(), answers.neighbors.data() + start, count * sizeof(Neighbor));
  return list;
}

}  // namespace

void CheckSearch(const Problem& problem, std::span<const Reach> reaches, kernels::Goal goal,
                 kernels::Memory& memory, const kernels::Answers& answers, test::Random random) {
  const auto deadline = std::chrono::steady_clock::now() + kBudget;
  const int64_t queries = problem.queries.rows;
  for (int done = 0; done < std::min<int64_t>(queries, kMaxQueries); ++done) {
    if (done >= kMinQueries && std::chrono::steady_clock::now() > deadline) break;
    // The last query is the one that a launch of the wrong size would drop.
    const int64_t query = done == 0 ? queries - 1 : random.Below(queries);
    const QueryCheck check(problem, query, reaches[reaches.size() == 1 ? 0 : query]);
    if (Lists(goal)) check.List(ReadList(memory, answers, query));
    if (Counts(goal)) check.Total(answers.totals.Read(query));
  }
}

void CheckMatrix(const Problem& problem, const kernels::Array<float>& matrix, bool paired,
                 test::Random random) {
  for (int done = 0; done < std::min<int64_t>(kMatrixEntries, matrix.size()); ++done) {
    const int64_t entry = done == 0 ? matrix.size() - 1 : random.Below(matrix.size());
    const int64_t query = paired ? entry : entry / problem.points.rows;
    const int64_t point = paired ? entry : entry % problem.points.rows;
    const test::Truth truth =
        test::TrueDistance(problem.space, problem.queries, query, problem.points, point,
                           test::kFloat32MatrixTolerance);
    if (const float value = matrix.Read(entry); !truth.Allows(value)) {
      Fail("entry (%d, %d) is %.9g, not %.9g", query, point, value, truth.value);
    }
  }
}

void CheckSums(const Problem& problem, std::span<const double> sums, test::Random random) {
  constexpr int64_t kPairs = 100'000'000;
  const int64_t samples = std::clamp<int64_t>(kPairs / problem.points.rows, 1, kMaxQueries);
  for (int64_t sample = 0; sample < std::min(samples, std::ssize(sums)); ++sample) {
    const int64_t query = random.Below(std::ssize(sums));
    const auto add = [&](const tbb::blocked_range<int64_t>& rows, long double sum) {
      for (int64_t row = rows.begin(); row < rows.end(); ++row) {
        sum += test::Distance<double>(problem.space, problem.queries, query, problem.points, row);
      }
      return sum;
    };
    const tbb::blocked_range<int64_t> all(0, problem.points.rows);
    CheckTotal(sums[query],
               static_cast<double>(tbb::parallel_reduce(all, 0.0L, add, std::plus<>())));
  }
}

void CheckTotal(double total, double expected) {
  if (std::abs(total - expected) <= test::kFloat32MatrixTolerance * expected) return;
  Fail("a sum is %.17g, not %.17g", total, expected);
}

}  // namespace vernier::benchmarks
