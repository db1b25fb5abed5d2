// Reading .npy and the .vecs formats, and refusing other binary files.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <tuple>
#include <vector>

#include "client/io/npy.h"
#include "client/io/read.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/client/files.h"

namespace vernier::test {
namespace {

using ::testing::HasSubstr;

class ArrayFileTest : public ::testing::Test {
 protected:
  Points Read(const std::string& name, const std::string& bytes, const ReadOptions& options = {}) {
    const auto file = ReadPoints(scratch_.Write(name, bytes), options);
    EXPECT_TRUE(file.ok()) << file.status();
    return file.ok() ? file->points : Points();
  }

  std::string Refusal(const std::string& name, const std::string& bytes) {
    const absl::Status status = ReadPoints(scratch_.Write(name, bytes)).status();
    EXPECT_TRUE(absl::IsInvalidArgument(status)) << status;
    return std::string(status.message());
  }

  // Reads the extremes of T, and 1 and 2, in both byte orders and both layouts.
  template <typename T>
  void ExpectEveryForm(const std::string& code, DataType type, T low, T high) {
    const Rows expected = {{static_cast<double>(low), 1}, {2, static_cast<double>(high)}};
    for (const bool fortran : {false, true}) {
      std::string bytes = BytesOf<T>({low, T(fortran ? 2 : 1), T(fortran ? 1 : 2), high});
      for (const char* order : {"<", ">"}) {
        SCOPED_TRACE(order + code);
        const Points points = Read("a.npy", Npy(order + code, "(2, 2)", bytes, fortran));
        EXPECT_EQ(points.type(), type);
        EXPECT_EQ(RowsOf(points), expected);
        for (auto at = bytes.begin(); at != bytes.end(); at += sizeof(T)) {
          std::reverse(at, at + sizeof(T));
        }
      }
    }
  }

  template <typename T>
  void ExpectEveryForm(const std::string& code) {
    using Limits = std::numeric_limits<T>;
    ExpectEveryForm<T>(code, DataTypeOf<T>(), Limits::lowest(), Limits::max());
  }

  const Scratch& scratch() const { return scratch_; }

 private:
  Scratch scratch_;
};

TEST_F(ArrayFileTest, ReadsEveryRealType) {
  ExpectEveryForm<float>("f4");
  ExpectEveryForm<double>("f8");
  ExpectEveryForm<int8_t>("i1");
  ExpectEveryForm<uint8_t>("u1");
  ExpectEveryForm<int16_t>("i2");
  ExpectEveryForm<uint16_t>("u2");
  ExpectEveryForm<int32_t>("i4");
  ExpectEveryForm<uint32_t>("u4");
  ExpectEveryForm<int64_t>("i8", DataType::kFloat64, INT64_MIN, int64_t{1} << 62);
  ExpectEveryForm<uint64_t>("u8", DataType::kFloat64, 0, uint64_t{1} << 63);
  ExpectEveryForm<long double>("f16", DataType::kFloat64, -0.375, 1e300);
}

TEST_F(ArrayFileTest, ReadsHalvesAndBooleans) {
  const std::string halves = BytesOf<uint16_t>({0x3c00, 0xc100, 0x7bff, 0x0001});
  EXPECT_EQ(RowsOf(Read("h.npy", Npy("<f2", "(4,)", halves))), (Rows{{1, -2.5, 65504, 0x1p-24}}));
  EXPECT_EQ(RowsOf(Read("b.npy", Npy("|b1", "(2, 1)", BytesOf<uint8_t>({1, 0})))),
            (Rows{{1}, {0}}));
}

TEST_F(ArrayFileTest, RefusesWhatFloat64WouldRound) {
  EXPECT_THAT(Refusal("a.npy", Npy("<i8", "(1,)", BytesOf<int64_t>({(int64_t{1} << 53) + 1}))),
              HasSubstr("cannot hold the value 9007199254740993"));
  EXPECT_THAT(Refusal("a.npy", Npy("<u8", "(1,)", BytesOf<uint64_t>({UINT64_MAX}))),
              HasSubstr("cannot hold"));
}

TEST_F(ArrayFileTest, PicksColumnsAndTransposes) {
  const std::string file = Npy("<f4", "(2, 3)", BytesOf<float>({1, 4, 2, 6, 3, 3}), true);
  EXPECT_EQ(RowsOf(Read("a.npy", file)), (Rows{{1, 2, 3}, {4, 6, 3}}));
  EXPECT_EQ(RowsOf(Read("b.npy", file, {.columns = {"3", "1-2"}})), (Rows{{3, 1, 2}, {3, 4, 6}}));
  EXPECT_EQ(RowsOf(Read("c.npy", file, {.transpose = true})), (Rows{{1, 4}, {2, 6}, {3, 3}}));
}

TEST_F(ArrayFileTest, TakesIdsAndLabelsFromColumns) {
  const std::string path =
      scratch().Write("a.npy", Npy("<f4", "(2, 3)", BytesOf<float>({1e6, 0.5, 2, -3, 1.5, 4})));
  const PointFile file = ReadPoints(path, {.id_column = "1", .label_column = "3"}).value();
  EXPECT_EQ(RowsOf(file.points), (Rows{{0.5}, {1.5}}));
  EXPECT_THAT(file.ids, ::testing::ElementsAre(1'000'000, -3));
  EXPECT_THAT(file.labels, ::testing::ElementsAre("2", "4"));
  EXPECT_THAT(ReadPoints(path, {.id_column = "2"}).status().ToString(),
              HasSubstr("row 0: \"0.5\" is not a plain integer"));
}

TEST_F(ArrayFileTest, KnowsNpyByItsContentsAndInLaterVersions) {
  std::string file = Npy("<f8", "(1L, 2L)", BytesOf<double>({1, 2}));
  file[6] = 2;
  file.insert(10, 2, '\0');
  EXPECT_EQ(RowsOf(Read("no-extension", file)), (Rows{{1, 2}}));
}

TEST_F(ArrayFileTest, ReadsAnArrayWithNoRows) {
  const Points points = Read("a.npy", Npy("<f4", "(0, 3)", "", true));
  EXPECT_EQ(points.rows(), 0);
  EXPECT_EQ(points.dimension(), 3);
}

TEST_F(ArrayFileTest, ReadsTheHeaderThatItWrites) {
  const std::string header = io::NpyHeader("'<f4'", std::vector<int64_t>{2, 1});
  EXPECT_EQ(header.size() % 64, 0);
  EXPECT_EQ(header.size(), io::NpyHeader("'<f4'", std::vector<int64_t>{INT64_MAX, 1}).size());
  EXPECT_EQ(RowsOf(Read("a.npy", header + BytesOf<float>({5, 6}))), (Rows{{5}, {6}}));
}

TEST_F(ArrayFileTest, SaysWhyAnArrayIsNotPoints) {
  const std::string eight(8, '\0');
  EXPECT_THAT(Refusal("a.npy", Npy("<c8", "(1,)", eight)), HasSubstr("complex"));
  EXPECT_THAT(Refusal("a.npy", Npy("|O", "(1,)", eight)), HasSubstr("pickled"));
  EXPECT_THAT(Refusal("a.npy", Npy("<U2", "(1,)", eight)), HasSubstr("\"U2\""));
  EXPECT_THAT(Refusal("a.npy", Npy("<f8", "(1, 1, 1)", eight)), HasSubstr("shape (1, 1, 1)"));
  EXPECT_THAT(Refusal("a.npy", Npy("<f8", "()", eight)), HasSubstr("shape ()"));
  EXPECT_THAT(Refusal("a.npy", Npy("<f8", "(-1, 1)", eight)), HasSubstr("damaged"));
  EXPECT_THAT(Refusal("a.npy", Npy("<f8", "(2305843009213693953, 1)", eight)),
              HasSubstr("but 8 bytes follow"));
  EXPECT_THAT(Refusal("a.npy", "1,2,3\n"), HasSubstr("not a .npy file"));
}

TEST_F(ArrayFileTest, RefusesAFileCutAnywhere) {
  const std::string npy = Npy("<f4", "(2, 2)", BytesOf<float>({1, 2, 3, 4}));
  for (size_t size = 0; size < npy.size(); ++size) {
    EXPECT_THAT(Refusal("a.npy", npy.substr(0, size)), HasSubstr("a.npy: "));
  }
  const std::string ivecs = BytesOf<int32_t>({2, 7, 8, 2, 9, 10});
  for (size_t size = ivecs.size() / 2 + 1; size < ivecs.size(); ++size) {
    EXPECT_THAT(Refusal("a.ivecs", ivecs.substr(0, size)), HasSubstr("ends inside row 1"));
  }
}

TEST_F(ArrayFileTest, ReadsVecs) {
  const std::string two = BytesOf<int32_t>({2});
  EXPECT_EQ(RowsOf(Read("a.FVECS", two + BytesOf<float>({1.5, 2}) + two + BytesOf<float>({3, 4}))),
            (Rows{{1.5, 2}, {3, 4}}));
  EXPECT_EQ(RowsOf(Read("a.bvecs", two + BytesOf<uint8_t>({255, 1}))), (Rows{{255, 1}}));
  EXPECT_EQ(RowsOf(Read("a.ivecs", BytesOf<int32_t>({1, -7, 1, 8}))), (Rows{{-7}, {8}}));
  EXPECT_THAT(Refusal("b.ivecs", BytesOf<int32_t>({1, 7, 2, 8, 9})), HasSubstr("row 1 claims 2"));
}

TEST_F(ArrayFileTest, NamesTheFormatsThatItCannotRead) {
  EXPECT_THAT(Refusal("a.xlsx", "PK\x03\x04...."), HasSubstr("zip"));
  EXPECT_THAT(Refusal("a.csv", "\xff\xfex"), HasSubstr("UTF-16"));
  EXPECT_TRUE(absl::IsNotFound(ReadPoints(scratch().path() / "absent.csv").status()));
  EXPECT_THAT(std::string(ReadPoints(scratch().path()).status().message()), HasSubstr("directory"));
}

TEST(PublicFileTest, EachHasItsShape) {
  if (PublicFile("").empty()) GTEST_SKIP() << "VERNIER_TEST_DATA is not set";
  for (const auto& [name, rows, dimension] : std::vector<std::tuple<std::string, int, int>>{
           {"geo/us_airports.csv", 3376, 2},
           {"geo/us_zipcodes.csv", 42049, 2},
           {"lidar/autzen-bmx.csv", 103, 3},
           {"lidar/autzen-point-format-3.csv", 106, 3},
           {"lidar/points_agisoft.xyz", 100, 3},
           {"lidar/sample_c.derived.xyz", 14408, 3},
           {"npy/halo_low_res.npy", 32314, 3},
           {"npy/matlab_test.npy", 1, 10},
           {"npy/python3.npy", 1, 2},
           {"npy/stable-Z1-pdf-sample-data.npy", 4589, 5},
           {"scipy/iris.txt", 150, 4},
           {"vectors/siftsmall_query.fvecs", 100, 128},
       }) {
    const auto file = ReadPoints(PublicFile(name));
    ASSERT_TRUE(file.ok()) << file.status();
    EXPECT_EQ(file->points.rows(), rows) << name;
    EXPECT_EQ(file->points.dimension(), dimension) << name;
  }
}

}  // namespace
}  // namespace vernier::test
