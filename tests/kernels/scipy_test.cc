// The distances that SciPy's own tests expect.

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "kernels/metric/estimator.h"
#include "tests/kernels/harness.h"

namespace vernier::kernels {
namespace {

class ScipyTest : public KernelTest {
 protected:
  static std::vector<double> Read(const std::string& name) {
    std::ifstream file(std::filesystem::path(std::getenv("VERNIER_TEST_DATA")) / "scipy" / name);
    return {std::istream_iterator<double>(file), {}};
  }

  // The file holds the upper triangle, to eight digits.
  static void ExpectMatches(Metric metric, const std::string& input, int dim,
                            const std::string& output) {
    SCOPED_TRACE(output);
    const std::vector<double> values = Read(input);
    const std::vector<double> expected = Read(output);
    const int64_t rows = std::ssize(values) / dim;
    ASSERT_GT(rows, 1);
    ASSERT_EQ(std::ssize(expected), rows * (rows - 1) / 2);
    const PointsView points = {values.data(), kFloat64, rows, dim};
    if (IsWhitened(metric.kind)) {
      Estimator estimator = OrThrow(Estimator::Create(metric.kind, dim));
      estimator.Add(points);
      metric = OrThrow(estimator.Fit());
    }

    const LoadedSet set({"auto", &engine(), Path::kAuto}, {metric}, points);
    std::vector<double> matrix(rows * rows);
    OrThrow(engine().Matrix({metric, points, set.AllRows(), kFloat64},
                            std::as_writable_bytes(std::span(matrix))));
    const std::vector<List> lists = set.Search(points, Goal::kList, {}).lists;
    for (int64_t i = 0; i < rows; ++i) {
      ASSERT_EQ(std::ssize(lists[i]), rows);
      for (const auto [distance, j] : lists[i]) {
        if (j <= i) continue;
        const double wanted = expected[i * rows - i * (i + 1) / 2 + j - i - 1];
        const double tolerance = 6e-8 * wanted + 1e-15;
        ASSERT_NEAR(distance, wanted, tolerance) << i << ", " << j;
        ASSERT_NEAR(matrix[i * rows + j], wanted, tolerance) << i << ", " << j;
      }
    }
  }
};
VERNIER_INSTANTIATE_BACKENDS(ScipyTest);

TEST_P(ScipyTest, EveryExpectedFileMatches) {
  if (std::getenv("VERNIER_TEST_DATA") == nullptr) GTEST_SKIP() << "VERNIER_TEST_DATA is not set";
  for (const Metric& metric : std::vector<Metric>{{MetricKind::kEuclidean},
                                                  {MetricKind::kCityblock},
                                                  {MetricKind::kChebyshev},
                                                  {MetricKind::kMinkowski, 3.2},
                                                  {MetricKind::kCosine},
                                                  {MetricKind::kCorrelation},
                                                  {MetricKind::kJensenShannon},
                                                  {MetricKind::kStandardizedEuclidean}}) {
    std::string stem = "pdist-" + Describe(Space{metric});
    std::ranges::replace(stem, ' ', '-');
    ExpectMatches(metric, "pdist-double-inp.txt", 100, stem + "-ml.txt");
    ExpectMatches(metric, "iris.txt", 4, stem + "-ml-iris.txt");
  }
  ExpectMatches({MetricKind::kMinkowski, 5.8}, "iris.txt", 4, "pdist-minkowski-5.8-ml-iris.txt");
  ExpectMatches({MetricKind::kSpearman}, "pdist-double-inp.txt", 100, "pdist-spearman-ml.txt");
  ExpectMatches({MetricKind::kHamming}, "pdist-boolean-inp.txt", 100, "pdist-hamming-ml.txt");
  ExpectMatches({MetricKind::kJaccard}, "pdist-boolean-inp.txt", 100, "pdist-jaccard-ml.txt");
}

}  // namespace
}  // namespace vernier::kernels
