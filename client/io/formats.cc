#include "client/io/formats.h"

#include <array>
#include <filesystem>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/ascii.h"
#include "client/internal/status_macros.h"
#include "client/io/las.h"
#include "client/io/npy.h"
#include "client/io/packed.h"
#include "client/io/ply.h"
#include "client/io/table.h"
#include "client/io/vecs.h"

namespace vernier::io {
namespace {

struct ForeignFormat {
  std::string_view magic;
  std::string_view complaint;
};

constexpr std::string_view kUtf16 =
    "this is UTF-16 text: save it as UTF-8, or pipe it from `iconv -f UTF-16 -t UTF-8` to -";

constexpr auto kForeignFormats = std::to_array<ForeignFormat>({
    {"\x89HDF", "HDF5 files are not supported: save the array as .npy"},
    {"PAR1", "Parquet files are not supported: save the table as .csv or .npy"},
    {"ASTM-E57", "E57 files are not supported: export the points as .las or .ply"},
    {"# .PCD", "PCD files are not supported: export the points as .ply"},
    {"PK\x03\x04", "this is a zip archive, such as .xlsx or .npz: save it as .csv or .npy"},
    {"\xd0\xcf\x11\xe0", "this is an Office file, such as .xls: save it as .csv"},
    {"\x28\xb5\x2f\xfd",
     "this is Zstandard data: decompress it first, or pipe it from zstdcat to -"},
    {"\xfd"
     "7zXZ",
     "this is xz data: decompress it first, or pipe it from xzcat to -"},
    {"\x1f\x8b", "this is gzip data: decompress it first, or pipe it from zcat to -"},
    {"\xff\xfe", kUtf16},
    {"\xfe\xff", kUtf16},
});

// The last row has a value of the first column, so the rows go through a temporary file.
RowReaderOr Transposed(RowReader& rows) {
  VERNIER_ASSIGN_OR_RETURN(const std::shared_ptr<Source> copy, Source::Temporary());
  int64_t count = 0;
  for (;;) {
    VERNIER_ASSIGN_OR_RETURN(const PointBatch batch, rows.Next());
    if (batch.points.rows() == 0) break;
    const std::span bytes = batch.points.bytes();
    VERNIER_RETURN_IF_ERROR(
        copy->Append({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
    count += batch.points.rows();
  }
  if (count == 0) return absl::InvalidArgumentError("it has no rows to transpose");

  const Element element = ElementOf(rows.format.type);
  const Extent extent = {.count = rows.format.dimension, .size = count * element.size};
  VERNIER_ASSIGN_OR_RETURN(Blocks blocks, ColumnMajor(*copy, extent, element.size));
  blocks.next = [copy, next = std::move(blocks.next)] { return next(); };
  VERNIER_ASSIGN_OR_RETURN(std::unique_ptr<RowReader> columns,
                           OpenPacked({.record_size = extent.size,
                                       .fields = {{.element = element, .count = count}},
                                       .blocks = std::move(blocks)},
                                      {}));
  columns->notes = std::move(rows.notes);
  return columns;
}

}  // namespace

RowReaderOr OpenFormat(Source& source, const std::string& path, const ReadOptions& options) {
  VERNIER_ASSIGN_OR_RETURN(const std::string_view start, source.Peek(8));
  if (start.empty()) return absl::InvalidArgumentError("the file is empty");
  const auto extension = absl::AsciiStrToLower(std::filesystem::path(path).extension().string());
  bool transpose = options.transpose;

  const auto open = [&]() -> RowReaderOr {
    // These have no magic number, and can start like a format that has one.
    if (const auto type = VecsType(extension)) return OpenVecs(source, *type, options);
    if (start.starts_with(kNpyMagic) || extension == ".npy") {
      // A whole array is transposed by reading it in the other order.
      return OpenNpy(source, options, options.columns.empty() && std::exchange(transpose, false));
    }
    for (const ForeignFormat& format : kForeignFormats) {
      if (start.starts_with(format.magic)) {
        return absl::InvalidArgumentError(std::string(format.complaint));
      }
    }
    if (start.starts_with("ply\n") || start.starts_with("ply\r") || extension == ".ply") {
      return OpenPly(source, options);
    }
    if (start.starts_with(kLasMagic) || extension == ".las" || extension == ".laz") {
      return OpenLas(source, options);
    }
    return OpenTable(source, options, /*xyz=*/extension == ".xyz");
  };
  VERNIER_ASSIGN_OR_RETURN(std::unique_ptr<RowReader> rows, open());
  if (transpose) return Transposed(*rows);
  return rows;
}

}  // namespace vernier::io
