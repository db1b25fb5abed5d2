// LASzip trusts its input: a damaged file can crash it, and a sound one can make it leak. So it
// runs in a child process, which also lets it work while the caller sends.
#include "client/io/laz.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "client/internal/status_macros.h"
#include "client/io/child.h"
#include "laszip/laszip_api.h"

namespace vernier::io {
namespace {

std::array<char, kLazRecordSize> Pack(const laszip_point& point) {
  std::array<char, kLazRecordSize> record = {};
  const std::array coordinates = {point.X, point.Y, point.Z};
  std::memcpy(record.data(), coordinates.data(), sizeof(coordinates));
  std::memcpy(&record[kLasIntensityAt], &point.intensity, sizeof(point.intensity));
  record[kLasLegacyClassAt] = static_cast<char>(point.classification);
  record[kLasClassAt] = static_cast<char>(point.extended_classification);
  return record;
}

// From standard input to standard output. Returns why it stopped early, or null.
const char* Decode(int64_t count) {
  constexpr laszip_U32 kLayers = laszip_DECOMPRESS_SELECTIVE_Z |
                                 laszip_DECOMPRESS_SELECTIVE_INTENSITY |
                                 laszip_DECOMPRESS_SELECTIVE_CLASSIFICATION;
  std::FILE* out = fdopen(STDOUT_FILENO, "w");  // `stdout` may hold the parent's text.
  laszip_POINTER reader = nullptr;
  if (out == nullptr || laszip_create(&reader) != 0) return "out of memory";
  const auto error = [reader] {
    laszip_CHAR* message = nullptr;
    laszip_get_error(reader, &message);
    return message;
  };

  laszip_BOOL compressed = 0;
  laszip_point* point = nullptr;
  if (laszip_decompress_selective(reader, kLayers) != 0 ||
      laszip_open_reader(reader, "/dev/stdin", &compressed) != 0 ||
      laszip_get_point_pointer(reader, &point) != 0) {
    return error();
  }
  if (compressed == 0) return "the header has no LASzip record";
  for (; count > 0; --count) {
    if (laszip_read_point(reader) != 0) return error();
    if (std::fwrite(Pack(*point).data(), kLazRecordSize, 1, out) != 1) break;
  }
  std::fflush(out);
  return nullptr;
}

absl::Status Failure(Child& child) {
  const std::string complaint = child.Complaint();
  return absl::InvalidArgumentError(
      "LASzip cannot read it, as happens if it is damaged or cut short" +
      (complaint.empty() ? "" : ": " + complaint));
}

}  // namespace

absl::StatusOr<Blocks> Decompress(Source& source, int64_t count) {
  const auto decode = [count] {
    if (const char* error = Decode(count)) dprintf(STDERR_FILENO, "%s\n", error);
  };
  VERNIER_ASSIGN_OR_RETURN(const std::shared_ptr<Child> child,
                           Child::Start(source.descriptor(), decode));
  VERNIER_ASSIGN_OR_RETURN(const std::string_view first, child->output().Peek(1));
  if (first.empty() && count > 0) return Failure(*child);

  auto next = [child, left = count]() mutable -> absl::StatusOr<std::string_view> {
    const int64_t records = std::min(left, RecordsPerBlock(kLazRecordSize));
    VERNIER_ASSIGN_OR_RETURN(const std::string_view block,
                             child->output().Take(records * kLazRecordSize));
    if (std::ssize(block) < records * kLazRecordSize) return Failure(*child);
    left -= records;
    return block;
  };
  return Blocks{.next = next, .count = count};
}

}  // namespace vernier::io
