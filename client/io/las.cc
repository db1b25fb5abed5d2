#include "client/io/las.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"
#include "client/io/laz.h"
#include "client/io/packed.h"

namespace vernier::io {
namespace {

// Places in the public header block.
constexpr int64_t kEncodingAt = 6;
constexpr int64_t kVersionAt = 24;
constexpr int64_t kHeaderSizeAt = 94;
constexpr int64_t kPointsOffsetAt = 96;
constexpr int64_t kExtraCountAt = 100;  // Of the variable-length records, which follow the header.
constexpr int64_t kFormatAt = 104;
constexpr int64_t kRecordSizeAt = 105;
constexpr int64_t kLegacyCountAt = 107;
constexpr int64_t kScalesAt = 131;
constexpr int64_t kShiftsAt = 155;
constexpr int64_t kLegacyHeaderSize = 227;
constexpr int64_t kWaveformsOffsetAt = 227;  // From version 1.3.
constexpr int64_t kTrailerOffsetAt = 235;    // From 1.4: of the extended variable-length records.
constexpr int64_t kTrailerCountAt = 243;
constexpr int64_t kCountAt = 247;
constexpr int64_t kHeaderSize = 375;

// The least size of a record in each point format. Extra bytes may follow.
constexpr std::array kRecordSizes = {20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67};
constexpr int kFirstExtendedFormat = 6;
constexpr int kInternalWaveformsBit = 2;
constexpr int kCompressedBits = 0xc0;
constexpr int64_t kLeastExtraSize = 54;

struct Header {
  int minor_version = 0;
  int format = 0;
  bool compressed = false;
  int64_t points_offset = 0;
  std::optional<uint64_t> points_end;  // Where something else starts, if anything follows them.
  Extent extent;
  std::array<double, 3> scales = {};
  std::array<double, 3> shifts = {};
};

template <typename T>
T Load(std::string_view bytes, int64_t offset) {
  T value;
  std::memcpy(&value, &bytes[offset], sizeof(T));
  return value;
}

absl::Status Damaged(std::string_view why) {
  return absl::InvalidArgumentError(absl::StrFormat("the LAS header is damaged: %s", why));
}

std::optional<uint64_t> EndOfPoints(std::string_view bytes, int minor_version) {
  std::optional<uint64_t> end;
  if ((Load<uint16_t>(bytes, kEncodingAt) & kInternalWaveformsBit) != 0) {
    end = Load<uint64_t>(bytes, kWaveformsOffsetAt);
  }
  if (minor_version == 4 && Load<uint32_t>(bytes, kTrailerCountAt) > 0) {
    end = Load<uint64_t>(bytes, kTrailerOffsetAt);  // Any waveforms are among those records.
  }
  return end;
}

// A writer that dies leaves more points than its header counts, and those must not go unnoticed.
absl::Status LimitSlack(Header& header) {
  Extent& extent = header.extent;
  if (!header.points_end) {
    extent.slack = extent.size - 1;
  } else if (const auto start = static_cast<uint64_t>(header.points_offset);
             *header.points_end >= start &&
             std::cmp_not_equal((*header.points_end - start) / extent.size, extent.count)) {
    return Damaged("the count of points does not fit the room before the records that follow");
  }
  return absl::OkStatus();
}

absl::StatusOr<Header> ParseHeader(std::string_view bytes) {
  if (!bytes.starts_with(kLasMagic)) {
    return absl::InvalidArgumentError("this is not a LAS file: it does not start with \"LASF\"");
  }
  if (std::ssize(bytes) < kLegacyHeaderSize) return Damaged("it is cut short");
  const auto [major, minor] = Load<std::array<uint8_t, 2>>(bytes, kVersionAt);
  if (major != 1 || minor > 4) {
    return absl::InvalidArgumentError(
        absl::StrFormat("this is LAS %d.%d: save it as 1.4 or earlier", major, minor));
  }
  const int64_t size = minor == 4 ? kHeaderSize : minor == 3 ? kTrailerOffsetAt : kLegacyHeaderSize;
  if (std::ssize(bytes) < size) return Damaged("it is cut short");

  const int format = Load<uint8_t>(bytes, kFormatAt);
  Header header = {.minor_version = minor,
                   .format = format & ~kCompressedBits,
                   .compressed = (format & kCompressedBits) != 0,
                   .points_offset = Load<uint32_t>(bytes, kPointsOffsetAt),
                   .extent = {.count = Load<uint32_t>(bytes, kLegacyCountAt),
                              .size = Load<uint16_t>(bytes, kRecordSizeAt)},
                   .scales = Load<std::array<double, 3>>(bytes, kScalesAt),
                   .shifts = Load<std::array<double, 3>>(bytes, kShiftsAt)};
  // The specification has the legacy count prevail unless it is 0.
  if (minor == 4 && header.extent.count == 0) header.extent.count = Load<int64_t>(bytes, kCountAt);

  if (header.extent.count < 0) return Damaged("the count of points is too large");
  const int64_t stated_size = std::max<int64_t>(Load<uint16_t>(bytes, kHeaderSizeAt), size);
  if (minor >= 3) header.points_end = EndOfPoints(bytes, minor);
  if (header.points_offset < stated_size + Load<uint32_t>(bytes, kExtraCountAt) * kLeastExtraSize) {
    return Damaged("the points start inside it or its records");
  }
  if (header.format >= std::ssize(kRecordSizes)) return Damaged("the point format is unknown");
  if (header.extent.size < kRecordSizes[header.format]) {
    return Damaged("the records are too short for the point format");
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (!std::isnormal(header.scales[axis]) || !std::isfinite(header.shifts[axis])) {
      return Damaged("a scale is 0, or a scale or an offset is not finite");
    }
  }
  return header;
}

// Every point format starts alike, but for the place and the width of the class.
std::vector<Field> FieldsOf(const Header& header) {
  const bool extended = header.format >= kFirstExtendedFormat;
  std::vector<Field> fields;
  for (int axis = 0; const char* name : {"x", "y", "z"}) {
    fields.push_back({.name = name,
                      .offset = 4 * axis,
                      .element = ElementOf(DataType::kInt32),
                      .scale = header.scales[axis],
                      .shift = header.shifts[axis]});
    ++axis;
  }
  fields.push_back(
      {.name = "intensity", .offset = kLasIntensityAt, .element = ElementOf(DataType::kUint16)});
  fields.push_back({.name = "classification",
                    .offset = extended ? kLasClassAt : kLasLegacyClassAt,
                    .element = ElementOf(DataType::kUint8),
                    .bits = extended || header.minor_version == 0 ? 0 : 5});
  return fields;
}

}  // namespace

RowReaderOr OpenLas(Source& source, const ReadOptions& options) {
  VERNIER_ASSIGN_OR_RETURN(const std::string_view bytes, source.Peek(kHeaderSize));
  VERNIER_ASSIGN_OR_RETURN(Header header, ParseHeader(bytes));
  Packed packed = {.record_size = header.compressed ? kLazRecordSize : header.extent.size,
                   .fields = FieldsOf(header)};
  if (header.compressed) VERNIER_RETURN_IF_ERROR(source.AllowSeeking());
  VERNIER_ASSIGN_OR_RETURN(const bool whole, source.Skip(header.points_offset));
  if (!whole) return absl::InvalidArgumentError("the file is cut short before its points");
  if (!header.compressed) VERNIER_RETURN_IF_ERROR(LimitSlack(header));
  VERNIER_ASSIGN_OR_RETURN(packed.blocks, header.compressed
                                              ? Decompress(source, header.extent.count)
                                              : RowMajor(source, header.extent));
  return OpenPacked(std::move(packed), options);
}

}  // namespace vernier::io
