// Gives the file readers arbitrary bytes, under the extension in $VERNIER_FUZZ_FORMAT, as a file
// and through a pipe. They may refuse, but must not crash, disagree or give a malformed batch.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include "client/io/read.h"

namespace vernier::test {
namespace {

void Require(bool condition) {
  if (!condition) std::abort();
}

// The two names that the input goes by.
struct Paths {
  Paths() {
    Require(mkdtemp(folder.data()) != nullptr);
    const char* format = std::getenv("VERNIER_FUZZ_FORMAT");
    const std::string extension = format == nullptr ? "csv" : format;
    file = folder + "/file." + extension;
    pipe = folder + "/pipe." + extension;
    std::filesystem::create_symlink("/dev/fd/" + std::to_string(descriptor), pipe);
  }
  ~Paths() { std::filesystem::remove_all(folder); }

  std::string folder = std::filesystem::temp_directory_path() / "vernier-XXXXXX";
  int descriptor = dup(STDERR_FILENO);  // Becomes each pipe in turn.
  std::string file;
  std::string pipe;
};

ReadOptions OptionsFor(uint8_t choice) {
  switch (choice % 16) {  // clang-format off
    case 1: return {.columns = {"all"}};
    case 2: return {.columns = {"2", "1-2"}, .transpose = true};
    case 3: return {.transpose = true};
    case 4: return {.id_column = "1"};
    case 5: return {.columns = {"all"}, .id_column = "2", .label_column = "1", .text_ids = false};
    case 6: return {.pivot = {"1", "2", "3"}};
    case 7: return {.geographic = true};
    case 8: return {.skip = 1, .header = true, .decimal = ','};
    case 9: return {.header = false, .separator = ' '};
    default: return {};
  }  // clang-format on
}

void CheckShape(const PointFile& file) {
  const Points& points = file.points;
  Require(points.dimension() > 0);
  Require(std::ssize(points.bytes()) == points.rows() * points.row_bytes());
  for (const int64_t size :
       {std::ssize(file.ids) + std::ssize(file.string_ids), std::ssize(file.labels)}) {
    Require(size == 0 || size == points.rows());
  }
}

void Fuzz(std::string_view bytes, const ReadOptions& options) {
  static const Paths paths;
  std::ofstream(paths.file, std::ios::binary) << bytes;
  const absl::StatusOr<PointFile> file = ReadPoints(paths.file, options);
  if (file.ok()) CheckShape(*file);

  int ends[2];
  Require(pipe2(ends, O_NONBLOCK) == 0);
  const bool fits = write(ends[1], bytes.data(), bytes.size()) == std::ssize(bytes);
  dup2(ends[0], paths.descriptor);
  close(ends[0]);
  close(ends[1]);
  if (!fits) return;
  const absl::StatusOr<PointFile> piped = ReadPoints(paths.pipe, options);
  Require(piped.ok() == file.ok());
  if (!file.ok()) return;
  Require(std::ranges::equal(file->points.bytes(), piped->points.bytes()));
  Require(file->ids == piped->ids && file->string_ids == piped->string_ids);
}

}  // namespace
}  // namespace vernier::test

// The last byte picks the options, so that a real file with a line end after it is a seed.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return -1;
  vernier::test::Fuzz({reinterpret_cast<const char*>(data), size - 1},
                      vernier::test::OptionsFor(data[size - 1]));
  return 0;
}
