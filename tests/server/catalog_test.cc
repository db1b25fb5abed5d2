#include "server/catalog/catalog.h"

#include <bit>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/support/backends.h"

namespace vernier::server {
namespace {

using ::testing::ElementsAre;
using ::testing::ElementsAreArray;
using ::testing::UnorderedElementsAreArray;

std::vector<double> Iota(int64_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

// One set of points on a line.
class CatalogTest : public test::BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    catalog_.emplace(engine());
    empty_ = Create();
  }

  Catalog& catalog() { return *catalog_; }
  Catalog::Version Create() {
    return catalog().Create({.name = "line", .dim = 1, .metrics = {{}}}).value();
  }
  Catalog::Version Latest() { return catalog().Find("line").value(); }

  absl::StatusOr<Catalog::Version> Write(const std::vector<double>& values,
                                         WriteMode mode = WriteMode::kAppend) {
    const kernels::PointsView view = {values.data(), kernels::DataType::kFloat64,
                                      std::ssize(values), 1};
    return catalog().Write(*empty_->schema, mode, {&view, 1});
  }

  static std::vector<double> Read(const Snapshot& set, std::vector<int64_t> ids = {}) {
    if (ids.empty()) {
      ids.resize(set.rows());
      std::iota(ids.begin(), ids.end(), 0);
    }
    std::vector<double> values(ids.size());
    EXPECT_EQ(set.Read(engine(), ids, std::as_writable_bytes(std::span(values))), absl::OkStatus());
    return values;
  }

 private:
  std::optional<Catalog> catalog_;
  Catalog::Version empty_;
};
VERNIER_INSTANTIATE_BACKENDS(CatalogTest);

TEST_P(CatalogTest, AVersionOutlivesLaterWritesAndTheSet) {
  const Catalog::Version first = Write({1, 2}).value();
  EXPECT_THAT(Read(*Write({3, 4}).value()), ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(Read(*Write({9}, WriteMode::kReplace).value()), ElementsAre(9));
  EXPECT_EQ(Latest()->version, 4);
  ASSERT_TRUE(catalog().Delete("line").ok());
  EXPECT_THAT(Read(*first), ElementsAre(1, 2));
}

TEST_P(CatalogTest, SmallAppendsLeaveFewSegments) {
  for (const double value : Iota(300)) {
    const Catalog::Version set = Write({value}).value();
    ASSERT_LE(set->segments.size(), std::bit_width(static_cast<uint64_t>(set->rows())));
  }
  EXPECT_THAT(Read(*Latest()), ElementsAreArray(Iota(300)));
}

TEST_P(CatalogTest, ASmallAppendLeavesALargeSegmentAlone) {
  const Catalog::Version large = Write(Iota(100)).value();
  const Catalog::Version both = Write({100, 101}).value();
  ASSERT_EQ(both->segments.size(), 2);
  EXPECT_EQ(both->segments[0].segment, large->segments[0].segment);
  EXPECT_THAT(Read(*both, {101, 3, 100, 3}), ElementsAre(101, 3, 100, 3));
}

TEST_P(CatalogTest, ConcurrentAppendsAllLand) {
  const std::vector<double> values = Iota(32);
  std::vector<std::jthread> writers;
  writers.reserve(values.size());
  for (const double value : values) {
    writers.emplace_back([&, value] { EXPECT_TRUE(Write({value}).ok()); });
  }
  writers.clear();
  EXPECT_EQ(Latest()->version, 33);
  EXPECT_THAT(Read(*Latest()), UnorderedElementsAreArray(values));
}

TEST_P(CatalogTest, AWriteNeverLandsInALaterSetOfTheSameName) {
  ASSERT_TRUE(catalog().Delete("line").ok());
  Create();
  EXPECT_EQ(Write({1}).status().code(), absl::StatusCode::kNotFound);
  EXPECT_EQ(Latest()->rows(), 0);
}

}  // namespace
}  // namespace vernier::server
