// The library's value types, which need no server.
#include <array>
#include <cmath>
#include <numeric>
#include <ranges>
#include <vector>

#include "client/metric.h"
#include "client/points.h"
#include "client/results.h"
#include "client/stream.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/client/files.h"

namespace vernier::test {
namespace {

static_assert(std::ranges::input_range<Stream<NeighborBatch>>);
static_assert(std::ranges::input_range<NeighborBatch>);

TEST(PointsTest, TransposesMoreThanOneStrip) {
  std::vector<int16_t> values(150 * 3);
  std::iota(values.begin(), values.end(), 0);
  const Points transposed = Transpose(PointsView(values, 3));
  ASSERT_EQ(transposed.rows(), 3);
  EXPECT_EQ(transposed.At(2, 149), 449);
  EXPECT_EQ(RowsOf(Transpose(transposed)), RowsOf(PointsView(values, 3)));
}

TEST(PointsTest, RoundsToFloat32OrNamesTheValueThatIsTooLarge) {
  EXPECT_EQ(RowsOf(*RoundToFloat32(Points(std::vector{0.1, 16777217.0}, 2))),
            (Rows{{0.1F, 16777216}}));
  EXPECT_EQ(RoundToFloat32(Points(std::vector{0.0, 0.0, 0.0, 1e39}, 2)).status(),
            absl::OutOfRangeError("row 1, column 1: 1e+39 is too large for float32"));
}

TEST(MetricTest, ReadsTheUsualNames) {
  EXPECT_EQ(*ParseMetric("L2"), Metric{});
  EXPECT_EQ(NameOf(*ParseMetric("Manhattan")), "cityblock");
  EXPECT_EQ(NameOf(*ParseMetric("minkowski:0.1")), "minkowski:0.1");
  EXPECT_EQ(ParseMetric("minkowski:inf")->p, INFINITY);
  EXPECT_THAT(std::string(ParseMetric("cosin").status().message()), ::testing::HasSubstr("cosine"));
  EXPECT_TRUE(absl::IsInvalidArgument(ParseMetric("minkowski:p").status()));
}

TEST(NeighborBatchTest, IteratesOverAllButEmptyLists) {
  const std::array<int64_t, 2> ids = {7, 8};
  const std::array distances = {0.5, 1.5};
  const NeighborBatch batch = {
      .lists = {{.query = 0}, {.query = 1, .ids = ids, .distances = distances}, {.query = 2}}};
  EXPECT_EQ(std::vector(batch.begin(), batch.end()),
            (std::vector<Neighbor>{{1, 7, 0.5}, {1, 8, 1.5}}));
}

}  // namespace
}  // namespace vernier::test
