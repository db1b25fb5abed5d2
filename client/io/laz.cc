#include "client/io/laz.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"
#include "laszip/laszip_api.h"

namespace vernier::io {
namespace {

absl::Status Failure(laszip_POINTER reader) {
  laszip_CHAR* message = nullptr;
  laszip_get_error(reader, &message);
  return absl::InvalidArgumentError(
      absl::StrFormat("LASzip cannot read it, as happens if it is damaged or cut short: %s",
                      message ? message : ""));
}

void Destroy(laszip_POINTER reader) {
  laszip_close_reader(reader);
  laszip_destroy(reader);
}

void Pack(const laszip_point& point, char* record) {
  const std::array coordinates = {point.X, point.Y, point.Z};
  std::memcpy(record, coordinates.data(), sizeof(coordinates));
  std::memcpy(record + kLasIntensityAt, &point.intensity, sizeof(point.intensity));
  record[kLasLegacyClassAt] = static_cast<char>(point.classification);
  record[kLasClassAt] = static_cast<char>(point.extended_classification);
}

}  // namespace

absl::StatusOr<Blocks> Decompress(Source& source, int64_t count) {
  VERNIER_RETURN_IF_ERROR(source.AllowSeeking());
  laszip_POINTER handle = nullptr;
  if (laszip_create(&handle) != 0) return absl::ResourceExhaustedError("cannot start LASzip");
  const std::shared_ptr<void> reader(handle, Destroy);

  constexpr laszip_U32 kLayers = laszip_DECOMPRESS_SELECTIVE_Z |
                                 laszip_DECOMPRESS_SELECTIVE_INTENSITY |
                                 laszip_DECOMPRESS_SELECTIVE_CLASSIFICATION;
  const std::string path = absl::StrFormat("/dev/fd/%d", source.descriptor());
  laszip_BOOL compressed = 0;
  laszip_point* point = nullptr;
  if (laszip_decompress_selective(handle, kLayers) != 0 ||
      laszip_open_reader(handle, path.c_str(), &compressed) != 0 ||
      laszip_get_point_pointer(handle, &point) != 0) {
    return Failure(handle);
  }
  if (compressed == 0) {
    return absl::InvalidArgumentError("the LAZ header is damaged: it has no LASzip record");
  }

  auto next = [reader, point, left = count,
               block = std::string()]() mutable -> absl::StatusOr<std::string_view> {
    block.resize(std::min(left, RecordsPerBlock(kLazRecordSize)) * kLazRecordSize);
    for (size_t at = 0; at < block.size(); at += kLazRecordSize, --left) {
      if (laszip_read_point(reader.get()) != 0) return Failure(reader.get());
      Pack(*point, &block[at]);
    }
    return block;
  };
  return Blocks{.next = next, .count = count};
}

}  // namespace vernier::io
