// The command against the published neighbours of the BIGANN vectors.
#include <cmath>
#include <cstdint>
#include <string>

#include "client/io/read.h"
#include "gtest/gtest.h"
#include "tests/cli/shell.h"

namespace vernier::test {
namespace {

class PublishedTest : public ShellTest {};
VERNIER_INSTANTIATE_BACKENDS(PublishedTest);

// Exact but for the root, as the coordinates are bytes.
double Distance(PointsView a, int64_t row_a, PointsView b, int64_t row_b) {
  double sum = 0;
  for (int64_t axis = 0; axis < a.dimension(); ++axis) {
    const double difference = a.At(row_a, axis) - b.At(row_b, axis);
    sum += difference * difference;
  }
  return std::sqrt(sum);
}

TEST_P(PublishedTest, KnnReturnsTheTopHundredUpToEightTies) {
  if (PublicFile("").empty()) GTEST_SKIP() << "VERNIER_TEST_DATA is not set";
  const std::string base_path = PublicFile("vectors/bigann10k_base.derived.bvecs");
  const std::string queries_path = PublicFile("vectors/bigann10k_query.derived.bvecs");
  const Points base = ReadPoints(base_path).value().points;
  const Points queries = ReadPoints(queries_path).value().points;
  const Points truth =
      ReadPoints(PublicFile("vectors/bigann10k_groundtruth.derived.ivecs")).value().points;

  Out("vernier load sift '" + base_path + "'");
  Out("vernier knn sift '" + queries_path + "' -k 100 -o found.csv");
  const Points found =
      ReadPoints(folder().path() / "found.csv", {.columns = {"all"}}).value().points;
  ASSERT_EQ(found.rows(), 100 * 100);

  int ties = 0;
  for (int64_t row = 0; row < found.rows(); ++row) {
    const int64_t query = row / 100;
    const auto id = static_cast<int64_t>(found.At(row, 1));
    const auto published = static_cast<int64_t>(truth.At(query, row % 100));
    ASSERT_EQ(found.At(row, 0), query);
    ASSERT_EQ(found.At(row, 2), Distance(queries, query, base, id));
    ASSERT_EQ(found.At(row, 2), Distance(queries, query, base, published));
    if (id != published) ++ties;
  }
  EXPECT_EQ(ties, 8);
}

}  // namespace
}  // namespace vernier::test
