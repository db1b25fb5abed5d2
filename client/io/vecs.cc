#include "client/io/vecs.h"

#include <cstdint>
#include <cstring>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"
#include "client/io/packed.h"

namespace vernier::io {
namespace {

constexpr int64_t kLengthSize = sizeof(int32_t);

int32_t LengthOf(std::string_view row) {
  int32_t length = 0;
  std::memcpy(&length, row.data(), kLengthSize);
  return length;
}

// Checks that `bytes`, which start at `row`, are whole rows of `dimension` values.
absl::Status CheckRows(std::string_view bytes, int64_t row, int32_t dimension, DataType type) {
  const int64_t size = kLengthSize + dimension * SizeOf(type);
  for (; !bytes.empty(); ++row, bytes.remove_prefix(size)) {
    if (std::ssize(bytes) < kLengthSize) {
      return absl::InvalidArgumentError(absl::StrFormat("the file ends inside row %d", row));
    }
    const int32_t length = LengthOf(bytes);
    if (length < 1 || length != dimension) {
      return absl::InvalidArgumentError(
          absl::StrFormat("row %d claims %d values: the file is damaged, or its rows are not %s",
                          row, length, NameOf(type)));
    }
    if (std::ssize(bytes) < size) {
      return absl::InvalidArgumentError(
          absl::StrFormat("the file ends inside row %d, which claims %d values", row, length));
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::optional<DataType> VecsType(std::string_view extension) {
  if (extension == ".fvecs") return DataType::kFloat32;
  if (extension == ".bvecs") return DataType::kUint8;
  if (extension == ".ivecs") return DataType::kInt32;
  return std::nullopt;
}

RowReaderOr OpenVecs(Source& source, DataType type, const ReadOptions& options) {
  VERNIER_ASSIGN_OR_RETURN(std::string_view first, source.Peek(kLengthSize));
  const int32_t dimension = std::ssize(first) == kLengthSize ? LengthOf(first) : 0;
  const int64_t size = kLengthSize + dimension * SizeOf(type);
  if (dimension > 0 && size <= source.size().value_or(size)) {
    VERNIER_ASSIGN_OR_RETURN(first, source.Peek(size));
  }
  VERNIER_RETURN_IF_ERROR(CheckRows(first, 0, dimension, type));

  Blocks blocks = {.next = [&source, size, dimension, type]() -> absl::StatusOr<std::string_view> {
    const int64_t row = source.position() / size;
    VERNIER_ASSIGN_OR_RETURN(const std::string_view block,
                             source.Take(RecordsPerBlock(size) * size));
    VERNIER_RETURN_IF_ERROR(CheckRows(block, row, dimension, type));
    return block;
  }};
  if (source.size()) blocks.count = *source.size() / size;
  return OpenPacked(
      {.record_size = size,
       .fields = {{.offset = kLengthSize, .element = ElementOf(type), .count = dimension}},
       .blocks = std::move(blocks)},
      options);
}

}  // namespace vernier::io
