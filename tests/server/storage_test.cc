// What a restart makes of the files that it finds.
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <span>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "server/storage/record_file.h"
#include "spdlog/spdlog.h"
#include "tests/client/files.h"
#include "tests/server/catalog_rig.h"
#include "tests/support/backends.h"

namespace vernier::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Files = std::map<std::string, std::string>;
using Kind = server::Write::Kind;

class StorageTest : public testing::Test {
 protected:
  void SetUp() override { spdlog::set_level(spdlog::level::off); }
  void TearDown() override { spdlog::set_level(spdlog::level::info); }

  Files FilesOfSets() {
    Files files = rig.disk().Files();
    files.erase("data/LOCK");
    files.erase("data/CHANGES");
    return files;
  }

  // Makes the sets "victim" and "bystander", and returns the files of the first.
  Files MakeTwoSets() {
    EXPECT_TRUE(rig.Start().ok() && rig.Create("victim", true).ok());
    EXPECT_TRUE(rig.Make({"victim", {{"a", 1, "x"}, {"b", 2}}, Kind::kUpsert, "id"}).ok());
    EXPECT_TRUE(rig.Make({"victim", {{"b"}}, Kind::kDelete}).ok());
    Files files = FilesOfSets();
    EXPECT_TRUE(rig.Create("bystander").ok() && rig.Make({"bystander", {{"", 3}}}).ok());
    return files;
  }

  void ExpectOnlyTheVictimIsLost() {
    const Files before = FilesOfSets();
    ASSERT_EQ(rig.Start(), absl::OkStatus());
    ASSERT_EQ(rig.catalog().Find("victim").status().code(), absl::StatusCode::kDataLoss);
    ASSERT_EQ(rig.Create("victim").code(), absl::StatusCode::kDataLoss);
    ASSERT_EQ(rig.Read("bystander"), (Points{{"0", 3}}));
    ASSERT_EQ(FilesOfSets(), before);
  }

  CatalogRig rig{**SharedEngine(kCpu)};
};

TEST_F(StorageTest, AnyChangedByteOrCutOrMissingFileTakesDownItsOwnSetOnly) {
  for (const auto& [path, contents] : MakeTwoSets()) {
    for (size_t at = 0; at < contents.size(); ++at) {
      SCOPED_TRACE(path + " at " + std::to_string(at));
      std::string changed = contents;
      changed[at] ^= static_cast<char>(1 << at % 8);
      for (const std::string& damaged : {changed, contents.substr(0, at)}) {
        rig.disk().Put(path, damaged);
        ASSERT_NO_FATAL_FAILURE(ExpectOnlyTheVictimIsLost());
      }
    }
    ASSERT_TRUE(rig.disk().Remove(path).ok());
    ExpectOnlyTheVictimIsLost();
    rig.disk().Put(path, contents);
  }
  ASSERT_TRUE(rig.Start().ok());
  EXPECT_EQ(rig.Read("victim"), (Points{{"a", 1, "x"}}));
}

TEST_F(StorageTest, DeletingADamagedSetFreesItsNameAndKeepsItsFiles) {
  const std::string path = MakeTwoSets().begin()->first;
  rig.disk().Put(path, "damaged");
  ASSERT_TRUE(rig.Start().ok() && rig.catalog().Delete("victim").ok());
  ASSERT_TRUE(rig.Create("victim").ok() && rig.Start().ok());
  EXPECT_EQ(rig.Read("victim"), Points{});
  EXPECT_THAT(rig.disk().Files(),
              testing::Contains(testing::Pair(HasSubstr(".damaged/"), "damaged")));
}

TEST_F(StorageTest, ANewerFileIsRefusedWithNothingTouched) {
  for (const auto& [path, contents] : MakeTwoSets()) {
    std::string newer = contents;
    newer[8] = 2;
    const uint64_t checksum = storage::Checksum(std::as_bytes(std::span(newer).first(24)), 0);
    std::memcpy(&newer[24], &checksum, sizeof(checksum));
    rig.disk().Put(path, newer);
    rig.disk().Put("data/sets/00000000-0000-4000-8000-000000000000.tmp/MANIFEST", "left over");
    const Files before = rig.disk().Files();
    EXPECT_THAT(rig.Start().ToString(), HasSubstr(path + " has format version 2"));
    EXPECT_EQ(rig.disk().Files(), before);
    rig.disk().Put(path, contents);
  }
}

TEST_F(StorageTest, ANameIsNeverAPathAndStrangersFilesStay) {
  rig.disk().Put("data/sets/notes.tmp", "mine");
  ASSERT_TRUE(rig.Start().ok() && rig.Create("../../escape").ok() && rig.Start().ok());
  EXPECT_EQ(rig.Read("../../escape"), Points{});
  for (const auto& [path, contents] : rig.disk().Files()) {
    EXPECT_THAT(
        path,
        testing::MatchesRegex(
            R"(data/(LOCK|CHANGES|sets/notes.tmp|sets/[-0-9a-f]{36}/(MANIFEST|\w{16}\.seg)))"));
  }
  EXPECT_EQ(rig.disk().Files().at("data/sets/notes.tmp"), "mine");
}

TEST_F(StorageTest, ASetLargerThanTheWindowLoadsInPieces) {
  CatalogRig small(**SharedEngine(kCpu), {.tail_rows = 1, .window_bytes = 300});
  ASSERT_TRUE(small.Start().ok() && small.Create("s", true).ok());
  for (int write = 0; write < 60; ++write) {
    const Points points = {{std::to_string(write % 7), 1.0 * write}, {std::to_string(10 + write)}};
    ASSERT_TRUE(small.Make({"s", points}).ok());
  }
  const Points points = small.Read("s");
  ASSERT_TRUE(small.Start().ok());
  EXPECT_GT(small.Latest("s")->segments.size(), 1);
  EXPECT_EQ(small.Read("s"), points);
}

TEST_F(StorageTest, ASetThatFilledTheDeviceLoadsAgain) {
  const auto engine = kernels::Engine::Create(kCpu, {.memory_bytes = 16 << 20}).value();
  CatalogRig full(*engine, {.tail_rows = 1});
  ASSERT_TRUE(full.Start().ok() && full.Create("n", false, 64).ok());
  while (full.Make({"n", Points(2000, {"", 1})}).ok()) {
  }
  const int64_t rows = full.Latest("n")->rows();
  ASSERT_GT(rows, 2000);
  ASSERT_TRUE(full.Start().ok());
  ASSERT_EQ(full.catalog().Find("n").status(), absl::OkStatus());
  EXPECT_EQ(full.Latest("n")->rows(), rows);
}

TEST_F(StorageTest, DeletingFreesMemoryOnceWhatIsLeftCanBeRewritten) {
  const auto engine = kernels::Engine::Create(kCpu, {.memory_bytes = 16 << 20}).value();
  CatalogRig full(*engine);
  ASSERT_TRUE(full.Start().ok() && full.Create("n", false, 64).ok());
  ASSERT_EQ(full.Make({"n", Points(12000, {"", 1})}).status(), absl::OkStatus());
  const auto rows_held_after_deleting = [&](int first, int end) {
    Change change = {"n", {}, Kind::kDelete};
    for (int id = first; id < end; ++id) change.points.push_back({std::to_string(id)});
    EXPECT_EQ(full.Make(change).status(), absl::OkStatus());
    full.Settle();
    return full.Latest("n")->segments.front().segment->rows();
  };
  ASSERT_EQ(rows_held_after_deleting(0, 3100), 12000);
  EXPECT_EQ(rows_held_after_deleting(3100, 7400), 4600);
}

TEST_F(StorageTest, ARequestIdIsRefusedIfAnyRowDiffers) {
  ASSERT_TRUE(rig.Start().ok() && rig.Create("n").ok());
  Change change = {"n", Points(4096), Kind::kUpsert, "id"};
  ASSERT_TRUE(rig.Make(change).ok());
  change.points[1].value = 1;
  EXPECT_EQ(rig.Make(change).status().code(), absl::StatusCode::kInvalidArgument);
}

// The first release's files, which every later one must read. Never regenerate them.
TEST_F(StorageTest, OpensTheVersion1Fixture) {
  const std::filesystem::path fixture = VERNIER_FIXTURES "/version-1";
  for (const auto& entry : std::filesystem::recursive_directory_iterator(fixture)) {
    if (!entry.is_regular_file()) continue;
    std::ifstream in(entry.path(), std::ios::binary);
    rig.disk().Put("data" / entry.path().lexically_relative(fixture),
                   {std::istreambuf_iterator<char>(in), {}});
  }
  ASSERT_EQ(rig.Start(), absl::OkStatus());
  ASSERT_EQ(rig.catalog().List().size(), 3);

  const server::Version towns = rig.Latest("towns");
  EXPECT_EQ(towns->version, 4);
  EXPECT_EQ(towns->metrics()[0].kind, kernels::MetricKind::kHaversine);
  EXPECT_EQ(rig.Read(*towns), (Points{{"00501", -73.04, "nyzip"}, {"Zürich", 8.54}}));

  const server::Version fitted = rig.Latest("fitted");
  EXPECT_EQ(fitted->schema->type, kernels::DataType::kFloat32);
  EXPECT_THAT(fitted->metrics()[0].whitening->parameters(), ElementsAre(8));
  EXPECT_EQ(fitted->metrics()[1].p, 3);
  EXPECT_EQ(rig.Read(*fitted), (Points{{"-7", 0.5}, {"0", 0}, {"1", 4}}));

  // This one has been through a checkpoint.
  EXPECT_THAT(rig.Latest("ring")->schema->box, ElementsAre(10));
  const server::Written retried = rig.Make({"ring", {{"", 9.5}}, Kind::kUpsert, "retry"}).value();
  EXPECT_EQ(retried.version, 2);
  EXPECT_EQ(rig.Make({"ring", {{"", 1}}})->result, 200'002);
  EXPECT_EQ(rig.Read("ring"), (Points{{"0", 9.5}, {"200001", 2}, {"200002", 1}}));
}

TEST(PosixTest, KeepsTheContractOfAFileSystem) {
  const Scratch scratch;
  storage::FileSystem& files = storage::FileSystem::Posix();
  const std::string path = scratch.path() / "file";
  const std::string text = "abcdef";
  EXPECT_EQ(files.Open(path, 1).status().code(), absl::StatusCode::kNotFound);
  for (const int64_t length : {0, 2}) {
    const auto file = files.Open(path, length).value();
    EXPECT_TRUE(file->Append(std::as_bytes(std::span(text))).ok() && file->Sync().ok());
  }
  EXPECT_EQ(files.Open(path, 9).status().code(), absl::StatusCode::kFailedPrecondition);
  std::string read(7, ' ');
  EXPECT_TRUE(files.Read(path, 1, std::as_writable_bytes(std::span(read))).ok());
  EXPECT_EQ(read, "babcdef");
  EXPECT_EQ(files.Read(path, 2, std::as_writable_bytes(std::span(read))).code(),
            absl::StatusCode::kDataLoss);
  EXPECT_EQ(files.Open("/dev/full", 0).value()->Append(std::as_bytes(std::span(text))).code(),
            absl::StatusCode::kResourceExhausted);

  auto lock = files.Lock(path);
  EXPECT_EQ(files.Lock(path).status().code(), absl::StatusCode::kAlreadyExists);
  lock->reset();
  EXPECT_TRUE(files.Lock(path).ok());
}

}  // namespace
}  // namespace vernier::test
