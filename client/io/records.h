// Cuts text into rows of cells.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace vernier::io {

// As a separator: any run of spaces and tabs.
inline constexpr char kBlanks = ' ';

struct Record {
  // The cells up to the last that is not empty.
  int64_t width() const;

  int64_t line = 0;                     // Where it starts, from 1.
  std::vector<std::string_view> cells;  // Without the quotes and spaces around them.
  bool comment = false;                 // It starts with "# ", which is in no cell.
  bool unclosed = false;                // It has a quote that does not end with its cell.
};

// Follows RFC 4180, with any line ends. CSV libraries would do that too, but they copy each cell,
// count no lines and cannot split on runs of blanks.
class RecordReader {
 public:
  RecordReader(std::string_view text, char separator);

  void SkipLines(int64_t count);

  // Reads the next record that has something in it. False at the end of the text.
  bool Next(Record& record);

  // The first line passed over that had separators but no values, or 0.
  int64_t first_empty_row() const { return first_empty_row_; }

 private:
  bool At(char c) const { return next_ != end_ && *next_ == c; }
  bool AtLineEnd() const { return next_ == end_ || *next_ == '\n' || *next_ == '\r'; }
  bool IsPadding(char c) const { return c == ' ' || (c == '\t' && separator_ != '\t'); }
  void SkipPadding();
  void SkipLineEnd();

  void ReadLine(Record& record);
  std::string_view ReadPlain();
  std::string_view ReadQuoted(Record& record);

  const char* next_;
  const char* end_;
  char separator_;
  char other_separator_;  // The same, but for the tab of kBlanks.
  int64_t line_ = 1;
  int64_t first_empty_row_ = 0;
};

}  // namespace vernier::io
