// Cuts text into rows of cells.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace vernier::io {

// As a separator: any run of spaces and tabs.
inline constexpr char kBlanks = ' ';
// As a separator: "::", which lists of ratings have.
inline constexpr char kColons = ':';

struct Record {
  // The cells up to the last that is not empty.
  int64_t width() const {
    int64_t width = std::ssize(cells);
    while (width > 0 && cells[width - 1].empty()) --width;
    return width;
  }

  // Whether it can be a row of a table with so many columns.
  bool Fits(int64_t columns) const {
    return !unclosed && std::ssize(cells) >= columns && width() <= columns;
  }

  // Whether it is a comment, in a table with so many columns. A bare marker, as in "#made by me",
  // counts only on a line that cannot be a row.
  bool IsRemark(int64_t columns) const;

  // A cell with each doubled quote made single.
  std::string Text(int64_t column) const;

  int64_t line = 0;                     // Where it starts, from 1.
  std::vector<std::string_view> cells;  // Without the quotes and spaces around them.
  std::vector<int64_t> escaped;         // The cells that have doubled quotes.
  bool comment = false;                 // It starts with "# ", "% " or "// ", which is in no cell.
  bool unclosed = false;                // It has a quote that does not end with its cell.
};

// Whole lines of a text.
struct Stretch {
  std::string_view text;
  bool last = true;  // If not, a quote that is open at its end may yet be closed.
};

// Follows RFC 4180, with any line ends. CSV libraries would do that too, but they copy each cell,
// count no lines and cannot split on runs of blanks.
class RecordReader {
 public:
  RecordReader(Stretch stretch, char separator, int64_t line = 1);

  // Goes on in another stretch, which starts with rest().
  void Continue(Stretch stretch);

  // Passes over the lines before `line`, as far as the text goes.
  void SkipTo(int64_t line);

  // Reads the next record that has something in it. False at the end of the text.
  bool Next(Record& record);

  std::string_view rest() const { return {next_, end_}; }
  int64_t line() const { return line_; }  // That of rest().

  // The first line passed over that had separators but no values, or 0.
  int64_t first_empty_row() const { return first_empty_row_; }

 private:
  bool At(char c) const { return next_ != end_ && *next_ == c; }
  bool AtLineEnd() const { return next_ == end_ || *next_ == '\n' || *next_ == '\r'; }
  bool IsPadding(char c) const { return c == ' ' || (c == '\t' && separator_ != '\t'); }
  void SkipPadding();
  void SkipLineEnd();

  void ReadLine(Record& record);
  bool ReadBareCells(std::vector<std::string_view>& cells);
  std::string_view ReadPlain();
  std::string_view ReadQuoted(Record& record);

  const char* next_ = nullptr;
  const char* end_ = nullptr;
  bool last_ = true;
  char separator_;
  char other_separator_;  // The same, but for the tab of kBlanks.
  int64_t line_;
  int64_t first_empty_row_ = 0;
};

}  // namespace vernier::io
