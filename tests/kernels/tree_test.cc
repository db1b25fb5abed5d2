// What only a tree of several levels does, compared with the direct path.

#include <cstdint>
#include <vector>

#include "tests/kernels/problems.h"

namespace vernier::kernels {
namespace {

constexpr int64_t kRows = 50'000;

class TreeTest : public KernelTest {
 protected:
  static Route Tree() { return {"tree", &engine(), Path::kTree}; }

  Layout SomeDead() {
    Layout layout{.first_id = 7, .live = std::vector<bool>(kRows)};
    for (int64_t row = 0; row < kRows; ++row) layout.live[row] = !random().OneIn(5);
    return layout;
  }

  // Of each kind of key, with and without ties.
  std::vector<Problem> Problems() {
    const auto draw = [&](const Space& space, const test::Distribution& distribution, int dim) {
      return DrawProblem(random(), space, distribution,
                         {kRows, 6, dim, random().Pick({kFloat32, kFloat64})});
    };
    std::vector<Problem> problems;
    problems.push_back(draw({}, test::Clustered, 3));
    problems.push_back(draw({}, test::Lattice, 2));
    problems.push_back(draw({}, test::Affine(test::Gaussian, 0x1p-100), 1));
    problems.push_back(draw({{MetricKind::kCityblock}, {1, 1, 0}}, test::Uniform, 3));
    problems.push_back(draw({{MetricKind::kHaversine}}, test::Globe, 2));
    return problems;
  }
};
VERNIER_INSTANTIATE_BACKENDS(TreeTest);

TEST_P(TreeTest, LongListsAndTheirLaterPages) {
  for (const Problem& problem : Problems()) {
    SCOPED_TRACE(Describe(problem));
    const Layout layout = random().OneIn(2) ? SomeDead() : Layout{};
    const LoadedSet tree(Tree(), problem.space, problem.points, layout);
    const LoadedSet direct(Direct(), problem.space, problem.points, layout);
    const QueryRows queries = problem.queries.view();
    const Answer first = direct.Search(queries, Goal::kList, {.limit = 5000});
    EXPECT_TRUE(Same(tree.Search(queries, Goal::kList, {.limit = 5000}), first));

    const std::vector<Reach> reaches = {
        {.limit = 10},
        {.limit = 4500, .after = first.lists[1].back()},
        {.limit = 1, .excluded_id = first.lists[2][901].id, .after = first.lists[2][900]},
        {.limit = 4800, .max_distance = first.lists[3][4400].distance},
        {.limit = 4000, .max_distance = first.lists[4][3000].distance, .after = first.lists[4][50]},
        {.limit = 100, .after = first.lists[5].front()}};
    EXPECT_TRUE(Same(tree.Search({&queries, 1}, Goal::kList, reaches),
                     direct.Search({&queries, 1}, Goal::kList, reaches)));
  }
}

TEST_P(TreeTest, CountsLeaveOutTheDeadRowsOfWholeBoxes) {
  for (const Problem& problem : Problems()) {
    SCOPED_TRACE(Describe(problem));
    const Layout layout = SomeDead();
    const LoadedSet tree(Tree(), problem.space, problem.points, layout);
    const LoadedSet direct(Direct(), problem.space, problem.points, layout);
    const QueryRows queries = problem.queries.view();
    const List all = direct.Find(problem.queries.view().Slice(0, 1), {});
    for (const size_t rank : {size_t{20}, all.size() / 2, all.size() - 1}) {
      const Reach reach = {.max_distance = all[rank].distance, .excluded_id = all[3].id};
      EXPECT_TRUE(Same(tree.Search(queries, Goal::kCount, reach),
                       direct.Search(queries, Goal::kCount, reach)));
    }
  }
}

TEST_P(TreeTest, ALargeBatchUnderANarrowFilter) {
  for (const Space& space : {Space{}, Space{{MetricKind::kCosine}}, Space{.box = {1, 1, 1}}}) {
    const Problem problem = DrawProblem(random(), space, test::Uniform, {8000, 1000, 3});
    Layout layout{.first_id = 7, .live = std::vector<bool>(8000)};
    for (int64_t row = 0; row < 8000; row += 101) layout.live[row] = true;
    const LoadedSet tree(Tree(), space, problem.points, layout);
    const LoadedSet direct(Direct(), space, problem.points, layout);
    const QueryRows queries = problem.queries.view();
    const double radius = direct.Find(problem.queries.view().Slice(0, 1), {}).at(3).distance;
    for (const Goal goal : {Goal::kList, Goal::kListAndCount, Goal::kCount, Goal::kMark}) {
      for (const Reach& reach : {Reach{.limit = 20, .excluded_id = 108},
                                 Reach{.max_distance = radius, .excluded_id = 8}}) {
        EXPECT_TRUE(Same(tree.Search(queries, goal, reach), direct.Search(queries, goal, reach)))
            << Describe(problem);
      }
    }
  }
}

}  // namespace
}  // namespace vernier::kernels
