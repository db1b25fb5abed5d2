// The steps of tiles that are less precise than the score, at the edges of their bounds.

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/tile/norm_steps.h"
#include "kernels/tile/ratio_steps.h"
#include "tests/kernels/problems.h"

namespace vernier::kernels {
namespace {

long double TrueDivergence(long double p, long double q) {
  const long double t = std::abs(p - q) / (p + q);
  if (t < 1e-3) return (p + q) * t * t * (1 + t * t / 6 + t * t * t * t / 15);
  return 2 * (p * std::log(2 * p / (p + q)) + (q > 0 ? q * std::log(2 * q / (p + q)) : 0));
}

TEST(StepsTest, DivergenceTermsKeepTheirBounds) {
  using Single = SingleJensenShannonSteps;
  Random random(1);
  for (int i = 0; i < 20'000; ++i) {
    const double p = std::exp2(random.Uniform(-30, 0));
    const double share = std::exp2(random.Uniform(-20, 0));
    const double q = p * random.Pick({0.0, random.Uniform(), share, 1 - share});
    const auto truth = static_cast<double>(TrueDivergence(p, q));
    ASSERT_NEAR(Single::Step(0, Single::Staged(q), Single::Staged(p)), truth, 46 * 0x1p-24 * truth);
    ASSERT_NEAR(JensenShannonSteps::Step(0, q, p), truth, 0x1p-50 * (p - q) + 0x1p-47 * truth);
  }
}

TEST(StepsTest, SinglePowersKeepTheirBoundOrAreUnsound) {
  Random random(2);
  for (int i = 0; i < 20'000; ++i) {
    const SinglePowerSteps steps(random.Uniform(1, 4));
    const auto gap = static_cast<float>(std::exp2(random.Uniform(-150, 128)));
    const double truth = std::pow(double{gap}, steps.p);
    const double term = steps.Step(0, gap, 0);
    if (truth > 0x1p-79 && truth < 0x1p120) {
      ASSERT_TRUE(SinglePowerSteps::IsSound(term));
    }
    if (SinglePowerSteps::IsSound(term)) {
      ASSERT_NEAR(term, truth, 10 * steps.p * 0x1p-24 * truth);
    }
  }
}

class TileTest : public KernelTest {
 protected:
  // Checks every `step`-th entry.
  static void ExpectWithinContract(const Problem& problem, int64_t step = 1) {
    const LoadedSet set(Direct(), problem.space, problem.points);
    const int64_t columns = problem.points.rows();
    std::vector<double> matrix(problem.queries.rows() * columns, NAN);
    OrThrow(engine().Matrix({problem.space.metric, problem.queries.view(), set.AllRows(), kFloat64},
                            std::as_writable_bytes(std::span(matrix))));
    const double tolerance =
        problem.points.type() == kFloat32 ? test::kFloat32MatrixTolerance : test::kScoreTolerance;
    for (int64_t i = 0; i < std::ssize(matrix); i += step) {
      const test::Truth truth = test::TrueDistance(problem.space, problem.queries, i / columns,
                                                   problem.points, i % columns, tolerance);
      ASSERT_NEAR(matrix[i], truth.value, truth.tolerance) << Describe(problem) << ", entry " << i;
    }
  }
};
VERNIER_INSTANTIATE_BACKENDS(TileTest);

TEST_P(TileTest, RowsThatAreEverNearer) {
  for (const Metric& metric : {Metric{MetricKind::kJensenShannon},
                               {MetricKind::kMahalanobis},
                               {MetricKind::kMinkowski, 1.01},
                               {MetricKind::kMinkowski, 3.3},
                               {MetricKind::kMinkowski, 0.3}}) {
    for (const DataType type : {kFloat32, kFloat64}) {
      const auto closing = [](Random& random, int64_t index, std::span<double> row) {
        for (int axis = 0; axis < std::ssize(row); ++axis) {
          row[axis] = 1 + axis % 3 + std::ldexp(random.Uniform(), -static_cast<int>(index % 40));
        }
        if (index % 3 > 0) row[0] += 50;
      };
      ExpectWithinContract(DrawProblem(random(), {metric}, closing, {70, 40, 11, type}));
    }
  }
}

TEST_P(TileTest, MahalanobisAcrossPanels) {
  if (GetParam().backend == Backend::kCpu)
    GTEST_SKIP() << "Only the GPU cuts the columns into panels.";
  for (const int64_t queries : {3, 9}) {
    ExpectWithinContract(
        DrawProblem(random(), {{MetricKind::kMahalanobis}}, test::Uniform, {530'001, queries, 64}),
        4999);
  }
}

}  // namespace
}  // namespace vernier::kernels
