#include "tests/kernels/ranking.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <stdexcept>
#include <string>

#include "absl/strings/str_format.h"
#include "oneapi/tbb/parallel_for.h"

namespace vernier::kernels {
namespace {

// The oracle is slow. It scores each query's nearest points, where cancellation lurks, and about
// this many coordinates' worth of the other pairs.
constexpr int64_t kNearestChecked = 4;
constexpr int64_t kValuesChecked = 20'000;

void Verify(const Problem& problem, int64_t query, const List& list) {
  const int64_t rows = problem.points.rows();
  const auto fail = [&](int64_t place, const std::string& reason) {
    throw std::runtime_error(
        absl::StrFormat("%s: query %d, place %d: %s", Describe(problem), query, place, reason));
  };
  if (std::ssize(list) != rows) fail(std::ssize(list), "the list ends");

  const int64_t stride =
      CeilDiv(rows * problem.queries.rows() * problem.points.dim(), kValuesChecked);
  std::vector<bool> seen(rows);
  for (int64_t place = 0; place < rows; ++place) {
    const auto [distance, id] = list[place];
    if (id < 0 || id >= rows || seen[id]) fail(place, "an unknown or repeated id");
    seen[id] = true;
    if (place > 0 && !(list[place - 1] < list[place])) fail(place, "out of order");
    if (place >= kNearestChecked && (query * rows + place) % stride != 0) continue;
    const test::Truth truth =
        test::TrueDistance(problem.space, problem.queries, query, problem.points, id);
    if (!truth.Allows(distance)) {
      fail(place, absl::StrFormat("id %d is at %.17g, not %.20g", id, distance, truth.value));
    }
  }
}

// Ignores the limit. Spells out what Reach::Admits says, since that is under test too.
List InReach(const List& ranked, const Reach& reach, const Layout& layout) {
  List list;
  for (const auto [distance, row] : ranked) {
    if (distance > reach.max_distance) break;
    const Neighbor neighbor = {distance, layout.IdOf(row)};
    if (layout.IsLive(row) && neighbor.id != reach.excluded_id && reach.after < neighbor) {
      list.push_back(neighbor);
    }
  }
  if (!layout.ids.empty()) std::ranges::sort(list, std::less());  // Ties go by id, not by row.
  return list;
}

}  // namespace

std::string Describe(const Problem& problem) {
  return absl::StrFormat("%s, points %s, queries %s", Describe(problem.space),
                         Describe(problem.points.view()), Describe(problem.queries.view()));
}

Ranking::Ranking(Engine& engine, const Problem& problem)
    : lists_(LoadedSet({"direct", &engine, Path::kDirect}, problem.space, problem.points)
                 .Search(problem.queries.view(), Goal::kList, {})
                 .lists) {
  tbb::parallel_for(int64_t{0}, problem.queries.rows(),
                    [&](int64_t query) { Verify(problem, query, lists_.at(query)); });
}

Answer Ranking::Expect(Goal goal, std::span<const Reach> reaches, const Layout& layout,
                       const Allows& allows) const {
  Answer answer;
  for (int64_t query = 0; query < queries(); ++query) {
    const Reach& reach = reaches[reaches.size() == 1 ? 0 : query];
    List list = InReach(Of(query), reach, layout);
    if (allows) std::erase_if(list, [&](const Neighbor& next) { return !allows(query, next.id); });
    if (goal == Goal::kMark) {
      std::ranges::transform(list, std::back_inserter(answer.marked_ids), &Neighbor::id);
    }
    if (Counts(goal)) answer.totals.push_back(std::ssize(list));
    list.resize(std::min(std::ssize(list), reach.limit));
    if (Lists(goal)) answer.lists.push_back(std::move(list));
  }
  std::ranges::sort(answer.marked_ids);
  answer.marked_ids.erase(std::ranges::unique(answer.marked_ids).begin(), answer.marked_ids.end());
  return answer;
}

}  // namespace vernier::kernels
