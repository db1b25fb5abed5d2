#include "client/io/layout.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"
#include "client/io/cells.h"

namespace vernier::io {
namespace {

// The first records: enough to judge by, and few if they are very wide.
std::vector<Record> Sample(const Head& head, char separator) {
  constexpr int64_t kMaxRows = 200;
  constexpr int64_t kMaxCells = 50'000;
  RecordReader reader(head.stretch, separator, head.line);
  std::vector<Record> records;
  int64_t rows = 0;
  int64_t cells = 0;
  for (Record record; rows < kMaxRows && (cells < kMaxCells || rows < 3) && reader.Next(record);) {
    records.push_back(record);
    if (record.comment) continue;
    ++rows;
    cells += std::ssize(record.cells);
  }
  return records;
}

int64_t CountFilled(const Record& record) {
  return std::ssize(record.cells) - std::ranges::count(record.cells, "");
}

// The mean over lines of 1 if `separator` divides the line, and 1 for each number that it frees.
double Score(const Head& head, char separator) {
  double score = 0;
  double lines = 0;
  for (const Record& record : Sample(head, separator)) {
    if (record.comment) continue;
    ++lines;
    if (CountFilled(record) > 1) score += 1 + std::ranges::count_if(record.cells, IsNumber);
  }
  return score / std::max(lines, 1.0);
}

// Whether most lines are like "1,5 2,25", which commas would divide too.
bool HasBlanksBetweenDecimalCommas(const Head& head) {
  const std::vector<Record> records = Sample(head, kBlanks);
  const auto is_such = [](const Record& record) {
    const auto has_comma = [](std::string_view cell) {
      return ParseDecimalComma(cell).has_value();
    };
    return std::ranges::count_if(record.cells, has_comma) > 1 &&
           std::ranges::all_of(record.cells, IsNumber);
  };
  return 2 * std::ranges::count_if(records, is_such) >= std::ssize(records) && !records.empty();
}

char FindSeparator(const Head& head) {
  // A comma may be a decimal one, so it loses ties. Blanks may be inside any cell, even a number,
  // so they count only if the others divide few lines.
  char best = ',';
  double best_score = 0;
  for (const char separator : {'\t', ';', '|', ',', kColons, kBlanks}) {
    if (separator == kBlanks && best_score > 0.5) break;
    const double score = Score(head, separator);
    if (score > best_score) {
      best = separator;
      best_score = score;
    }
  }
  return best == ',' && HasBlanksBetweenDecimalCommas(head) ? kBlanks : best;
}

// Marks the comments whose marker has no space after it, going by the last line with no marker.
void MarkRemarks(std::span<Record> records) {
  const auto upwards = records | std::views::reverse;
  const auto row =
      std::ranges::find_if(upwards, [](const Record& record) { return !record.IsRemark(0); });
  if (row == upwards.end()) return;
  const int64_t width = row->width();
  for (Record& record : records) {
    // A header is wider than a row whose last cells are empty.
    if (record.cells.size() != row->cells.size()) record.comment = record.IsRemark(width);
  }
}

// Whether `name` says what its column holds, or is one that the options ask for.
bool IsKnown(std::string_view name, const ReadOptions& options) {
  if (name.empty() || IsMeantAsNumber(name)) return false;
  const auto is_named = [plain = PlainName(name)](const std::string& asked) {
    return !asked.empty() && PlainName(asked) == plain;
  };
  return RoleOf(name) != Role::kUnknown || is_named(options.id_column) ||
         is_named(options.label_column) || std::ranges::any_of(options.columns, is_named);
}

bool HasKnownName(const Record& record, const ReadOptions& options) {
  return std::ranges::any_of(record.cells,
                             [&](std::string_view name) { return IsKnown(name, options); });
}

bool IsRow(const Record& record) {
  if (record.unclosed) return true;  // It may have swallowed some.
  return !record.comment && std::ranges::any_of(record.cells, IsMeantAsNumber);
}

// The end of a preamble such as "Exported,2021-07-04": a header under lines that start with words
// and that, for all their numbers, cannot be rows of its table. 0 if there is none.
int64_t FindPreambleEnd(std::span<const Record> records, const ReadOptions& options) {
  const auto count_numbers = [](const Record& record) {
    return std::ranges::count_if(record.cells, IsMeantAsNumber);
  };
  int64_t widest = 0;
  int64_t widest_text = 0;  // Of the lines that could be the header themselves.
  int64_t most_numbers = 0;
  for (auto line = records.begin(); line != records.end(); ++line) {
    if (line->comment) continue;
    const int64_t numbers = count_numbers(*line);
    if (line->unclosed || numbers == CountFilled(*line)) break;
    if (numbers == 0 && most_numbers > 0) {
      const auto row = std::find_if(line, records.end(), IsRow);
      if (row == records.end()) break;
      const bool stands_out = line->width() > (HasKnownName(*line, options) ? widest_text : widest);
      if (stands_out && row->Fits(line->width()) && count_numbers(*row) > most_numbers) {
        return line - records.begin();
      }
    }
    if (numbers == 0 && CountFilled(*line) > 1 && HasKnownName(*line, options)) break;
    widest = std::max(widest, line->width());
    if (numbers == 0) widest_text = std::max(widest_text, line->width());
    most_numbers = std::max(most_numbers, numbers);
  }
  return 0;
}

// Whether `cells` read "0", "1", "2" and so on, as pandas names the columns of a bare array.
bool CountsFromZero(std::span<const std::string_view> cells) {
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i)) return false;
  }
  return !cells.empty();
}

// Whether the first of `rows` only numbers the columns.
absl::StatusOr<bool> StartsWithColumnNumbers(std::span<const Record> rows,
                                             const ReadOptions& options) {
  if (rows.size() < 2) return false;
  auto cells = std::span(rows[0].cells).first(rows[0].width());
  if (cells.size() > 1 && !IsMeantAsNumber(cells.front())) {  // The index column's name, if any.
    const bool named = cells.size() > 2 && IsKnown(cells.front(), options);
    if (named || cells.front().empty()) return CountsFromZero(cells.subspan(1));
    cells = cells.subspan(1);
  }
  const auto has_point = [](std::string_view cell) {
    return cell.find('.') != std::string_view::npos;
  };
  if (cells.size() > 1 && CountsFromZero(cells) &&
      std::ranges::count_if(rows[1].cells, has_point) >= std::ssize(cells)) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "line %d may be a point or may number the columns: add --header or --no-header",
        rows[0].line));
  }
  return false;
}

// Which of the lines `above` the rows names their columns, if any does. The others are titles,
// units and the like.
const Record* FindHeader(std::span<const Record> above, const Record& row, const Layout& layout,
                         const ReadOptions& options) {
  const Record* fallback = nullptr;
  for (const Record& record : above | std::views::reverse) {
    if (CountFilled(record) < std::min<int64_t>(2, row.width())) continue;
    // Prose splits into words, so it must be as wide as the rows to count.
    const bool may_be_prose = record.comment || layout.separator == kBlanks;
    const bool fits = may_be_prose ? record.width() == row.width() : record.width() >= row.width();
    if ((fits || !may_be_prose) && HasKnownName(record, options)) return &record;
    if (fits && !record.comment && fallback == nullptr) fallback = &record;
  }
  return fallback;
}

absl::Status NoRows(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    return absl::InvalidArgumentError("this is not text, .npy, .fvecs, .bvecs, .ivecs, PLY or LAS");
  }
  return absl::InvalidArgumentError("found no rows of numbers");
}

}  // namespace

absl::StatusOr<Layout> FindLayout(const Head& head, const ReadOptions& options) {
  Layout layout;
  layout.separator = options.separator ? *options.separator : FindSeparator(head);
  std::vector<Record> records = Sample(head, layout.separator);
  MarkRemarks(records);

  auto first_row = records.begin();
  if (!options.header) {
    first_row = std::find_if(first_row + FindPreambleEnd(records, options), records.end(), IsRow);
    VERNIER_ASSIGN_OR_RETURN(const bool numbered,
                             StartsWithColumnNumbers({first_row, records.end()}, options));
    if (numbered) layout.header = *first_row++;
  } else if (*options.header && !records.empty()) {
    first_row = std::ranges::find(records, false, &Record::comment);
    if (first_row != records.end()) layout.header = *first_row++;
  }

  std::ranges::copy_if(first_row, records.end(), std::back_inserter(layout.sample),
                       [](const Record& record) { return !record.comment; });
  if (layout.sample.empty()) return NoRows(head.stretch.text);

  const std::span above(records.begin(), first_row);
  if (!layout.header) {
    const Record* header = FindHeader(above, layout.sample.front(), layout, options);
    if (header != nullptr) layout.header = *header;
  }
  for (const Record& record : above) {
    if (!record.comment && record.line != layout.model().line) layout.titles.push_back(record.line);
  }
  return layout;
}

}  // namespace vernier::io
