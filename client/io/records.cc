#include "client/io/records.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "absl/strings/str_replace.h"
#include "client/io/cells.h"

namespace vernier::io {
namespace {

constexpr uint64_t Repeat(uint8_t byte) { return uint64_t{0x0101010101010101} * byte; }

// The top bit of each byte that is less than `limit`, which is at most 128.
constexpr uint64_t BytesBelow(uint64_t bytes, uint8_t limit) {
  return ~(((bytes & Repeat(127)) + Repeat(128 - limit)) | bytes) & Repeat(128);
}

}  // namespace

bool Record::IsRemark(int64_t columns) const {
  if (comment) return true;
  if (unclosed || Fits(columns)) return false;
  const std::string_view first = cells.front();
  const size_t text = std::min(first.find_first_not_of("#%/`"), first.size());
  const bool marked = text > (first.starts_with('/') ? 1 : 0);
  return marked && !IsMeantAsNumber(first);
}

std::string Record::Text(int64_t column) const {
  std::string text(cells[column]);
  if (std::ranges::binary_search(escaped, column)) absl::StrReplaceAll({{"\"\"", "\""}}, &text);
  return text;
}

RecordReader::RecordReader(Stretch stretch, char separator, int64_t line)
    : separator_(separator),
      other_separator_(separator == kBlanks ? '\t' : separator),
      line_(line) {
  Continue(stretch);
}

void RecordReader::Continue(Stretch stretch) {
  next_ = stretch.text.data();
  end_ = next_ + stretch.text.size();
  last_ = stretch.last;
}

void RecordReader::SkipTo(int64_t line) {
  while (line_ < line && next_ != end_) {
    while (!AtLineEnd()) ++next_;
    SkipLineEnd();
  }
}

bool RecordReader::Next(Record& record) {
  while (next_ != end_) {
    const char* start = next_;
    ReadLine(record);
    if (record.unclosed && next_ == end_ && !last_) {
      next_ = start;
      line_ = record.line;
      return false;
    }
    if (record.width() > 0 || record.unclosed) return true;
    if (first_empty_row_ == 0 && record.cells.size() > 1) first_empty_row_ = record.line;
  }
  return false;
}

void RecordReader::SkipPadding() {
  while (next_ != end_ && IsPadding(*next_)) ++next_;
}

void RecordReader::SkipLineEnd() {
  if (At('\r')) ++next_;
  if (At('\n')) ++next_;
  ++line_;
}

void RecordReader::ReadLine(Record& record) {
  record.line = line_;
  record.cells.clear();
  record.escaped.clear();
  record.unclosed = false;
  // "#N/A" is a spreadsheet's error and "#12" may be a name, so neither may vanish as a comment.
  const char* start = next_;
  while (At('#') || At('%') || At('/')) ++next_;
  record.comment =
      next_ != start && next_ - start > (*start == '/' ? 1 : 0) && (At(' ') || AtLineEnd());
  if (!record.comment) next_ = start;

  SkipPadding();
  while (separator_ == kColons || !ReadBareCells(record.cells)) {
    SkipPadding();
    if (separator_ == kBlanks && AtLineEnd() && !record.cells.empty()) break;
    record.cells.push_back(At('"') && !record.comment ? ReadQuoted(record) : ReadPlain());
    if (AtLineEnd()) break;
    if (separator_ != kBlanks) next_ += separator_ == kColons ? 2 : 1;
    SkipPadding();
  }
  SkipLineEnd();
}

// Most cells have no quote, blank or control character. This takes as many of those as come next,
// eight bytes at a time, and says whether they finish the line.
bool RecordReader::ReadBareCells(std::vector<std::string_view>& cells) {
  const char separator = separator_;
  const char* start = next_;
  for (const char* chunk = start; end_ - chunk >= 8; chunk += 8) {
    uint64_t bytes = 0;
    std::memcpy(&bytes, chunk, sizeof(bytes));
    uint64_t stops = BytesBelow(bytes, '"' + 1) | BytesBelow(bytes ^ Repeat(separator), 1);
    for (; stops != 0; stops &= stops - 1) {
      const char* stop = chunk + std::countr_zero(stops) / 8;
      const bool ends_line = *stop == '\n' || *stop == '\r';
      if (*stop != separator && !ends_line) {
        next_ = start;
        return false;
      }
      if (stop != start || separator != kBlanks) cells.emplace_back(start, stop);
      if (ends_line) {
        next_ = stop;
        return true;
      }
      start = stop + 1;
    }
  }
  next_ = start;
  return false;
}

std::string_view RecordReader::ReadPlain() {
  const char* start = next_;
  const char* stop = start;
  const auto separates = [this](const char* at) {
    if (*at != separator_ && *at != other_separator_) return false;
    return separator_ != kColons || (at + 1 != end_ && at[1] == kColons);
  };
  while (stop != end_ && !separates(stop) && *stop != '\n' && *stop != '\r') ++stop;
  next_ = stop;
  while (stop != start && IsPadding(stop[-1])) --stop;
  return {start, stop};
}

std::string_view RecordReader::ReadQuoted(Record& record) {
  const char* quote = next_++;
  const int64_t first_line = line_;
  bool escaped = false;
  for (;;) {
    if (next_ == end_) {
      record.unclosed = true;
      return {quote, next_};
    }
    if (AtLineEnd()) {
      SkipLineEnd();
    } else if (*next_++ == '"') {
      if (!At('"')) break;
      escaped = true;
      ++next_;
    }
  }

  const char* start = quote + 1;
  const char* stop = next_ - 1;
  if (!ReadPlain().empty()) {
    // Text that only begins with a quotation; or a stray quote, which has swallowed rows.
    record.unclosed |= line_ != first_line;
    return {quote, next_};
  }
  if (escaped) record.escaped.push_back(std::ssize(record.cells));
  while (start != stop && IsPadding(*start)) ++start;
  while (stop != start && IsPadding(stop[-1])) --stop;
  return {start, stop};
}

}  // namespace vernier::io
