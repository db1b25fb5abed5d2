// Sizes on both sides of the warps, tiles, leaves and buffers that kernels work in.

#include <numeric>
#include <vector>

#include "tests/kernels/problems.h"
#include "tests/kernels/trial.h"

namespace vernier::kernels {
namespace {

class SizesTest : public TrialTest {
 protected:
  // Euclidean half the time, because every route serves it.
  Problem Draw(int64_t points, int64_t queries, int dim) {
    Metric metric = random().OneIn(2) ? Metric{} : random().Pick(VectorMetrics());
    if (dim == 1 && metric.kind == MetricKind::kCorrelation) metric = {};
    return DrawProblem(random(), {metric}, test::Gaussian,
                       {points, queries, dim, random().Pick({kFloat32, kFloat64})});
  }

  static std::vector<Reach> Limits(const std::vector<int64_t>& limits) {
    std::vector<Reach> reaches;
    reaches.reserve(limits.size());
    for (const int64_t limit : limits) reaches.push_back({.limit = limit});
    return reaches;
  }
};
VERNIER_INSTANTIATE_BACKENDS(SizesTest);

TEST_P(SizesTest, Points) {
  for (const int64_t points : {1, 2, 31, 32, 33, 127, 128, 129, 255, 257, 1024, 1025, 33'000}) {
    for (const int dim : {3, 24}) ExpectExactOnAnyRequest(Draw(points, 5, dim));
  }
}

TEST_P(SizesTest, FewDimensions) {
  for (int dim = 1; dim <= 17; ++dim) {
    ExpectExactOnAnyRequest(DrawProblem(random(), {}, test::Gaussian, {600, 5, dim}));
    ExpectExactOnAnyRequest(Draw(600, 5, dim));
  }
}

TEST_P(SizesTest, ManyDimensions) {
  for (const int dim : {31, 32, 33, 64, 65, 128, 129, 300, 768, 4097}) {
    ExpectExactOnAnyRequest(DrawProblem(random(), {}, test::Gaussian, {300, 3, dim}));
    ExpectExactOnAnyRequest(Draw(140, 3, dim));
  }
}

// Positive terms, on which sums in low precision drift furthest.
TEST_P(SizesTest, TheMostDimensions) {
  ExpectExact(DrawProblem(random(), {}, test::Uniform, {3, 1, kMaxDimension}), Goal::kList,
              Limits({2}));
}

TEST_P(SizesTest, Queries) {
  for (const int64_t queries : {1, 31, 33, 64, 65, 129, 257, 400}) {
    for (const int dim : {3, 24}) ExpectExactOnAnyRequest(Draw(300, queries, dim));
  }
}

TEST_P(SizesTest, ManyQueries) {
  for (const int dim : {3, 17}) {
    ExpectExactOnAnyRequest(DrawProblem(random(), {}, test::Gaussian, {40, 20'011, dim}));
  }
}

TEST_P(SizesTest, ALimitOfZeroOnlyCounts) {
  const Problem problem = DrawProblem(random(), {}, test::Gaussian, {2000, 3, 24});
  ExpectExact(problem, Goal::kListAndCount, Limits({0}));
}

TEST_P(SizesTest, SmallLimits) {
  std::vector<int64_t> limits(33);
  std::iota(limits.begin(), limits.end(), 1);
  limits.insert(limits.end(), {63, 64, 65, 100, 128, 129, 256, 257});
  for (const int dim : {3, 24}) {
    for (const auto draw : {test::Gaussian, test::Lattice}) {
      ExpectExact(DrawProblem(random(), {}, draw, {2000, 3, dim}), Goal::kList, Limits(limits));
    }
  }
}

TEST_P(SizesTest, LargeLimits) {
  for (const int dim : {3, 20}) {
    const Problem problem = DrawProblem(random(), {}, test::Gaussian, {45'000, 2, dim});
    ExpectExact(problem, Goal::kList, Limits({10, 1024, 5000, 40'000, 45'001}));
    ExpectExact(problem, Goal::kListAndCount, Limits({10, 5000, kNoLimit}));
  }
}

// Lists of such different lengths take different kernels, whose answers must be put back together.
TEST_P(SizesTest, ShortAndLongListsInOneBatch) {
  const std::vector<Reach> reaches = Limits({3, 12'000, 32, kNoLimit, 1, 600, 33, 2500});
  const Problem problem =
      DrawProblem(random(), {}, test::Gaussian, {20'000, std::ssize(reaches), 3});
  const Ranking ranking(engine(), problem);
  const QueryRows queries = problem.queries.view();
  for (const Route& route : Routes()) {
    const LoadedSet set(route, {}, problem.points, {.cuts = {15'000}});
    for (const Goal goal : {Goal::kList, Goal::kListAndCount}) {
      EXPECT_TRUE(Same(set.Search({&queries, 1}, goal, reaches), ranking.Expect(goal, reaches)))
          << route.name;
    }
  }
}

// Enough points for a tree of several levels, and for the scan to sample.
TEST_P(SizesTest, LargeAndNastySets) {
  for (const auto& [name, draw] : test::kDistributions) {
    SCOPED_TRACE(name);
    ExpectExactOnAnyRequest(DrawProblem(random(), {}, draw, {40'000, 4, random().Pick({2, 3, 8})}));
  }
}

// Nothing tells these apart but their ids, so every buffer of candidates overflows.
TEST_P(SizesTest, MoreTiesThanAnyBufferHolds) {
  for (const int dim : {3, 20}) {
    ExpectExactOnAnyRequest(DrawProblem(random(), {}, test::Duplicates, {70'000, 2, dim}));
  }
}

}  // namespace
}  // namespace vernier::kernels
