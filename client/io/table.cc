#include "client/io/table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <memory>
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
#include "client/io/lines.h"
#include "client/io/numbers.h"
#include "client/io/records.h"

namespace vernier::io {
namespace {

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
  if (!row.Fits(width)) {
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

std::vector<std::string> Notes(const Layout& layout, const Selection& selection,
                               const ReadOptions& options) {
  const std::vector<int64_t>& columns = selection.coordinates;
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
    if (!taken[column] && !selection.IsTag(column)) left.push_back(column);
  }
  if (layout.header || !left.empty() || options.geographic) {
    notes.push_back(absl::StrFormat("took the columns %s%s%s", ListColumns(layout, columns),
                                    options.geographic ? " as latitude and longitude" : "",
                                    left.empty() ? "" : "; left out " + ListColumns(layout, left)));
  }
  return notes;
}

class TableReader final : public RowReader {
 public:
  TableReader(Source& source, const ReadOptions& options)
      : source_(source), numbers_(options.decimal), needs_labels_(!options.pivot.empty()) {}

  absl::Status Start(const ReadOptions& options, bool xyz) {
    VERNIER_ASSIGN_OR_RETURN(Head head, PeekHead(source_, options.skip));
    head_ = head.stretch.text;
    head.stretch.text = head_;
    VERNIER_ASSIGN_OR_RETURN(layout_, FindLayout(head, options));
    // A table that is not square to begin with has no columns to choose from.
    width_ = layout_.model().width();
    VERNIER_RETURN_IF_ERROR(CheckRow(layout_, width_, layout_.model()));
    for (const Record& row : layout_.sample) {
      if (!row.IsRemark(width_)) VERNIER_RETURN_IF_ERROR(CheckRow(layout_, width_, row));
    }
    VERNIER_ASSIGN_OR_RETURN(columns_, ChooseColumns(layout_, options, xyz));
    notes = Notes(layout_, columns_, options);
    format.dimension = std::ssize(columns_.coordinates);
    if (layout_.header) {
      for (const int64_t at : columns_.coordinates)
        format.names.push_back(layout_.header->Text(at));
    }

    const int64_t first_line = layout_.sample.front().line;
    VERNIER_RETURN_IF_ERROR(SkipLines(source_, first_line - head.line));
    if (columns_.id) {
      VERNIER_ASSIGN_OR_RETURN(format.text_ids,
                               options.text_ids ? *options.text_ids : HasTextIds(first_line));
    }
    records_.emplace(source_, layout_.separator, first_line);
    return absl::OkStatus();
  }

  absl::StatusOr<PointBatch> Next() override {
    PointBatch batch;
    std::vector<double> values;
    values.reserve(last_size_ + last_size_ / 8);
    while (values.empty()) {
      VERNIER_ASSIGN_OR_RETURN(const bool more, records_->Advance());
      if (!more) {
        VERNIER_RETURN_IF_ERROR(Finish());
        return batch;
      }
      VERNIER_RETURN_IF_ERROR(ReadStretch(values, batch));
    }
    last_size_ = values.size();
    batch.points = Points(std::move(values), format.dimension);
    return batch;
  }

  std::optional<double> progress() const override { return source_.progress(); }

 private:
  // Reads ahead to the first id that is not an integer, if there is one, and comes back.
  absl::StatusOr<bool> HasTextIds(int64_t first_line) {
    const auto has_text = [&](const Record& row) {
      return !row.comment && row.Fits(width_) && !ParseId(row.cells[*columns_.id]);
    };
    if (std::ranges::any_of(layout_.sample, has_text)) return true;
    VERNIER_RETURN_IF_ERROR(source_.AllowSeeking());
    const int64_t start = source_.position();
    RecordStream records(source_, layout_.separator, first_line);
    bool found = false;
    for (bool more = true; more && !found;) {
      VERNIER_ASSIGN_OR_RETURN(more, records.Advance());
      for (Record row; !found && records.Next(row);) found = has_text(row);
    }
    source_.Seek(start);
    return found;
  }

  absl::Status ReadStretch(std::vector<double>& values, PointBatch& batch) {
    // Two records take turns, so that the last row outlives any comments after it.
    std::array<Record, 2> records;
    const Record* last = nullptr;
    for (Record* row = records.data(); records_->Next(*row);) {
      if (row->comment || !row->Fits(width_)) {
        if (row->IsRemark(width_)) continue;
        return CheckRow(layout_, width_, *row);
      }
      for (const int64_t column : columns_.coordinates) {
        const double value = numbers_.Read(row->cells[column], row->line);
        if (std::isnan(value)) return BadNumber(*row, column);
        values.push_back(value);
      }
      if (columns_.id) VERNIER_RETURN_IF_ERROR(ReadId(*row, batch));
      if (columns_.label) {
        VERNIER_RETURN_IF_ERROR(ReadText(*row, *columns_.label, needs_labels_, batch.labels));
      }
      last = row;
      row = &records[row == records.data() ? 1 : 0];
    }
    if (last != nullptr) {
      last_line_ = last->line;
      totals_ = CheckNotTotals(*last);
    }
    return absl::OkStatus();
  }

  absl::Status ReadId(const Record& row, PointBatch& batch) const {
    const int64_t column = *columns_.id;
    if (format.text_ids) return ReadText(row, column, /*required=*/true, batch.string_ids);
    const std::optional<int64_t> id = ParseId(row.cells[column]);
    if (!id) return BadCell(row, column, NotAnIntegerId(row.cells[column]));
    batch.ids.push_back(*id);
    return absl::OkStatus();
  }

  absl::Status ReadText(const Record& row, int64_t column, bool required,
                        std::vector<std::string>& texts) const {
    if (required && row.cells[column].empty()) return BadCell(row, column, "the cell is empty");
    if (!IsUtf8(row.cells[column])) {
      return BadCell(row, column, "the text is not UTF-8: save the file as that");
    }
    texts.push_back(row.Text(column));
    return absl::OkStatus();
  }

  absl::Status BadNumber(const Record& row, int64_t column) const {
    const bool first = row.line == layout_.sample.front().line;
    return BadCell(row, column,
                   numbers_.Complain(row.cells[column]) +
                       (first ? " (--columns picks columns; --skip drops lines)" : ""));
  }

  absl::Status BadCell(const Record& row, int64_t column, const std::string& why) const {
    return absl::InvalidArgumentError(absl::StrFormat("line %d, column %s: %s", row.line,
                                                      ListColumns(layout_, {&column, 1}), why));
  }

  absl::Status Finish() {
    VERNIER_RETURN_IF_ERROR(numbers_.Finish());
    // This is how pandas writes a row of NaN, and the caller may be counting on its place.
    if (const int64_t empty = records_->first_empty_row(); empty > 0 && empty < last_line_) {
      notes.push_back(absl::StrFormat("skipped the rows with no values, the first on line %d%s",
                                      empty, columns_.id ? "" : "; ids do not count them"));
    }
    return totals_;
  }

  Source& source_;
  NumberReader numbers_;
  bool needs_labels_;
  std::string head_;  // What the layout refers to.
  Layout layout_;
  int64_t width_ = 0;
  Selection columns_;
  std::optional<RecordStream> records_;

  size_t last_size_ = 0;   // Of a batch's values.
  int64_t last_line_ = 0;  // Of a row.
  absl::Status totals_;    // The verdict on that row, should it be the last of all.
};

}  // namespace

RowReaderOr OpenTable(Source& source, const ReadOptions& options, bool xyz) {
  auto reader = std::make_unique<TableReader>(source, options);
  VERNIER_RETURN_IF_ERROR(reader->Start(options, xyz));
  return reader;
}

}  // namespace vernier::io
