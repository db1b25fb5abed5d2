#include "tests/kernels/trial.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <functional>
#include <ranges>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"

namespace vernier::kernels {
namespace {

// Ids with gaps, dealt at random among the segments. Some dead rows have the id of a live one.
void DrawIds(Random& random, int64_t rows, Layout& layout) {
  std::vector<int64_t> ends = layout.cuts;
  ends.push_back(rows);
  const auto step = random.Pick<int64_t>({1, 1, INT64_MAX / 64 / rows});
  std::set<int64_t> live_ids;
  for (const int64_t end : ends) {
    int64_t id = -8 * rows * step;
    const int64_t spread = 1 + 8 * rows / std::max<int64_t>(end - std::ssize(layout.ids), 1);
    while (std::ssize(layout.ids) < end) {
      id += (1 + random.Below(spread)) * step;
      if (!layout.IsLive(std::ssize(layout.ids)) || live_ids.insert(id).second) {
        layout.ids.push_back(id);
      }
    }
  }
}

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
  if (random.OneIn(2)) DrawIds(random, rows, layout);
  return layout;
}

std::string Describe(const Layout& layout) {
  return absl::StrFormat(
      "%s ids from %d, cuts [%s], %s live", layout.ids.empty() ? "dense" : "listed", layout.IdOf(0),
      absl::StrJoin(layout.cuts, ","),
      layout.live.empty()
          ? "all"
          : std::to_string(std::count(layout.live.begin(), layout.live.end(), true)));
}

// Draws reaches whose edges fall on the points, where a wrong comparison shows.
class Asker {
 public:
  Asker(Random& random, const Ranking& ranking, const Layout& layout)
      : random_(random), ranking_(ranking), layout_(layout) {}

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

  std::set<int64_t> Nearest(int64_t query, int64_t count) const {
    std::set<int64_t> ids;
    for (const Neighbor& neighbor : ranking_.Of(query) | std::views::take(count)) {
      ids.insert(layout_.IdOf(neighbor.id));
    }
    return ids;
  }

  // Near neighbours, in no order and with repeats, and ids that the set may lack.
  std::vector<int64_t> Denied(int64_t query) {
    std::vector<int64_t> ids(random_.Pick({0, 0, 1, 3, 40}));
    for (int64_t& id : ids) id = Among(query, 2 * std::ssize(ids)).id + (random_.OneIn(8) ? 1 : 0);
    return ids;
  }

 private:
  // How far down the ranking a batch looks. Engines choose their kernels by it.
  int64_t Depth() { return random_.Pick({1, 4, 16, 32, 32, 64, 300}); }

  // One of the query's `depth` nearest.
  Neighbor Among(int64_t query, int64_t depth) {
    const List& list = ranking_.Of(query);
    const Neighbor neighbor = list[random_.Below(std::min<int64_t>(depth, std::ssize(list)))];
    return {neighbor.distance, layout_.IdOf(neighbor.id)};
  }

  // A neighbour's distance, or one ulp less.
  double Radius(int64_t query, int64_t depth) {
    const double distance = Among(query, depth).distance;
    return distance == 0 || random_.OneIn(2) ? distance : std::nextafter(distance, -kInfinity);
  }

  Random& random_;
  const Ranking& ranking_;
  const Layout& layout_;
};

// Gives each query some denied ids, and one of a few filters or none.
class Restrictions {
 public:
  Restrictions(Random& random, Asker& asker, const LoadedSet& set, int64_t queries) {
    // The last of these looks mild, but leaves the first query nothing near.
    std::vector<Keeps> choices = {nullptr};
    for (const double share : {random.Pick({0.0, 0.02, 0.3}), random.Pick({0.5, 0.9, 1.0})}) {
      choices.emplace_back(
          [share, seed = random.Bits()](int64_t id) { return Random(seed, id).Uniform() < share; });
    }
    choices.emplace_back([near = asker.Nearest(0, 60)](int64_t id) { return !near.contains(id); });
    for (const Keeps& keeps : choices) {
      sets_.push_back(keeps ? set.Filter(keeps) : std::vector<LiveSegment>());
    }

    const bool denies = !random.OneIn(3);
    while (std::ssize(keeps_) < queries) {
      const int64_t choice = random.Below(std::ssize(choices));
      filters_.push_back(
          {1 + random.Below(std::min<int64_t>(queries - std::ssize(keeps_), 3)), sets_[choice]});
      keeps_.insert(keeps_.end(), filters_.back().queries, choices[choice]);
    }
    for (int64_t query = 0; query < queries; ++query) {
      lists_.emplace_back(
          denied_.emplace_back(denies ? asker.Denied(query) : std::vector<int64_t>()));
    }
  }

  DeniedLists denied_ids() const { return lists_; }
  std::span<const Filtered> filters() const { return filters_; }

  bool Allows(int64_t query, int64_t id) const {
    return (!keeps_[query] || keeps_[query](id)) && std::ranges::count(denied_[query], id) == 0;
  }

 private:
  using Keeps = std::function<bool(int64_t)>;

  std::vector<std::vector<LiveSegment>> sets_;
  std::vector<Filtered> filters_;
  std::vector<Keeps> keeps_;
  std::deque<std::vector<int64_t>> denied_;
  std::vector<std::span<const int64_t>> lists_;
};

}  // namespace

void TrialTest::ExpectExactOnAnyRequest(const Problem& problem, const std::vector<Route>& routes) {
  SCOPED_TRACE(Describe(problem));
  const Ranking ranking(engine(), problem);
  const PointsView queries = problem.queries;
  // Backends differ in their number of routes, which must not change the problems that follow.
  Random random(this->random().Bits());

  for (const Route& route : routes) {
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
    Asker asker(random, ranking, layout);
    constexpr std::array kGoals = {Goal::kList, Goal::kListAndCount, Goal::kCount, Goal::kMark};
    for (const Goal goal : kGoals) ask(goal, asker.Mixed(goal));
    ask(Goal::kList, asker.CommonLimit());
    const Goal goal = random.Pick(kGoals);
    ask(goal, asker.CommonRadius());

    const Restrictions only(random, asker, set, queries.rows);
    const auto allows = [&](int64_t query, int64_t id) { return only.Allows(query, id); };
    const Goal restricted = random.OneIn(3) ? Goal::kList : random.Pick(kGoals);
    const std::vector<Reach> reaches = restricted == Goal::kList && random.OneIn(2)
                                           ? asker.CommonLimit()
                                           : asker.Mixed(restricted);
    EXPECT_TRUE(Same(set.Search(parts, restricted, reaches, only.denied_ids(), only.filters()),
                     ranking.Expect(restricted, reaches, layout, allows)))
        << "goal " << static_cast<int>(restricted) << ", with filters and denied ids";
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
