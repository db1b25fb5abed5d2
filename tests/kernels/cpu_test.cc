// The CPU backend's own loops, on each instruction set that this machine has.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "kernels/cpu/block_pool.h"
#include "kernels/cpu/device.h"
#include "kernels/cpu/targets.h"
#include "tests/kernels/problems.h"
#include "tests/kernels/trial.h"

namespace vernier::kernels {
namespace {

class CpuTest : public TrialTest {
 protected:
  void TearDown() override { ForceTargetForTest(0); }

  template <typename Body>
  static void OnEachTarget(const Body& body) {
    ForceTargetForTest(0);
    for (const int64_t target : AvailableTargets()) {
      ForceTargetForTest(target);
      SCOPED_TRACE(TargetName());
      body();
    }
  }

  static std::vector<double> MatrixOf(const Problem& problem, const LoadedSet& set, PointsView rows,
                                      int64_t first_column = 0) {
    const SegmentRows columns = set.Rows(first_column, problem.points.rows() - first_column);
    std::vector<double> matrix(rows.rows * columns.count, NAN);
    OrThrow(engine().Matrix({problem.space.metric, rows, columns, kFloat64},
                            std::as_writable_bytes(std::span(matrix))));
    return matrix;
  }

  // Also asks for the last entry alone, which must have the same bits.
  static void ExpectMatrixWithinContract(const Problem& problem) {
    SCOPED_TRACE(Describe(problem));
    const LoadedSet set(Direct(), problem.space, problem.points);
    const PointsView queries = problem.queries.view();
    const int64_t columns = problem.points.rows();
    std::vector<test::Truth> truths;
    truths.reserve(queries.rows * columns);
    for (int64_t i = 0; i < queries.rows * columns; ++i) {
      truths.push_back(
          test::TrueDistance(problem.space, queries, i / columns, problem.points, i % columns));
    }
    OnEachTarget([&] {
      const std::vector<double> matrix = MatrixOf(problem, set, queries);
      for (size_t i = 0; i < matrix.size(); ++i) {
        ASSERT_NEAR(matrix[i], truths[i].value, truths[i].tolerance) << "entry " << i;
      }
      EXPECT_EQ(MatrixOf(problem, set, queries.Slice(queries.rows - 1, 1), columns - 1).front(),
                matrix.back());
    });
  }
};
INSTANTIATE_TEST_SUITE_P(, CpuTest, ::testing::Values(test::kCpu),
                         ::testing::PrintToStringParamName());

TEST_P(CpuTest, ForcingATargetTakesEffect) {
  std::vector<std::string> names;
  OnEachTarget([&] { names.push_back(TargetName()); });
  EXPECT_EQ(std::ranges::adjacent_find(names), names.end());
  EXPECT_FALSE(UsesAvx2()) << "The last should be the portable one.";
}

// The batches end in a lone query, in a part of a register tile and in a second tile of queries.
TEST_P(CpuTest, EveryTargetGivesTheSameNeighbours) {
  for (const Shape& shape : {Shape{1500, 9, 2}, {1500, 13, 3}, {700, 70, 7}, {300, 9, 133}}) {
    const Problem problem = DrawProblem(random(), {}, test::Gaussian, shape);
    SCOPED_TRACE(Describe(problem));
    for (const Reach reach : {Reach{.limit = 1}, {.limit = 17}, {.limit = 127}, {.limit = 200}}) {
      const QueryRows queries = problem.queries.view();
      const Answer expected =
          LoadedSet(Direct(), problem.space, problem.points).Search(queries, Goal::kList, reach);
      for (const Route& route : Routes()) {
        const LoadedSet set(route, problem.space, problem.points);
        OnEachTarget([&] {
          EXPECT_TRUE(Same(set.Search(queries, Goal::kList, reach), expected))
              << route.name << ", limit " << reach.limit;
        });
      }
    }
  }
}

TEST_P(CpuTest, EveryTargetIsExactAmongTies) {
  const Problem problem = DrawProblem(random(), {}, test::Lattice, {600, 10, 3});
  OnEachTarget([&] { ExpectExactOnAnyRequest(problem); });
}

// Every code is 127 or -127, so sums of bytes that saturated or wrapped would lose neighbours.
TEST_P(CpuTest, EveryTargetMultipliesTheLargestCodes) {
  const auto signs = [](Random& random, int64_t index, std::span<double> row) {
    for (double& value : row) value = (index % 2 == 0) == random.OneIn(50) ? 1 : -1;
  };
  const Problem problem = DrawProblem(random(), {{MetricKind::kDot}}, signs,
                                      {.points = 200, .queries = 5, .dim = 1200});
  const Reach reach = {.limit = 3};
  OnEachTarget([&] { ExpectExact(problem, Goal::kList, {&reach, 1}); });
}

TEST_P(CpuTest, EveryTargetMeasuresEveryMetric) {
  for (const Metric& metric : AllButHaversine()) {
    for (const auto& draw : {test::Gaussian, test::Lattice, test::Offset, test::HeavyTails}) {
      const DataType type = random().Pick({kFloat32, kFloat64});
      ExpectMatrixWithinContract(DrawProblem(random(), {metric}, draw, {70, 6, 37, type}));
    }
  }
  for (const Metric& metric : Norms()) {
    const Space space{metric, DrawBox(random(), 3)};
    ExpectMatrixWithinContract(DrawProblem(random(), space, test::Gaussian, {530, 5, 3, kFloat64}));
  }
  ExpectMatrixWithinContract(
      DrawProblem(random(), {{MetricKind::kHaversine}}, test::Globe, {40, 5, 2, kFloat64}));
}

// On both sides of each range beyond which the vectors leave a distance to the score.
TEST_P(CpuTest, PowersAndLogarithmsKeepTheirTolerance) {
  for (const double p : {0.1, 0.7, 3.0, 9.5, 400.0}) {
    for (const int exponent : {-1000, -130, -99, 0, 60, 97, 130, 900}) {
      const test::Distribution draw = test::Affine(test::Gaussian, std::exp2(exponent));
      ExpectMatrixWithinContract(
          DrawProblem(random(), {{MetricKind::kMinkowski, p}}, draw, {20, 3, 5, kFloat64}));
    }
  }
  for (const double spread : {1e-6, 0.01, 0.05, 0.07, 0.1, 0.5}) {
    ExpectMatrixWithinContract(DrawProblem(random(), {{MetricKind::kJensenShannon}},
                                           test::Affine(test::Uniform, spread, 1),
                                           {20, 3, 300, kFloat64}));
  }
}

TEST_P(CpuTest, SortIsStableAcrossBlocks) {
  CpuDevice device;
  for (const int bits : {1, 23, 41}) {
    std::vector<uint64_t> keys(140'000);
    for (uint64_t& key : keys) key = random().Bits() >> (64 - bits);
    std::vector<int32_t> expected(keys.size());
    std::iota(expected.begin(), expected.end(), 0);
    auto sorted = Array<uint64_t>::CopyOf(device, keys);
    auto order = Array<int32_t>::CopyOf(device, expected);
    device.Sort(sorted, order, bits);
    std::ranges::stable_sort(expected, {}, [&](int32_t i) { return keys[i]; });
    EXPECT_EQ(order.ToHost(), expected);
    EXPECT_TRUE(std::ranges::is_sorted(sorted.ToHost()));
  }
}

TEST(BlockPoolTest, ReusesOnlyABlockThatFitsClosely) {
  constexpr size_t kBytes = 4 * BlockPool::kLeastKept;
  BlockPool pool(8 * kBytes);
  void* first = pool.Allocate(kBytes);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(first) % 64, 0);
  pool.Free(first);
  for (const size_t bytes : {kBytes + 1, kBytes / 2, kBytes - 1}) {
    void* next = pool.Allocate(bytes);
    EXPECT_EQ(pool.spare_bytes() == 0, bytes == kBytes - 1) << bytes;
    pool.Free(next);
    pool.Drain();
    pool.Free(pool.Allocate(kBytes));
  }
}

TEST(BlockPoolTest, KeepsNoMoreThanItsLimit) {
  constexpr size_t kBytes = BlockPool::kLeastKept;
  BlockPool pool(3 * kBytes);
  std::vector<void*> blocks;
  for (const size_t bytes : {kBytes, kBytes, kBytes, kBytes, kBytes - 1, 2 * kBytes}) {
    blocks.push_back(pool.Allocate(bytes));
  }
  for (void* block : blocks) pool.Free(block);
  EXPECT_EQ(pool.spare_bytes(), 3 * kBytes);
  pool.Drain();
  EXPECT_EQ(pool.spare_bytes(), 0);
}

}  // namespace
}  // namespace vernier::kernels
