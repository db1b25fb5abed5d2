// The scan's parts, rounds and shapes, at sizes that bring each into play.

#include <cmath>
#include <span>

#include "tests/kernels/problems.h"
#include "tests/kernels/trial.h"
#include "tests/support/generate.h"

namespace vernier::kernels {
namespace {

class ScanTest : public TrialTest {
 protected:
  Problem Draw(const test::Distribution& draw, int64_t rows, int dim, int64_t queries,
               MetricKind kind = MetricKind::kEuclidean, DataType type = kFloat32) {
    return {{{kind}},
            test::Generate(draw, type, rows, dim, random().Bits()),
            test::Generate(draw, type, queries, dim, random().Bits())};
  }
};
VERNIER_INSTANTIATE_BACKENDS(ScanTest);

// Three levels of clusters, each a thousandth of the size of the one that it is in.
void Nested(Random& random, int64_t /*index*/, std::span<double> row) {
  const int64_t leaf = random.Below(6);
  Random outer(1, leaf / 2);
  Random inner(2, leaf);
  for (double& value : row) value = 1e6 * outer.Uniform() + 1e3 * inner.Uniform() + random.Normal();
}

TEST_P(ScanTest, IsExactWhereEachClusterHasItsOwnCentre) {
  for (const MetricKind kind : {MetricKind::kEuclidean, MetricKind::kCosine, MetricKind::kDot}) {
    ExpectExactOnAnyRequest(Draw(Nested, 3000, 40, 70, kind, kFloat64));
    ExpectExactOnAnyRequest(Draw(test::LoudAxis, 3000, 20, 10, kind));
  }
}

TEST_P(ScanTest, IsExactForQueriesFarFromEveryCentre) {
  for (const double far : {1e3, 1e9, 1e18, 1e30}) {
    Problem problem = Draw(test::FarClusters, 2000, 24, 1, MetricKind::kEuclidean, kFloat64);
    problem.queries = test::Generate(test::Affine(test::Gaussian, far), kFloat64, 8, 24, 1);
    ExpectExactOnAnyRequest(problem);
  }
}

TEST_P(ScanTest, IsExactOverSeveralRounds) {
  const std::vector<Reach> reaches = {{.limit = 1}, {.limit = 40}, {.limit = 700}, {.limit = 5000}};
  ExpectExact(Draw(test::Gaussian, 30'000, 16, 70), Goal::kList, reaches);
  ExpectExact(Draw(test::HeavyTails, 30'000, 16, 3), Goal::kList, reaches);
}

// These take every way to score and order: with a filter or none, in bins or by merging, in one
// window or several, by one block or many.
TEST_P(ScanTest, IsExactOnLongLists) {
  const std::vector<Reach> reaches = {{.limit = 200}, {.limit = 2500}, {.limit = 19'000}, {}};
  for (const auto draw : {test::Gaussian, test::Lattice, test::Outlier, test::Duplicates}) {
    ExpectExact(DrawProblem(random(), {}, draw, {20'001, 5, 37}), Goal::kList, reaches);
  }
  ExpectExact(DrawProblem(random(), {}, test::Gaussian, {20'001, 1, 3}), Goal::kList, reaches);
  const bool gpu = GetParam().backend == Backend::kCuda;
  ExpectExact(DrawProblem(random(), {}, test::Gaussian, {20'001, gpu ? 141 : 2, 33}), Goal::kList,
              reaches);
}

TEST_P(ScanTest, ScoresManyPairsAsItWouldEachAlone) {
  for (const MetricKind kind : {MetricKind::kSquaredEuclidean, MetricKind::kDot}) {
    for (const int dim : {33, 64, 131}) {
      ExpectExactOnAnyRequest(DrawProblem(random(), {{kind}}, test::Gaussian, {603, 37, dim}));
    }
  }
  const std::vector<Reach> reaches = {{.limit = 20}, {.limit = 250}, {}};
  for (const double scale : {0x1p-600, 1.0, 0x1p600}) {
    ExpectExact(
        DrawProblem(random(), {}, test::Affine(test::Gaussian, scale), {603, 37, 70, kFloat64}),
        Goal::kList, reaches);
  }
}

// On a GPU these take one to four warpgroups, with their queries resident or not, and end in a
// short chunk or a whole one.
TEST_P(ScanTest, IsExactAtEveryWidthAndBatchSize) {
  const Reach reach = {.limit = 5};
  for (const int dim : {33, 128, 200, 640, 1100}) {
    for (const int64_t queries : {1, 100, 330}) {
      ExpectExact(Draw(test::Gaussian, 260, dim, queries), Goal::kList, {&reach, 1});
    }
  }
}

// So many that a GPU's block takes several pieces, each with other queries.
TEST_P(ScanTest, IsExactForMoreQueriesThanRunAtOnce) {
  const Problem problem = Draw(test::Gaussian, 300, 12, 35'000);
  const Reach reach = {.limit = 2};
  const QueryRows queries = problem.queries.view();
  const Answer expected =
      LoadedSet(Direct(), problem.space, problem.points).Search(queries, Goal::kList, reach);
  for (const Route& route : ScanRoutes()) {
    const LoadedSet set(route, problem.space, problem.points);
    EXPECT_TRUE(Same(set.Search(queries, Goal::kList, reach), expected)) << route.name;
  }
}

// A race between a GPU's warps might drop one neighbour in a million.
TEST_P(ScanTest, AgreesWithDirectTilesOnAMillionNeighbours) {
  const bool gpu = GetParam().backend == Backend::kCuda;
  const Problem problem = Draw(test::Gaussian, gpu ? 1'000'000 : 20'000, 128, gpu ? 1024 : 16);
  const QueryRows queries = problem.queries.view();
  const LoadedSet direct(Direct(), problem.space, problem.points);
  for (const Route& route : ScanRoutes()) {
    const LoadedSet set(route, problem.space, problem.points);
    for (const Reach reach :
         {Reach{.limit = 10}, Reach{.limit = 1000}, Reach{.max_distance = 12.5}}) {
      const Answer expected = direct.Search(queries, Goal::kList, reach);
      for (int turn = 0; turn < (gpu ? 4 : 1); ++turn) {  // The third is the first as a graph.
        EXPECT_TRUE(Same(set.Search(queries, Goal::kList, reach), expected))
            << route.name << ", limit " << reach.limit << ", turn " << turn;
      }
    }
  }
}

TEST_P(ScanTest, HoldsAtMostNineFifthsOfItsRows) {
  for (const int dim : {17, 50, 96, 100, 128, 300}) {
    const PointSet points = test::Generate(test::Gaussian, kFloat32, 4096, dim, random().Bits());
    const LoadedSet set({"scan", &engine(), Path::kScan}, {}, points);
    EXPECT_LE(set.segment().bytes(), 1.8 * points.view().bytes()) << dim;
  }
}

}  // namespace
}  // namespace vernier::kernels
