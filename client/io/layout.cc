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
std::vector<Record> Sample(std::string_view text, char separator, int64_t skip) {
  constexpr int64_t kMaxRows = 200;
  constexpr int64_t kMaxCells = 50'000;
  RecordReader reader(text, separator);
  reader.SkipLines(skip);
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
double Score(std::string_view text, char separator, int64_t skip) {
  const auto is_number = [](std::string_view cell) {
    return internal::ParseNumber<double>(cell) || ParseDecimalComma(cell);
  };
  double score = 0;
  double lines = 0;
  for (const Record& record : Sample(text, separator, skip)) {
    if (record.comment) continue;
    ++lines;
    if (CountFilled(record) > 1) score += 1 + std::ranges::count_if(record.cells, is_number);
  }
  return score / std::max(lines, 1.0);
}

char FindSeparator(std::string_view text, int64_t skip) {
  // A comma may be a decimal one, so it loses ties. Blanks may be inside any cell, even a number,
  // so they count only if the others divide few lines.
  char best = ',';
  double best_score = 0;
  for (const char separator : {'\t', ';', '|', ',', kBlanks}) {
    if (separator == kBlanks && best_score > 0.5) break;
    const double score = Score(text, separator, skip);
    if (score > best_score) {
      best = separator;
      best_score = score;
    }
  }
  return best;
}

bool IsRow(const Record& record) {
  if (record.unclosed) return true;  // It may have swallowed some.
  return !record.comment && std::ranges::any_of(record.cells, IsMeantAsNumber);
}

// Whether `cells` read "0", "1", "2" and so on, as pandas names the columns of a bare array.
bool CountsFromZero(std::span<const std::string_view> cells) {
  for (size_t i = 0; i < cells.size(); ++i) {
    if (cells[i] != std::to_string(i)) return false;
  }
  return !cells.empty();
}

// Whether the first of `rows` only numbers the columns.
absl::StatusOr<bool> StartsWithColumnNumbers(std::span<const Record> rows) {
  if (rows.size() < 2) return false;
  const auto cells = std::span(rows[0].cells).first(rows[0].width());
  if (cells.size() > 1 && cells.front().empty()) return CountsFromZero(cells.subspan(1));
  const auto has_point = [](std::string_view cell) {
    return cell.find('.') != std::string_view::npos;
  };
  if (cells.size() > 1 && CountsFromZero(cells) && std::ranges::all_of(rows[1].cells, has_point)) {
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
  const auto is_known = [&](std::string_view name) {
    const auto is_named = [&](const std::string& asked) {
      return PlainName(asked) == PlainName(name);
    };
    return !name.empty() &&
           (RoleOf(name) != Role::kUnknown || std::ranges::any_of(options.columns, is_named));
  };
  const Record* fallback = nullptr;
  for (const Record& record : above | std::views::reverse) {
    if (CountFilled(record) < std::min<int64_t>(2, row.width())) continue;
    // Prose splits into words, so it must be as wide as the rows to count.
    const bool may_be_prose = record.comment || layout.separator == kBlanks;
    const bool fits = may_be_prose ? record.width() == row.width() : record.width() >= row.width();
    if ((fits || !may_be_prose) && std::ranges::any_of(record.cells, is_known)) return &record;
    if (fits && !record.comment && fallback == nullptr) fallback = &record;
  }
  return fallback;
}

absl::Status NoRows(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    return absl::InvalidArgumentError("this is not text, .npy, .fvecs, .bvecs or .ivecs");
  }
  return absl::InvalidArgumentError("found no rows of numbers");
}

}  // namespace

absl::StatusOr<Layout> FindLayout(std::string_view text, const ReadOptions& options) {
  Layout layout;
  layout.separator = options.separator ? *options.separator : FindSeparator(text, options.skip);
  const std::vector<Record> records = Sample(text, layout.separator, options.skip);

  auto first_row = records.begin();
  if (!options.header) {
    first_row = std::ranges::find_if(records, IsRow);
    VERNIER_ASSIGN_OR_RETURN(const bool numbered,
                             StartsWithColumnNumbers({first_row, records.end()}));
    if (numbered) layout.header = *first_row++;
  } else if (*options.header && !records.empty()) {
    first_row = std::ranges::find(records, false, &Record::comment);
    if (first_row != records.end()) layout.header = *first_row++;
  }

  std::ranges::copy_if(first_row, records.end(), std::back_inserter(layout.sample),
                       [](const Record& record) { return !record.comment; });
  if (layout.sample.empty()) return NoRows(text);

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
