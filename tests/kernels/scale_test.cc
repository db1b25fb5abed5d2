// Problems too large to rank in full: deep trees, full grids, several passes, 64-bit offsets.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <new>
#include <utility>
#include <vector>

#include "kernels/device.h"
#include "kernels/matrix.h"
#include "tests/kernels/problems.h"

namespace vernier::kernels {
namespace {

class ScaleTest : public KernelTest {
 protected:
  // A GPU needs far more work than a CPU to occupy all its blocks more than once.
  static int64_t PerBackend(int64_t cpu, int64_t gpu) {
    return GetParam().backend == Backend::kCpu ? cpu : gpu;
  }

  // The oracle checks the last query's answer from direct tiles, and they check the other routes.
  static void ExpectRoutesAgree(const Problem& problem) {
    SCOPED_TRACE(Describe(problem));
    const QueryRows queries = problem.queries.view();
    const Answer nearest = LoadedSet(Direct(), problem.space, problem.points)
                               .Search(queries, Goal::kList, {.limit = kDepth});
    ExpectNearest(problem, problem.queries.rows() - 1, nearest.lists.back());

    Answer first_ten = nearest;
    Answer within;  // Of a radius just short of each list's end, which the list holds all of.
    std::vector<Reach> radii;
    for (List& list : first_ten.lists) {
      const double edge = list.back().distance;
      radii.push_back({.max_distance = std::nextafter(edge, -kInfinity)});
      within.lists.emplace_back(list.begin(), std::ranges::find(list, edge, &Neighbor::distance));
      within.totals.push_back(std::ssize(within.lists.back()));
      list.resize(10);
    }

    for (const Route& route : Routes()) {
      if (route.path == Path::kAuto || route.path == Path::kDirect) continue;
      SCOPED_TRACE(route.name);
      const LoadedSet set(route, problem.space, problem.points);
      EXPECT_TRUE(Same(set.Search(queries, Goal::kList, {.limit = 10}), first_ten));
      EXPECT_TRUE(Same(set.Search(queries, Goal::kList, {.limit = kDepth}), nearest));
      EXPECT_TRUE(Same(set.Search({&queries, 1}, Goal::kListAndCount, radii), within));
    }
  }

 private:
  static constexpr int64_t kDepth = 70;

  static void ExpectNearest(const Problem& problem, int64_t query, const List& list) {
    const auto truth = [&](int64_t id) {
      return test::TrueDistance(problem.space, problem.queries, query, problem.points, id);
    };
    const List expected =
        test::BruteForce(problem.space, problem.points, problem.queries, query, {.limit = kDepth});
    ASSERT_EQ(list.size(), expected.size());
    for (size_t rank = 0; rank < list.size(); ++rank) {
      EXPECT_TRUE(truth(list[rank].id).Allows(list[rank].distance)) << "rank " << rank;
      EXPECT_TRUE(truth(expected[rank].id).Allows(list[rank].distance)) << "rank " << rank;
    }
  }
};
VERNIER_INSTANTIATE_BACKENDS(ScaleTest);

TEST_P(ScaleTest, AMillionPoints) {
  ExpectRoutesAgree(DrawProblem(random(), {}, test::Clustered, {1'100'000, PerBackend(8, 300), 3}));
}

// At every scale, most of the points share one cell of the curve.
TEST_P(ScaleTest, ClustersWithinClusters) {
  const auto nested = [](Random& random, int64_t index, std::span<double> row) {
    test::Affine(test::Uniform, std::exp2(-12 * random.Below(20)))(random, index, row);
  };
  ExpectRoutesAgree(DrawProblem(random(), {}, nested, {40'000, 40, 3, kFloat64}));
}

TEST_P(ScaleTest, ManyQueriesInFewDimensions) {
  ExpectRoutesAgree(DrawProblem(random(), {}, test::Uniform, {3000, PerBackend(5000, 40'000), 2}));
}

TEST_P(ScaleTest, ManyQueriesInManyDimensions) {
  for (const auto& [kind, dim] : {std::pair(MetricKind::kEuclidean, 128),
                                  {MetricKind::kCosine, 40},
                                  {MetricKind::kDot, 200},
                                  {MetricKind::kEuclidean, 770}}) {
    const Shape shape = {PerBackend(1500, 40'000), PerBackend(140, 700), dim};
    ExpectRoutesAgree(DrawProblem(random(), {{kind}}, test::Gaussian, shape));
  }
}

// Its matrix takes 10 GB, so it stays on the device.
class HugeMatrixTest : public KernelTest {};
INSTANTIATE_TEST_SUITE_P(, HugeMatrixTest, ::testing::Values(test::kCuda),
                         ::testing::PrintToStringParamName());

TEST_P(HugeMatrixTest, HasMoreEntriesThan32BitsCount) {
  constexpr int64_t kSide = 50'000;
  const auto device = OrThrow(OpenDevice(GetParam()));
  Array<float> matrix;
  try {
    matrix = Array<float>::Zeros(*device, kSide * kSide);
  } catch (const std::bad_alloc&) {
    GTEST_SKIP() << "The GPU has too little memory";
  }

  const PointSet line =
      PointSet::Tabulate(kFloat32, kSide, 1, [](int64_t row, int) { return row; });
  const Segment segment(*device, Array<std::byte>::CopyOf(*device, line.bytes()), kFloat32, 1, {});
  ASSERT_TRUE(WriteMatrix(*device, {}, segment.points(), {&segment, 0, kSide}, {},
                          reinterpret_cast<std::byte*>(matrix.data())));

  std::vector<float> row(kSide);
  for (int64_t i = kSide - 1; i >= 0; i -= 97) {
    device->CopyOut(row.data(), matrix.data() + i * kSide, kSide * sizeof(float));
    for (int64_t j = 0; j < kSide; ++j) ASSERT_EQ(row[j], std::abs(i - j)) << i << ", " << j;
  }
}

}  // namespace
}  // namespace vernier::kernels
