#include "server/catalog/tags.h"

#include <malloc.h>

#include <cstdint>
#include <string>

#include "gtest/gtest.h"

namespace vernier::server {
namespace {

constexpr int64_t kRows = 20'000;

// Each row has an id, a label of its own, and those of its remainders by 3 and by 100.
class TagsTest : public ::testing::Test {
 protected:
  TagsTest() {
    for (int64_t row = 0; row < kRows; ++row) {
      ids_.Set(row, Name("id", row));
      labels_.Set(row,
                  JoinLabels({Name("own", row), Name("dense", row % 3), Name("rare", row % 100)}));
    }
  }

  static std::string Name(const std::string& kind, int64_t number) {
    return kind + std::to_string(number);
  }
  Tags::Run Rows(int64_t first, int64_t count) const { return {&ids_, &labels_, first, count}; }

 private:
  Strings ids_;
  Strings labels_;
};

TEST_F(TagsTest, FindsTheRowsOfRunsThatAreJoined) {
  Budget host(1 << 30);
  const Strings none;
  const Tags::Run runs[] = {{&none, &none, 0, 300}, Rows(300, kRows)};  // It ends in untagged rows.
  const auto tags = Tags::Join(runs, host).value();
  EXPECT_EQ(tags->RowOf("id300"), 300);
  EXPECT_FALSE(tags->RowOf("id299"));

  const auto expect_every = [&](const std::string& label, int64_t first, int64_t step) {
    kernels::RowMask marked(300 + kRows, false);
    kernels::RowMask expected = marked;
    tags->Mark(label, marked);
    for (int64_t row = first; row < kRows; row += step) expected.Set(row);
    EXPECT_EQ(marked, expected) << label;
  };
  expect_every("dense1", 301, 3);
  expect_every("rare7", 307, 100);
  expect_every("own555", 555, kRows);
  expect_every("own5", kRows, 1);
}

TEST_F(TagsTest, TheBudgetHoldsWhatIsAllocated) {
  const auto allocated = [] {
    const struct mallinfo2 heap = mallinfo2();
    return static_cast<double>(heap.uordblks + heap.hblkhd);
  };
  Budget host(1 << 30);
  const Tags::Run all[] = {Rows(0, kRows)};
  const double before = allocated();
  const auto tags = Tags::Join(all, host).value();
  const double taken = allocated() - before;
  if (taken == 0) GTEST_SKIP() << "the allocator is not glibc's";
  EXPECT_NEAR(static_cast<double>(host.held()) / taken, 1, 0.02);
}

TEST_F(TagsTest, ARefusalAtAnyStepHoldsNothing) {
  const Tags::Run all[] = {Rows(0, 1000)};
  Budget ample(1 << 30);
  ASSERT_TRUE(Tags::Join(all, ample).ok());
  for (int64_t capacity = ample.peak() - 1; capacity > 0; capacity -= 4096) {
    Budget host(capacity);
    EXPECT_EQ(Tags::Join(all, host).status().code(), absl::StatusCode::kResourceExhausted);
    EXPECT_EQ(host.held(), 0);
  }
}

}  // namespace
}  // namespace vernier::server
