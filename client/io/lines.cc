#include "client/io/lines.h"

#include <algorithm>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"
#include "client/io/row_reader.h"

namespace vernier::io {
namespace {

// Room for a point of the greatest dimension, with every digit.
constexpr int64_t kMaxRecordBytes = 128 << 20;

absl::Status TooLong(int64_t line) {
  return absl::InvalidArgumentError(
      absl::StrFormat("line %d is longer than %d MiB, or has a quote that is not closed", line,
                      kMaxRecordBytes >> 20));
}

// The whole lines in the next `size` bytes, if any.
absl::StatusOr<Stretch> PeekStretch(Source& source, int64_t size) {
  VERNIER_ASSIGN_OR_RETURN(std::string_view text, source.Peek(size));
  if (std::ssize(text) < size) return Stretch{.text = text};
  if (text.ends_with('\r')) text.remove_suffix(1);  // It may be half of a line end.
  return Stretch{.text = text.substr(0, text.find_last_of("\r\n") + 1), .last = false};
}

bool HasEnoughRows(Stretch stretch) {
  constexpr int kEnough = 4;  // A header, and rows that may show an index.
  // The separator is not known yet, and decides where a quote can open.
  return std::ranges::all_of(std::string_view(",;\t"), [&](char separator) {
    RecordReader reader(stretch, separator);
    int rows = 0;
    for (Record record; rows < kEnough && reader.Next(record);) rows += record.comment ? 0 : 1;
    return rows == kEnough;
  });
}

}  // namespace

absl::Status SkipLines(Source& source, int64_t count) {
  RecordReader reader({}, ',', 0);
  for (int64_t size = kBatchBytes; reader.line() < count;) {
    VERNIER_ASSIGN_OR_RETURN(const Stretch stretch, PeekStretch(source, size));
    reader.Continue(stretch);
    reader.SkipTo(count);
    source.Seek(source.position() + std::ssize(stretch.text) - std::ssize(reader.rest()));
    if (stretch.last) break;
    if (stretch.text.empty()) size *= 2;
    if (size > kMaxRecordBytes) return TooLong(reader.line() + 1);
  }
  return absl::OkStatus();
}

absl::StatusOr<Head> PeekHead(Source& source, int64_t skip) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  VERNIER_ASSIGN_OR_RETURN(const std::string_view start, source.Peek(kByteOrderMark.size()));
  if (start == kByteOrderMark) source.Seek(source.position() + std::ssize(start));
  VERNIER_RETURN_IF_ERROR(SkipLines(source, skip));
  for (int64_t size = kBatchBytes;; size *= 2) {
    VERNIER_ASSIGN_OR_RETURN(const Stretch stretch, PeekStretch(source, size));
    if (size == kMaxRecordBytes && stretch.text.empty()) return TooLong(skip + 1);
    if (size == kMaxRecordBytes || stretch.last || HasEnoughRows(stretch)) {
      return Head{.stretch = stretch, .line = stretch.text.empty() ? 1 : skip + 1};
    }
  }
}

absl::StatusOr<bool> RecordStream::Advance() {
  const int64_t used = length_ - std::ssize(reader_.rest());
  source_.Seek(source_.position() + used);
  peeked_ = used == 0 && peeked_ > 0 ? 2 * peeked_ : kBatchBytes;
  if (peeked_ > kMaxRecordBytes) return TooLong(reader_.line());
  VERNIER_ASSIGN_OR_RETURN(const Stretch stretch, PeekStretch(source_, peeked_));
  reader_.Continue(stretch);
  length_ = std::ssize(stretch.text);
  return length_ > 0 || !stretch.last;
}

}  // namespace vernier::io
