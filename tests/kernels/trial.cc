#include "tests/kernels/trial.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace vernier::kernels {
namespace {

Layout DrawLayout(Random& random, int64_t rows) {
  Layout layout = {.first_id = random.Pick<int64_t>({0, 0, -rows / 2, int64_t{1} << 40}),
                   .reversed = random.OneIn(2)};
  layout.cuts.resize(random.Pick({0, 0, 0, 1, 3}));
  for (int64_t& cut : layout.cuts) cut = random.Below(rows);
  std::ranges::sort(layout.cuts);

  if (random.OneIn(2)) {
    const double share = random.Pick({0.01, 0.5, 0.5, 0.99});
    const int64_t dead_prefix = random.OneIn(4) ? random.Below(rows) : 0;
    for (int64_t row = 0; row < rows; ++row) {
      layout.live.push_back(row >= dead_prefix && random.Uniform() < share);
    }
  }
  return layout;
}

std::string Describe(const Layout& layout) {
  return absl::StrFormat(
      "ids from %d, cuts [%s], %s live", layout.first_id, absl::StrJoin(layout.cuts, ","),
      layout.live.empty()
          ? "all"
          : std::to_string(std::count(layout.live.begin(), layout.live.end(), true)));
}

// Draws reaches whose edges fall on the points, where a wrong comparison shows.
class Asker {
 public:
  Asker(Random& random, const Ranking& ranking, int64_t first_id)
      : random_(random), ranking_(ranking), first_id_(first_id) {}

  std::vector<Reach> CommonLimit() { return {{.limit = 1 + random_.Below(Depth())}}; }

  std::vector<Reach> CommonRadius() {
    return {{.max_distance = Radius(random_.Below(ranking_.queries()), Depth())}};
  }

  std::vector<Reach> Mixed(Goal goal) {
    // A count is cheap however far it reaches, and a tree takes whole boxes into a large one.
    const int64_t depth = goal == Goal::kCount && random_.OneIn(2) ? kNoLimit / 2 : Depth();
    const bool pages = goal == Goal::kList && random_.OneIn(2);
    std::vector<Reach> reaches(ranking_.queries());
    for (int64_t query = 0; query < ranking_.queries(); ++query) {
      Reach& reach = reaches[query];
      if (goal == Goal::kList ? random_.OneIn(2) : !random_.OneIn(4 * ranking_.queries())) {
        reach.max_distance = Radius(query, 2 * depth);
      }
      if (!random_.OneIn(goal == Goal::kList ? 4 * ranking_.queries() : 2)) {
        reach.limit = 1 + random_.Below(depth);
      }
      if (random_.OneIn(2)) reach.excluded_id = Among(query, random_.OneIn(2) ? 1 : depth).id;
      if (pages && random_.OneIn(2))
        reach.after = Among(query, random_.OneIn(2) ? depth : kNoLimit);
    }
    return reaches;
  }

 private:
  // How far down the ranking a batch looks. Engines choose their kernels by it.
  int64_t Depth() { return random_.Pick({1, 4, 16, 32, 32, 64, 300}); }

  // One of the query's `depth` nearest.
  Neighbor Among(int64_t query, int64_t depth) {
    const List& list = ranking_.Of(query);
    const Neighbor neighbor = list[random_.Below(std::min<int64_t>(depth, std::ssize(list)))];
    return {neighbor.distance, first_id_ + neighbor.id};
  }

  // A neighbour's distance, or one ulp less.
  double Radius(int64_t query, int64_t depth) {
    const double distance = Among(query, depth).distance;
    return distance == 0 || random_.OneIn(2) ? distance : std::nextafter(distance, -kInfinity);
  }

  Random& random_;
  const Ranking& ranking_;
  int64_t first_id_;
};

}  // namespace

void TrialTest::ExpectExactOnAnyRequest(const Problem& problem) {
  SCOPED_TRACE(Describe(problem));
  const Ranking ranking(engine(), problem);
  const PointsView queries = problem.queries;
  // Backends differ in their number of routes, which must not change the problems that follow.
  Random random(this->random().Bits());

  for (const Route& route : Routes()) {
    const Layout layout = DrawLayout(random, problem.points.rows());
    SCOPED_TRACE(route.name + ", " + Describe(layout));
    const LoadedSet set(route, problem.space, problem.points, layout);

    // The queries from `split` on are resident.
    const auto split = random.Pick<int64_t>({0, queries.rows / 2, queries.rows, queries.rows});
    const LoadedSet resident({"", route.engine, Path::kDirect}, problem.space, queries);
    std::vector<QueryRows> parts;
    if (split > 0) parts.emplace_back(queries.Slice(0, split));
    if (split < queries.rows) parts.emplace_back(resident.Rows(split, queries.rows - split));

    const auto ask = [&](Goal goal, const std::vector<Reach>& reaches) {
      EXPECT_TRUE(Same(set.Search(parts, goal, reaches), ranking.Expect(goal, reaches, layout)))
          << "goal " << static_cast<int>(goal) << ", " << reaches.size() << " reaches";
    };
    Asker asker(random, ranking, layout.first_id);
    constexpr std::array kGoals = {Goal::kList, Goal::kListAndCount, Goal::kCount, Goal::kMark};
    for (const Goal goal : kGoals) ask(goal, asker.Mixed(goal));
    ask(Goal::kList, asker.CommonLimit());
    const Goal goal = random.Pick(kGoals);
    ask(goal, asker.CommonRadius());
  }
}

void TrialTest::ExpectExact(const Problem& problem, Goal goal, std::span<const Reach> reaches) {
  SCOPED_TRACE(Describe(problem));
  const Ranking ranking(engine(), problem);
  for (const Route& route : Routes()) {
    const LoadedSet set(route, problem.space, problem.points);
    for (const Reach& reach : reaches) {
      EXPECT_TRUE(
          Same(set.Search(problem.queries.view(), goal, reach), ranking.Expect(goal, reach)))
          << route.name << ", limit " << reach.limit << ", radius " << reach.max_distance;
    }
  }
}

}  // namespace vernier::kernels
