// Reading in batches: long files, pipes, several files and pivots.
#include <sys/stat.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "client/io/row_reader.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/io/reading.h"
#include "tests/support/random.h"

namespace vernier::test {
namespace {

using io::kBatchBytes;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string Repeat(const std::string& text, int64_t count) {
  std::string all;
  for (int64_t i = 0; i < count; ++i) all += text;
  return all;
}

absl::StatusOr<PointFile> ReadPipe(const std::string& name, const std::string& bytes,
                                   const ReadOptions& options = {}) {
  const Scratch scratch;
  EXPECT_EQ(mkfifo((scratch.path() / name).c_str(), 0600), 0);
  const std::jthread writer([&] { scratch.Write(name, bytes); });
  return ReadPoints(scratch.path() / name, options);
}

// Rows of about a kilobyte, so that few of them make several batches.
std::string LongRow(const std::string& start) {
  return start + "," + std::string(1000, 'a') + "\n";
}

TEST(StreamTest, RoundsEveryNumberAsStrtodDoes) {
  Random random(1);
  std::string text;
  std::vector<double> expected;
  for (int i = 0; i < 20'000; ++i) {
    std::string number = std::to_string(random.Bits()).substr(0, 1 + random.Below(19));
    if (!random.OneIn(4)) number.insert(random.Below(std::ssize(number)), ".");
    if (random.OneIn(2)) number.insert(0, "-");
    text += number + "\n";
    expected.push_back(std::strtod(number.c_str(), nullptr));
  }
  EXPECT_EQ(ToFloat64(Accepted(ReadAs("a.csv", text)).points), expected);
  std::ranges::replace(text, '.', ',');
  EXPECT_EQ(ToFloat64(Accepted(ReadAs("a.csv", text, {.separator = ';'})).points), expected);
}

TEST(StreamTest, ABatchMayEndAnywhereInARow) {
  const std::string rows = Repeat("1,2,a\r\n", 200);  // All that the layout is judged by.
  const std::string tail = "\r\n3,4,\"b\r\n\"\"c\"\r\n5,?,d\r\n";
  for (int64_t inside = 0; inside < 17; ++inside) {
    const std::string filler(kBatchBytes - std::ssize(rows) - 2 - inside, '-');
    EXPECT_THAT(Refusal(ReadAs("a.csv", absl::StrCat("x,y,n\r\n", rows, "# ", filler, tail))),
                HasSubstr("line 205, column \"y\""));
  }
}

TEST(StreamTest, ARowMayBeLongerThanABatch) {
  const std::string name = "\"" + Repeat(std::string(1023, 'a') + "\n", 1500) + "\"";
  EXPECT_EQ(RowsOf(ReadAs("a.csv", "x,y,n\n1,2," + name + "\n3,4," + name)),
            (Rows{{1, 2}, {3, 4}}));
}

TEST(StreamTest, AFaultAtTheEndFollowsTheBatchesAndIsFinal) {
  const Scratch scratch;
  const std::string text = "x,y,n\n" + Repeat(LongRow("1,2"), 2500) + "9,9,Total\n\n# end\n";
  PointReader reader = PointReader::Open({scratch.Write("a.csv", text)}).value();
  std::vector<double> progress;
  for (auto batch = reader.Next(); batch.ok(); batch = reader.Next()) {
    ASSERT_TRUE(batch->has_value());
    progress.push_back(reader.progress().value());
  }
  EXPECT_EQ(progress.size(), 3);
  EXPECT_TRUE(std::ranges::is_sorted(progress) && progress.back() > 0.5);
  EXPECT_THAT(Refusal(reader.Next()), HasSubstr("line 2502 is labelled \"Total\""));
}

TEST(StreamTest, TheLastIdCanMakeAllOfThemText) {
  const std::string text = "id,x,n\n" + Repeat(LongRow("7,1"), 1500) + LongRow("00501,2");
  for (const auto read : {ReadAs, ReadPipe}) {
    const PointFile file = Accepted(read("a.csv", text, {.id_column = "id"}));
    ASSERT_EQ(file.string_ids.size(), 1501);
    EXPECT_EQ(file.string_ids.front(), "7");
    EXPECT_EQ(file.string_ids.back(), "00501");
  }
}

TEST(StreamTest, ArraysSpanBatchesInEitherOrder) {
  constexpr int64_t kRows = 100'000;
  std::vector<int32_t> values(3 * kRows);
  std::iota(values.begin(), values.end(), 0);
  const std::string by_row = BytesOf(values);
  const Points columns = Transpose(PointsView(values, 3));
  const std::string by_column(reinterpret_cast<const char*>(columns.bytes().data()), by_row.size());
  const auto is_right = [&](const absl::StatusOr<PointFile>& file) {
    return std::ranges::equal(Accepted(file).points.bytes(), std::as_bytes(std::span(values)));
  };
  for (const auto read : {ReadAs, ReadPipe}) {
    EXPECT_TRUE(is_right(read("a.npy", Npy("<i4", "(100000, 3)", by_row), {})));
    EXPECT_TRUE(is_right(read("a.npy", Npy("<i4", "(100000, 3)", by_column, true), {})));
    const std::string wide = Npy("<i4", "(3, 100000)", by_column);
    EXPECT_TRUE(is_right(read("a.npy", wide, {.transpose = true})));
    EXPECT_TRUE(is_right(read("a.npy", wide, {.columns = {"all"}, .transpose = true})));
    EXPECT_THAT(Refusal(read("a.npy", Npy("<i4", "(2, 1)", "1234"), {})), HasSubstr("cut short"));
    EXPECT_THAT(Refusal(read("a.npy", Npy("<i4", "(1,)", "12345"), {})), HasSubstr("more"));
  }
}

class FilesTest : public ::testing::Test {
 protected:
  absl::StatusOr<PointReader> Open(const std::vector<std::string>& files,
                                   const ReadOptions& options = {}) {
    std::vector<std::string> paths;
    paths.reserve(files.size());
    for (const std::string& bytes : files) {
      paths.push_back(scratch_.Write("part" + std::to_string(paths.size()), bytes));
    }
    return PointReader::Open(paths, options);
  }

 private:
  Scratch scratch_;
};

TEST_F(FilesTest, ShareTheWidestTypeAndOneKindOfId) {
  const std::string npy = Npy("<f4", "(1, 2)", BytesOf<float>({7, 1.5}));
  PointReader reader = Open({npy, "8,2.5\n", "key;a\n09;3,5\n"}, {.id_column = "1"}).value();
  EXPECT_EQ(reader.format().type, DataType::kFloat64);
  EXPECT_TRUE(reader.format().text_ids);
  EXPECT_EQ(reader.TakeNotes().size(), 1);
  for (double value = 1.5; const char* id : {"7", "8", "09"}) {
    const PointBatch batch = reader.Next().value().value();
    EXPECT_THAT(batch.string_ids, ElementsAre(id));
    EXPECT_EQ(RowsOf(batch.points), Rows{{value++}});
  }
  EXPECT_EQ(reader.Next().value(), std::nullopt);
  EXPECT_EQ(reader.progress(), 1);
  EXPECT_TRUE(reader.TakeNotes().empty());
}

TEST_F(FilesTest, MustAgreeBeforeAnyIsRead) {
  EXPECT_THAT(Refusal(Open({"1,2\n", "1,2,3\n"})), HasSubstr("part1: its points have 3"));
  EXPECT_THAT(Refusal(Open({"a,b\n1,2\n", "b,a\n2,1\n"})), HasSubstr("part1: its column \"b\""));
  EXPECT_TRUE(Open({"a,b\n1,2\n", "b,a\n2,1\n"}, {.columns = {"a", "b"}}).ok());
}

TEST_F(FilesTest, MakeOnePivot) {
  PointReader reader =
      Open({"ann,up,1\n", "bo,alien,2\nann,jaws,3\n"}, {.pivot = {"1", "2", "3"}}).value();
  EXPECT_THAT(reader.format().names, ElementsAre("alien", "jaws", "up"));
  const PointBatch batch = reader.Next().value().value();
  EXPECT_THAT(batch.string_ids, ElementsAre("ann", "bo"));
  EXPECT_EQ(RowsOf(batch.points), (Rows{{0, 3, 1}, {2, 0, 0}}));
}

TEST(PivotTest, OrdersIntegersByValue) {
  const std::string text = "userId,movieId,rating,time\n10,100,4.5,1\n9,20,3,2\n10,3,-1,3\n";
  const PointFile file =
      Accepted(ReadAs("a.csv", text, {.pivot = {"userid", "movieid", "rating"}}));
  EXPECT_THAT(file.ids, ElementsAre(9, 10));
  EXPECT_THAT(file.names, ElementsAre("3", "20", "100"));
  EXPECT_EQ(RowsOf(file.points), (Rows{{0, 3, 0}, {-1, 0, 4.5}}));
}

TEST(PivotTest, SpansBatches) {
  constexpr int kSize = 500;
  std::string text;
  Rows expected(kSize, std::vector<double>(kSize));
  for (int user = kSize - 1; user >= 0; --user) {
    text += std::to_string(user) + " " + std::to_string(user * 7 % kSize) + " 5\n";
    expected[user][user * 7 % kSize] = 5;
  }
  EXPECT_EQ(RowsOf(ReadAs("u.data", text, {.pivot = {"1", "2", "3"}})), expected);
}

TEST(PivotTest, RefusesWhatHasNoOnePlace) {
  const ReadOptions options = {.pivot = {"1", "2", "3"}};
  EXPECT_THAT(Refusal(ReadAs("a.csv", "1,7,3\n2,7,3\n1,7,4\n", options)),
              HasSubstr("the user \"1\" rates the item \"7\" more than once"));
  EXPECT_THAT(Refusal(ReadAs("a.csv", "1,7,3\n2,,3\n", options)), HasSubstr("line 2, column 2"));
  EXPECT_THAT(Refusal(ReadAs("a.csv", "1,7,3\n", {.pivot = {"1", "2"}})), HasSubstr("three"));
}

}  // namespace
}  // namespace vernier::test
