// An answer's bits do not depend on its batch, its pages or its backend.

#include <algorithm>
#include <cmath>
#include <vector>

#include "tests/kernels/problems.h"

namespace vernier::kernels {
namespace {

class RepeatableTest : public KernelTest {};
VERNIER_INSTANTIATE_BACKENDS(RepeatableTest);

TEST_P(RepeatableTest, AQueryAloneGetsWhatItGetsInABatch) {
  for (const Metric& metric : AllButHaversine()) {
    for (const int dim : {3, 70}) {
      const Problem problem = DrawProblem(random(), {metric}, test::Gaussian, {200, 140, dim});
      const Ranking ranking(engine(), problem);
      for (const Route& route : Routes()) {
        const LoadedSet set(route, problem.space, problem.points);
        const int64_t query = random().Below(ranking.queries());
        const List& all = ranking.Of(query);
        EXPECT_EQ(set.Find(problem.queries.view().Slice(query, 1), {.limit = 10}),
                  List(all.begin(), all.begin() + 10))
            << route.name << ", " << Describe(problem);
      }
    }
  }
}

TEST_P(RepeatableTest, PagesJoinIntoTheWholeList) {
  // The last of these overflows, so that `dot` pages through distances of both infinities.
  const std::vector<test::Distribution> distributions = {
      test::Gaussian, test::Lattice, test::Duplicates, test::Affine(test::Gaussian, 0x1p600)};
  for (const MetricKind kind : {MetricKind::kEuclidean, MetricKind::kDot}) {
    for (const test::Distribution& draw : distributions) {
      const Problem problem = DrawProblem(random(), {{kind}}, draw, {400, 1, 3, kFloat64});
      const Answer whole = Ranking(engine(), problem).Expect(Goal::kList, Reach{});
      for (const Route& route : Routes()) {
        const LoadedSet set(route, problem.space, problem.points, {.cuts = {150}});
        List joined;
        Reach reach;
        while (std::ssize(joined) <= problem.points.rows()) {
          reach.limit = random().Pick({1, 7, 32, 100});
          const List page = set.Find(problem.queries.view(), reach);
          if (page.empty()) break;
          joined.insert(joined.end(), page.begin(), page.end());
          reach.after = page.back();
        }
        EXPECT_TRUE(Same({.lists = {joined}}, whole)) << route.name << ", " << Describe(problem);
      }
    }
  }
}

// Compares the GPU with the CPU.
class BackendsTest : public KernelTest {
 protected:
  static void ExpectAlike(const Problem& problem, double ulps, double metres = 0) {
    const Ranking gpu(engine(), problem);
    const Ranking cpu(*OrThrow(test::SharedEngine(test::kCpu)), problem);
    for (int64_t query = 0; query < gpu.queries(); ++query) {
      std::vector<double> on_cpu(problem.points.rows());
      for (const auto [distance, id] : cpu.Of(query)) on_cpu[id] = distance;
      for (const auto [distance, id] : gpu.Of(query)) {
        if (distance == on_cpu[id]) continue;
        ASSERT_NEAR(distance, on_cpu[id], ulps * 0x1p-52 * std::abs(distance) + metres)
            << Describe(problem) << ", query " << query << ", id " << id;
      }
    }
  }

  // Powers, logarithms and trigonometry come from each backend's own library.
  static constexpr double kFewUlps = 8;
};
INSTANTIATE_TEST_SUITE_P(, BackendsTest, ::testing::Values(test::kCuda),
                         ::testing::PrintToStringParamName());

TEST_P(BackendsTest, AgreeOnVectors) {
  for (const Metric& metric : AllButHaversine()) {
    const bool alike =
        metric.kind != MetricKind::kMinkowski && metric.kind != MetricKind::kJensenShannon;
    const double ulps = alike ? 0 : kFewUlps;
    const int most = metric.kind == MetricKind::kMahalanobis ? 70 : 300;
    for (const auto& [name, draw] : test::kDistributions) {
      SCOPED_TRACE(name);
      const Shape shape = {200, 4, random().Pick({2, 3, 16, 17, 33, most}),
                           random().Pick({kFloat32, kFloat64})};
      ExpectAlike(DrawProblem(random(), {metric}, draw, shape), ulps);
    }
    for (const double scale : {0x1p-1060, 0x1p-600, 0x1p600}) {
      ExpectAlike(DrawProblem(random(), {metric}, test::Affine(test::Gaussian, scale),
                              {200, 4, 20, kFloat64}),
                  ulps);
    }
  }
}

TEST_P(BackendsTest, AgreeInPeriodicBoxes) {
  for (const int dim : {3, 20}) {
    ExpectAlike(DrawProblem(random(), {.box = DrawBox(random(), dim)}, test::HeavyTails,
                            {200, 4, dim, kFloat64}),
                0);
  }
}

// An ulp of a unit vector is a nanometre on the ground, however short the arc.
TEST_P(BackendsTest, AgreeOnTheSphere) {
  for (const auto& [name, draw] : Places()) {
    SCOPED_TRACE(name);
    ExpectAlike(DrawProblem(random(), {{MetricKind::kHaversine}}, draw, {200, 4, 2, kFloat64}),
                kFewUlps, 1e-8);
  }
}

}  // namespace
}  // namespace vernier::kernels
