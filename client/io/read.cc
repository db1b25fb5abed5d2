#include "client/io/read.h"

#include <array>
#include <filesystem>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"
#include "client/io/columns.h"
#include "client/io/contents.h"
#include "client/io/npy.h"
#include "client/io/table.h"
#include "client/io/vecs.h"

namespace vernier {
namespace {

struct ForeignFormat {
  std::string_view magic;
  std::string_view complaint;
};

constexpr auto kForeignFormats = std::to_array<ForeignFormat>({
    {"ply\n", "PLY files are not supported: export the points as .xyz, .csv or .npy"},
    {"ply\r", "PLY files are not supported: export the points as .xyz, .csv or .npy"},
    {"LASF", "LAS and LAZ files are not supported: export the points as .xyz, .csv or .npy"},
    {"\x89HDF", "HDF5 files are not supported: save the array as .npy"},
    {"PAR1", "Parquet files are not supported: save the table as .csv or .npy"},
    {"PK\x03\x04", "this is a zip archive, such as .xlsx or .npz: save it as .csv or .npy"},
    {"\x1f\x8b", "this is gzip data: decompress it first"},
    {"\xff\xfe", "this is UTF-16 text: save it as UTF-8"},
    {"\xfe\xff", "this is UTF-16 text: save it as UTF-8"},
});

absl::StatusOr<PointFile> FromArray(absl::StatusOr<Points> array, const ReadOptions& options) {
  if (!array.ok()) return array.status();
  if (options.columns.empty()) return PointFile{.points = *std::move(array)};
  VERNIER_ASSIGN_OR_RETURN(const auto columns,
                           io::FindColumns(options.columns, {}, array->dimension()));
  return PointFile{.points = SelectColumns(*array, columns)};
}

absl::StatusOr<PointFile> Parse(const io::Contents& contents, std::string_view extension,
                                const ReadOptions& options) {
  // These have no magic number, and can start like a format that has one.
  if (const auto type = io::VecsType(extension)) {
    return FromArray(io::ParseVecs(contents.bytes, *type), options);
  }
  if (contents.bytes.starts_with(io::kNpyMagic) || extension == ".npy") {
    return FromArray(io::ParseNpy(contents), options);
  }
  for (const ForeignFormat& format : kForeignFormats) {
    if (contents.bytes.starts_with(format.magic)) {
      return absl::InvalidArgumentError(std::string(format.complaint));
    }
  }
  return io::ParseTable(contents.bytes, options, /*xyz=*/extension == ".xyz");
}

absl::StatusOr<PointFile> Read(const std::string& path, const ReadOptions& options) {
  VERNIER_ASSIGN_OR_RETURN(const io::Contents contents, io::ReadContents(path));
  if (contents.bytes.empty()) return absl::InvalidArgumentError("the file is empty");
  const auto extension = absl::AsciiStrToLower(std::filesystem::path(path).extension().string());
  VERNIER_ASSIGN_OR_RETURN(PointFile file, Parse(contents, extension, options));
  if (options.transpose) {
    if (file.points.rows() == 0) return absl::InvalidArgumentError("it has no rows to transpose");
    file.points = Transpose(file.points);
  }
  return file;
}

}  // namespace

absl::StatusOr<PointFile> ReadPoints(const std::string& path, const ReadOptions& options) {
  absl::StatusOr<PointFile> file = Read(path, options);
  if (file.ok()) return file;
  return absl::Status(
      file.status().code(),
      absl::StrFormat("%s: %s", path == "-" ? "standard input" : path, file.status().message()));
}

}  // namespace vernier
