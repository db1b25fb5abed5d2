#include "client/io/table.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"
#include "client/io/cells.h"
#include "client/io/columns.h"
#include "client/io/layout.h"
#include "client/io/numbers.h"
#include "client/io/records.h"

namespace vernier::io {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// Near the top of a table with no header, the likeliest fault is a preamble that holds a number.
std::string SkipHint(const Layout& layout, const Record& row) {
  constexpr int64_t kNearTop = 20;
  return row.line - layout.model().line < kNearTop
             ? " (if the table starts further down, add --skip LINES)"
             : "";
}

absl::Status CheckRow(const Layout& layout, int64_t width, const Record& row) {
  if (row.unclosed) {
    return absl::InvalidArgumentError(absl::StrFormat("line %d: a quote is not closed", row.line));
  }
  if (std::ssize(row.cells) < width || row.width() > width) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "line %d has %d column%s, but line %d has %d%s", row.line, row.width(),
        row.width() == 1 ? "" : "s", layout.model().line, width, SkipHint(layout, row)));
  }
  return absl::OkStatus();
}

// A spreadsheet's totals are numbers like any others, and only their label gives them away.
absl::Status CheckNotTotals(const Record& last_row) {
  for (const std::string_view cell : last_row.cells) {
    std::string label = PlainName(cell);
    if (label.ends_with(':')) label.pop_back();
    if (label == "total" || label == "totals" || label == "grand total" || label == "sum") {
      return absl::InvalidArgumentError(
          absl::StrFormat("line %d is labelled %s, so it is not a point: remove it", last_row.line,
                          internal::Quote(cell)));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Points> ReadRows(std::string_view text, const Layout& layout,
                                std::span<const int64_t> columns, std::optional<char> decimal,
                                std::vector<std::string>& notes) {
  RecordReader reader(text, layout.separator);
  reader.SkipLines(layout.sample.front().line - 1);
  NumberReader numbers(layout.separator == ',' ? decimal.value_or('.') : decimal);
  const int64_t width = layout.model().width();
  std::vector<double> values;
  Record row;
  for (Record next; reader.Next(next);) {
    if (next.comment) continue;
    std::swap(row, next);
    VERNIER_RETURN_IF_ERROR(CheckRow(layout, width, row));
    for (const int64_t& column : columns) {
      const std::optional<double> value = numbers.Read(row.cells[column], row.line);
      if (!value) {
        return absl::InvalidArgumentError(absl::StrFormat(
            "line %d, column %s: %s%s", row.line, ListColumns(layout, {&column, 1}),
            numbers.Complain(row.cells[column]),
            values.size() < columns.size() ? " (--columns picks columns; --skip drops lines)"
                                           : ""));
      }
      values.push_back(*value);
    }
  }
  VERNIER_RETURN_IF_ERROR(numbers.Finish());
  VERNIER_RETURN_IF_ERROR(CheckNotTotals(row));
  // This is how pandas writes a row of NaN, and the caller may be counting on its place.
  if (const int64_t empty = reader.first_empty_row(); empty > 0 && empty < row.line) {
    notes.push_back(absl::StrFormat(
        "skipped the rows with no values, the first on line %d; ids do not count them", empty));
  }
  return Points(std::move(values), std::ssize(columns));
}

std::vector<std::string> Notes(const Layout& layout, std::span<const int64_t> columns,
                               const ReadOptions& options) {
  std::vector<std::string> notes;
  if (!layout.titles.empty()) {
    notes.push_back(absl::StrFormat("skipped the text on line%s %s",
                                    layout.titles.size() > 1 ? "s" : "",
                                    absl::StrJoin(layout.titles, ", ")));
  }
  if (layout.header && !options.geographic &&
      RoleOf(layout.header->cells[columns.front()]) == Role::kLatitude) {
    notes.emplace_back("degrees are measured as a flat plane; --metric haversine gives metres");
  }
  if (!options.columns.empty()) return notes;

  std::vector<bool> taken(layout.model().width());
  for (const int64_t column : columns) taken[column] = true;
  std::vector<int64_t> left;
  for (int64_t column = 0; column < std::ssize(taken); ++column) {
    if (!taken[column]) left.push_back(column);
  }
  if (layout.header || !left.empty() || options.geographic) {
    notes.push_back(absl::StrFormat("took the columns %s%s%s", ListColumns(layout, columns),
                                    options.geographic ? " as latitude and longitude" : "",
                                    left.empty() ? "" : "; left out " + ListColumns(layout, left)));
  }
  return notes;
}

}  // namespace

absl::StatusOr<PointFile> ParseTable(std::string_view text, const ReadOptions& options, bool xyz) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  VERNIER_ASSIGN_OR_RETURN(const Layout layout, FindLayout(text, options));
  // A table that is not square to begin with has no columns to choose from.
  const int64_t width = layout.model().width();
  VERNIER_RETURN_IF_ERROR(CheckRow(layout, width, layout.model()));
  for (const Record& row : layout.sample) VERNIER_RETURN_IF_ERROR(CheckRow(layout, width, row));
  VERNIER_ASSIGN_OR_RETURN(const std::vector<int64_t> columns, ChooseColumns(layout, options, xyz));
  std::vector<std::string> notes = Notes(layout, columns, options);
  VERNIER_ASSIGN_OR_RETURN(Points points, ReadRows(text, layout, columns, options.decimal, notes));
  return PointFile{.points = std::move(points), .notes = std::move(notes)};
}

}  // namespace vernier::io
