// Runs the C++ programs of client/examples as a user would.
#include <cstdint>
#include <iterator>
#include <sstream>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/cli/shell.h"
#include "tests/support/backends.h"
#include "tests/support/generate.h"
#include "tests/support/oracle.h"
#include "tests/support/point_set.h"

namespace vernier::test {
namespace {

using ::testing::DoubleNear;
using ::testing::HasSubstr;
using ::testing::Pointwise;

constexpr double kClose = 1e-11;

class ExampleTest : public ShellTest {
 protected:
  // Draws points in three dimensions, and saves them as text.
  PointSet Draw(const std::string& file, const Distribution& distribution, int64_t rows) {
    PointSet points = Generate(distribution, kernels::DataType::kFloat64, rows, 3, ++seed_);
    std::ostringstream text;
    text.precision(17);
    for (int64_t row = 0; row < rows; ++row) {
      text << points.At(row, 0) << ' ' << points.At(row, 1) << ' ' << points.At(row, 2) << '\n';
    }
    folder().Write(file, text.str());
    return points;
  }

  std::vector<double> NumbersFrom(const std::string& script) const {
    std::istringstream out(Out(script));
    return {std::istream_iterator<double>(out), {}};
  }

 private:
  uint64_t seed_ = 0;
};
VERNIER_INSTANTIATE_BACKENDS(ExampleTest);

TEST_P(ExampleTest, NearbyFindsWhatABruteForceFinds) {
  const PointSet cloud = Draw("cloud.xyz", Uniform, 2000);
  const PointSet probes = Draw("probes.xyz", Uniform, 10);
  std::vector<double> expected;
  for (int64_t probe = 0; probe < probes.rows(); ++probe) {
    for (const auto [distance, id] : BruteForce({}, cloud, probes, probe, {.max_distance = 0.2})) {
      expected.insert(expected.end(), {1.0 * probe, 1.0 * id, distance});
    }
  }
  ASSERT_GT(expected.size(), 300);

  const std::string command = "example-nearby $VERNIER_SERVER cloud.xyz probes.xyz 0.2";
  EXPECT_THAT(NumbersFrom(command), Pointwise(DoubleNear(kClose), expected));
  EXPECT_THAT(NumbersFrom(command), Pointwise(DoubleNear(kClose), expected)) << "on a second run";
}

TEST_P(ExampleTest, FilmsWeighsRatingsByTheSimilarityOfUsers) {
  // Every user's row has the length 5. Ann's cosine with Bob is 9/25, with Cy 16/25 and with Di 0.
  folder().Write("ratings.csv",
                 "user,film,rating\n"
                 "ann,1,3\nann,2,4\nbob,1,3\nbob,7,4\ncy,2,4\ncy,8,3\ndi,9,5\n");
  EXPECT_THAT(NumbersFrom("example-films $VERNIER_SERVER ratings.csv ann"),
              Pointwise(DoubleNear(kClose), {8.0, 3 * 16 / 25.0, 7.0, 4 * 9 / 25.0}));
  EXPECT_THAT(Err("example-films $VERNIER_SERVER ratings.csv eve"), HasSubstr("rated nothing"));
}

TEST_P(ExampleTest, KMeansRecoversFromAPoorStart) {
  // Rows 0 and 3 are the first centres, and both are in the first cluster. It takes three rounds.
  folder().Write("points.csv", "x,y\n0,0\n1,3\n10,1\n2,0\n12,1\n5,1\n");
  EXPECT_THAT(NumbersFrom("vernier load points points.csv >&2\n"
                          "example-kmeans $VERNIER_SERVER points 2"),
              Pointwise(DoubleNear(kClose), {2.0, 1.0, 11.0, 1.0}));
  EXPECT_THAT(Err("example-kmeans $VERNIER_SERVER points 7"), HasSubstr("K must be"));
}

TEST_P(ExampleTest, EnergySumsEveryPair) {
  const PointSet x = Draw("x.xyz", Uniform, 60);
  const PointSet y = Draw("y.xyz", Gaussian, 50);
  const auto mean = [](const PointSet& a, const PointSet& b) {
    long double sum = 0;
    for (int64_t i = 0; i < a.rows(); ++i) {
      for (int64_t j = 0; j < b.rows(); ++j) sum += Distance({}, a, i, b, j);
    }
    return static_cast<double>(sum / (a.rows() * b.rows()));
  };

  EXPECT_THAT(NumbersFrom("(vernier load x x.xyz && vernier load y y.xyz) >&2\n"
                          "example-energy $VERNIER_SERVER x y | cut -d ' ' -f 2"),
              Pointwise(DoubleNear(1e-8),
                        {3000.0, 3000 * mean(x, y), 2 * mean(x, y) - mean(x, x) - mean(y, y)}));
}

TEST_P(ExampleTest, AFailureIsExplained) {
  EXPECT_THAT(Err("example-energy", 2), HasSubstr("ADDRESS SET OTHER_SET"));
  EXPECT_THAT(Err("example-energy $VERNIER_SERVER missing missing"), HasSubstr("missing"));
}

}  // namespace
}  // namespace vernier::test
