// Reading PLY, LAS and LAZ.
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/io/reading.h"

namespace vernier::test {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;

// Writes a PLY body in one of the three encodings.
struct PlyWriter {
  template <typename... T>
  void Add(T... values) {
    (AddOne(values), ...);
    if (format == "ascii") body += "\r\n";
  }

  template <typename T>
  void AddOne(T value) {
    std::string bytes = BytesOf<T>({value});
    if (format == "binary_big_endian") std::ranges::reverse(bytes);
    body += format == "ascii" ? std::to_string(value) + " " : bytes;
  }

  std::string File(const std::string& elements) const {
    return "ply\r\nformat " + format + " 1.0\r\ncomment end_header\r\n" + elements +
           "end_header\r\n" + body;
  }

  std::string format;
  std::string body;
};

class PlyTest : public ::testing::TestWithParam<std::string> {};

TEST_P(PlyTest, FindsTheCoordinatesAmongOtherProperties) {
  PlyWriter writer = {.format = GetParam()};
  writer.Add(uint8_t{10}, 3.0F, 1.5F, -2.0F);  // Binary, it starts with a line feed.
  writer.Add(uint8_t{255}, 6.0F, 4.0F, 5.25F);
  const std::string ply = writer.File(
      "element vertex 2\nproperty uchar red\nproperty float32 Z\nproperty float x\n"
      "property float y\n");
  const PointFile file = Accepted(ReadAs("no-extension", ply, {.label_column = "red"}));
  EXPECT_EQ(RowsOf(file.points), (Rows{{1.5, -2, 3}, {4, 5.25, 6}}));
  EXPECT_EQ(file.points.type(), GetParam() == "ascii" ? DataType::kFloat64 : DataType::kFloat32);
  EXPECT_THAT(file.labels, ElementsAre("10", "255"));
  EXPECT_THAT(file.notes, ElementsAre("took the columns \"x\", \"y\", \"Z\""));
  EXPECT_EQ(RowsOf(ReadAs("a.ply", ply, {.columns = {"x", "red"}})), (Rows{{1.5, 10}, {4, 255}}));
}

TEST_P(PlyTest, PassesOverListsAndOtherElements) {
  PlyWriter writer = {.format = GetParam()};
  writer.Add(uint16_t{3}, 0, 1, 0);
  writer.Add(int16_t{-7}, uint8_t{2}, 8.0F, 9.0F, 0.125);
  writer.Add(int16_t{300}, uint8_t{0}, 5648349.5);
  const std::string ply = writer.File(
      "element face 1\nproperty list ushort int corners\nelement nothing 9000000000000\n"
      "element vertex 2\nproperty short x\nproperty list uint8 float uv\nproperty double y\n");
  EXPECT_EQ(RowsOf(ReadAs("a.ply", ply)), (Rows{{-7, 0.125}, {300, 5648349.5}}));
  for (size_t cut = 0; cut < ply.size() - std::strlen("5648349.500000 \r\n"); ++cut) {
    EXPECT_THAT(Refusal(ReadAs("a.ply", ply.substr(0, cut))), HasSubstr("a.ply: "));
  }
}

TEST_P(PlyTest, RefusesFewerVerticesThanPromised) {
  PlyWriter writer = {.format = GetParam()};
  writer.Add(1, 2);
  const std::string ply = writer.File("element vertex 2\nproperty int x\nproperty int y\n");
  EXPECT_THAT(Refusal(ReadAs("a.ply", ply)), HasSubstr("cut short"));
}

INSTANTIATE_TEST_SUITE_P(, PlyTest,
                         ::testing::Values("ascii", "binary_little_endian", "binary_big_endian"),
                         [](const auto& each) { return each.param; });

TEST(PlyFaultTest, NamesTheCause) {
  const auto refusal = [](const std::string& elements, const std::string& body) {
    return Refusal(ReadAs("a.ply", PlyWriter{"ascii", body}.File(elements)));
  };
  const std::string xy = "element vertex 2\nproperty float x\nproperty float y\n";
  EXPECT_THAT(refusal(xy, "1 2\n3 four\n"), HasSubstr("line 9, column \"y\": \"four\""));
  EXPECT_THAT(refusal(xy, "1 2\n3 0 1 2\n"), HasSubstr("line 9 does not have the values"));
  EXPECT_THAT(refusal("element face 0\n", ""), HasSubstr("no element \"vertex\""));
  EXPECT_THAT(refusal("element vertex 0\nproperty real x\n", ""), HasSubstr("line 5: "));
  EXPECT_THAT(refusal("element vertex 0\nproperty int u\n", ""), HasSubstr("the columns are u"));
  EXPECT_THAT(Refusal(ReadAs("a.ply", "1 2 3\n")), HasSubstr("not a PLY file"));
}

template <typename T>
std::string With(std::string bytes, size_t offset, const std::vector<T>& values) {
  return bytes.replace(offset, values.size() * sizeof(T), BytesOf(values));
}

// Two points, after a gap that stands for variable-length records.
std::string Las(uint8_t minor, uint8_t format, uint16_t record_size) {
  const uint32_t start = (minor == 4 ? 375 : 235) + 60;
  std::string file = "LASF" + std::string(start - 4 + 2 * record_size, '\0');
  file = With<uint8_t>(file, 24, {1, minor});
  file = With<uint32_t>(file, 96, {start});
  file = With<uint8_t>(file, 104, {format});
  file = With<uint16_t>(file, 105, {record_size});
  file = With<uint32_t>(file, minor == 4 ? 247 : 107, {2});
  file = With<double>(file, 131, {0.5, 0.25, 0.125, 5e6, -100, 0});
  file = With<int32_t>(file, start, {1, 2, 3});
  file = With<uint8_t>(file, start + 12, {0x01, 0x02, 0xff, 0xe2, 200});
  return With<int32_t>(file, start + record_size, {INT32_MAX, -4, INT32_MIN});
}

TEST(LasTest, ScalesEveryVersionAndPointFormat) {
  const std::vector<uint16_t> sizes = {20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67};
  for (uint8_t format = 0; format <= 10; ++format) {
    for (uint8_t minor = format < 4 ? 2 : format < 6 ? 3 : 4; minor <= 4; ++minor) {
      const std::string las = Las(minor, format, sizes[format] + minor % 2);
      const PointFile file = Accepted(ReadAs("tile", las, {.label_column = "Classification"}));
      EXPECT_EQ(RowsOf(file.points),
                (Rows{{5000000.5, -99.5, 0.375}, {1078741823.5, -101, -268435456}}));
      EXPECT_THAT(file.labels, ElementsAre(format < 6 ? "2" : "200", "0"));
      EXPECT_EQ(RowsOf(ReadAs("tile", las, {.columns = {"intensity"}})), (Rows{{513}, {0}}));
      EXPECT_THAT(Refusal(ReadAs("tile", Las(minor, format, sizes[format] - 1))),
                  HasSubstr("too short"));
    }
  }
}

TEST(LasTest, OnlyWhatTheHeaderDeclaresFollowsThePoints) {
  const std::string more(100, 'x');
  for (const std::string& las : {Las(2, 0, 20), Las(3, 0, 20), Las(4, 6, 30)}) {
    EXPECT_THAT(Refusal(ReadAs("a.las", las + more)), HasSubstr("promises 2 points"));
  }
  std::string waves = Las(3, 4, 57);
  waves = With<uint64_t>(With<uint16_t>(waves, 6, {2}), 227, {waves.size()}) + more;
  EXPECT_EQ(RowsOf(ReadAs("a.las", waves)).size(), 2);

  std::string records = Las(4, 6, 30);
  records = With<uint64_t>(With<uint32_t>(records, 243, {1}), 235, {records.size()}) + more;
  EXPECT_EQ(RowsOf(ReadAs("a.las", records)).size(), 2);
  for (const uint64_t count : {0, 1, 3}) {
    EXPECT_THAT(Refusal(ReadAs("a.las", With<uint64_t>(records, 247, {count}))),
                HasSubstr("count of points"));
  }
}

TEST(LasTest, TheFirstVersionHasNoFlagsInItsClass) {
  EXPECT_THAT(Accepted(ReadAs("a.las", Las(0, 0, 20), {.label_column = "classification"})).labels,
              ElementsAre("226", "0"));
}

TEST(LasTest, RefusesADamagedFile) {
  const std::string las = Las(4, 6, 30);
  for (size_t size = 4; size < las.size(); ++size) {
    EXPECT_THAT(Refusal(ReadAs("a.las", las.substr(0, size))), HasSubstr("cut short"));
  }
  EXPECT_THAT(Refusal(ReadAs("a.las", With<uint8_t>(las, 24, {2, 0}))), HasSubstr("LAS 2.0"));
  EXPECT_THAT(Refusal(ReadAs("a.las", With<uint8_t>(las, 104, {11}))), HasSubstr("format"));
  EXPECT_THAT(Refusal(ReadAs("a.las", With<double>(las, 139, {0}))), HasSubstr("a scale is 0"));
  EXPECT_THAT(Refusal(ReadAs("a.laz", With<uint8_t>(las, 104, {0x86}))), HasSubstr("LASzip"));
}

class PublicCloudTest : public ::testing::Test {
 protected:
  void SetUp() override {
    if (PublicFile("").empty()) GTEST_SKIP() << "VERNIER_TEST_DATA is not set";
  }

  static Points Read(const std::string& name) {
    return Accepted(ReadPoints(PublicFile(name))).points;
  }

  static std::string Start(const std::string& name, size_t size) {
    std::string bytes(size, '\0');
    std::ifstream(PublicFile(name), std::ios::binary).read(bytes.data(), std::ssize(bytes));
    return bytes;
  }
};

TEST_F(PublicCloudTest, PlyFilesHaveTheVerticesOfTheirHeaders) {
  EXPECT_EQ(Read("ply/horse_be.ply").rows(), 48485);
  EXPECT_EQ(Read("ply/footbones_crlf.ply").rows(), 2154);
  EXPECT_EQ(Read("ply/rgbd_frame_1.ply").rows(), 120111);
  EXPECT_EQ(Read("ply/fuze.ply").rows(), 502);
}

TEST_F(PublicCloudTest, TwinsAgree) {
  EXPECT_THAT(ToFloat64(Read("ply/fuze_ascii.ply")),
              Pointwise(DoubleNear(1e-6), ToFloat64(Read("ply/fuze.ply"))));
  EXPECT_THAT(ToFloat64(Read("lidar/sample_c.derived.xyz")),
              Pointwise(DoubleNear(0.005), ToFloat64(Read("lidar/sample_c.las"))));
}

TEST_F(PublicCloudTest, LasFilesFillTheBoundsOfTheirHeaders) {
  for (const char* name : {"lidar/sample_c.las", "lidar/simple.las", "lidar/test1_4.las"}) {
    std::vector<double> bounds;
    for (const std::vector<double>& axis : RowsOf(Transpose(Read(name)))) {
      bounds.insert(bounds.end(), {std::ranges::max(axis), std::ranges::min(axis)});
    }
    std::vector<double> stated(6);
    std::memcpy(stated.data(), &Start(name, 227)[179], 6 * sizeof(double));
    EXPECT_THAT(bounds, Pointwise(DoubleNear(1e-4), stated)) << name;
  }
}

TEST_F(PublicCloudTest, LazIsItsTwinOrIsRefused) {
  const ReadOptions options = {.columns = {"all"}};
  const absl::StatusOr<PointFile> laz = ReadPoints(PublicFile("lidar/simple.laz"), options);
#ifdef VERNIER_HAS_LASZIP
  EXPECT_EQ(RowsOf(laz), RowsOf(ReadPoints(PublicFile("lidar/simple.las"), options)));
  EXPECT_THAT(Refusal(ReadAs("a.laz", Start("lidar/simple.laz", 9000))), HasSubstr("cut short"));
  // The LASzip record claims more items than it holds.
  std::string damaged = Start("lidar/simple.laz", 18217);
  damaged[damaged.find("laszip encoded") + 84] = 'x';
  EXPECT_THAT(Refusal(ReadAs("a.laz", damaged)), HasSubstr("damaged"));
#else
  EXPECT_THAT(Refusal(laz), HasSubstr("built without LASzip"));
#endif
}

}  // namespace
}  // namespace vernier::test
