#include "client/io/records.h"

namespace vernier::io {

int64_t Record::width() const {
  int64_t width = std::ssize(cells);
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

RecordReader::RecordReader(std::string_view text, char separator)
    : next_(text.data()),
      end_(text.data() + text.size()),
      separator_(separator),
      other_separator_(separator == kBlanks ? '\t' : separator) {}

void RecordReader::SkipLines(int64_t count) {
  for (; count > 0 && next_ != end_; --count) {
    while (!AtLineEnd()) ++next_;
    SkipLineEnd();
  }
}

bool RecordReader::Next(Record& record) {
  while (next_ != end_) {
    ReadLine(record);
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
  record.unclosed = false;
  // "#N/A" is a spreadsheet's error and "#12" may be a name, so neither may vanish as a comment.
  const char* start = next_;
  while (At('#')) ++next_;
  record.comment = next_ != start && (At(' ') || AtLineEnd());
  if (!record.comment) next_ = start;

  SkipPadding();
  for (;;) {
    record.cells.push_back(At('"') && !record.comment ? ReadQuoted(record) : ReadPlain());
    if (separator_ == kBlanks) SkipPadding();
    if (AtLineEnd()) break;
    if (separator_ != kBlanks) ++next_;
    SkipPadding();
  }
  SkipLineEnd();
}

std::string_view RecordReader::ReadPlain() {
  const char* start = next_;
  const char* stop = start;
  while (stop != end_ && *stop != separator_ && *stop != other_separator_ && *stop != '\n' &&
         *stop != '\r') {
    ++stop;
  }
  next_ = stop;
  while (stop != start && IsPadding(stop[-1])) --stop;
  return {start, stop};
}

std::string_view RecordReader::ReadQuoted(Record& record) {
  const char* quote = next_++;
  const int64_t first_line = line_;
  for (;;) {
    if (next_ == end_) {
      record.unclosed = true;
      return {quote, next_};
    }
    if (AtLineEnd()) {
      SkipLineEnd();
    } else if (*next_++ == '"') {
      if (!At('"')) break;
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
  while (start != stop && IsPadding(*start)) ++start;
  while (stop != start && IsPadding(stop[-1])) --stop;
  return {start, stop};
}

}  // namespace vernier::io
