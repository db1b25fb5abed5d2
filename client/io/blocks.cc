#include "client/io/blocks.h"

#include <algorithm>
#include <cstring>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"
#include "client/io/row_reader.h"

namespace vernier::io {
namespace {

// Large enough that the piece of each column is worth a read of its own.
constexpr int64_t kPanelBytes = 32 << 20;

absl::Status Mismatch(const Extent& extent, int64_t bytes) {
  const bool short_of = bytes / extent.size < extent.count;
  return absl::InvalidArgumentError(absl::StrFormat(
      "the header promises %d points of %d bytes, but %d bytes follow it: %s", extent.count,
      extent.size, bytes, short_of ? "the file is cut short" : "the file holds something more"));
}

absl::Status CheckSize(const Extent& extent, int64_t bytes) {
  const bool fits =
      bytes / extent.size >= extent.count && bytes - extent.count * extent.size <= extent.slack;
  return fits ? absl::OkStatus() : Mismatch(extent, bytes);
}

// Copies values that lie side by side to places `stride` bytes apart.
template <int64_t kSize>
void Spread(std::string_view values, char* out, int64_t stride) {
  for (size_t i = 0; i < values.size(); i += kSize, out += stride) {
    std::memcpy(out, &values[i], kSize);
  }
}

void Spread(std::string_view values, int64_t size, char* out, int64_t stride) {
  switch (size) {  // clang-format off
    case 1: Spread<1>(values, out, stride); break;
    case 2: Spread<2>(values, out, stride); break;
    case 4: Spread<4>(values, out, stride); break;
    case 8: Spread<8>(values, out, stride); break;
    default: Spread<16>(values, out, stride);
  }  // clang-format on
}

// Holds a panel of rows as the file does, by column, and turns a block of it at a time.
class ColumnReader {
 public:
  ColumnReader(Source& source, Extent extent, int64_t value_size)
      : source_(source), start_(source.position()), extent_(extent), value_size_(value_size) {}

  absl::StatusOr<std::string_view> operator()() {
    if (row_ == panel_end_) VERNIER_RETURN_IF_ERROR(ReadPanel());
    const int64_t rows = std::min(RecordsPerBlock(extent_.size), panel_end_ - row_);
    const int64_t piece = (panel_end_ - panel_start_) * value_size_;
    block_.resize(rows * extent_.size);
    for (int64_t column = 0; rows > 0 && column < extent_.size / value_size_; ++column) {
      const int64_t first = column * piece + (row_ - panel_start_) * value_size_;
      Spread(std::string_view(panel_).substr(first, rows * value_size_), value_size_,
             &block_[column * value_size_], extent_.size);
    }
    row_ += rows;
    return block_;
  }

 private:
  absl::Status ReadPanel() {
    const int64_t rows =
        std::min(std::max<int64_t>(kPanelBytes / extent_.size, 1), extent_.count - row_);
    panel_start_ = row_;
    panel_end_ = row_ + rows;
    panel_.clear();
    panel_.reserve(rows * extent_.size);
    for (int64_t column = 0; rows > 0 && column < extent_.size / value_size_; ++column) {
      source_.Seek(start_ + (column * extent_.count + row_) * value_size_);
      VERNIER_ASSIGN_OR_RETURN(const std::string_view piece, source_.Take(rows * value_size_));
      panel_ += piece;
    }
    return absl::OkStatus();
  }

  Source& source_;
  int64_t start_;
  Extent extent_;
  int64_t value_size_;
  int64_t row_ = 0;
  int64_t panel_start_ = 0;
  int64_t panel_end_ = 0;
  std::string panel_;
  std::string block_;
};

}  // namespace

int64_t RecordsPerBlock(int64_t size) { return std::max<int64_t>(kBatchBytes / size, 1); }

absl::StatusOr<Blocks> RowMajor(Source& source, Extent extent) {
  if (source.size()) {
    VERNIER_RETURN_IF_ERROR(CheckSize(extent, *source.size() - source.position()));
  } else if (extent.count > 0) {  // Callers may trust the size of a record.
    VERNIER_ASSIGN_OR_RETURN(const std::string_view first, source.Peek(extent.size));
    if (std::ssize(first) < extent.size) return Mismatch(extent, std::ssize(first));
  }
  auto next = [&source, extent, start = source.position(),
               left = extent.count]() mutable -> absl::StatusOr<std::string_view> {
    if (left == 0 && !source.size()) {
      VERNIER_RETURN_IF_ERROR(source.Skip(INT64_MAX).status());
      VERNIER_RETURN_IF_ERROR(CheckSize(extent, source.position() - start));
    }
    const int64_t count = std::min(left, RecordsPerBlock(extent.size));
    VERNIER_ASSIGN_OR_RETURN(const std::string_view block, source.Take(count * extent.size));
    if (std::ssize(block) < count * extent.size) return Mismatch(extent, source.position() - start);
    left -= count;
    return block;
  };
  return Blocks{.next = next, .count = extent.count};
}

absl::StatusOr<Blocks> ColumnMajor(Source& source, Extent extent, int64_t value_size) {
  VERNIER_RETURN_IF_ERROR(source.AllowSeeking());
  VERNIER_RETURN_IF_ERROR(CheckSize(extent, *source.size() - source.position()));
  return Blocks{.next = ColumnReader(source, extent, value_size), .count = extent.count};
}

}  // namespace vernier::io
