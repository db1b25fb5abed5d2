// Users' text in the cells of CSV: ids, labels and names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace vernier::cli {

// Whether a spreadsheet would run `text` as a formula, but for any apostrophes before it.
bool LooksLikeFormula(std::string_view text);

// Quotes `text` if it needs that. Unless `verbatim`, what looks like a formula gains an apostrophe.
std::string CsvCell(std::string_view text, bool verbatim);

// The cells of each line, in which a quoted cell may hold anything. An empty line has none, and
// spaces around a cell are dropped.
absl::StatusOr<std::vector<std::vector<std::string>>> ParseCsv(std::string_view text);

}  // namespace vernier::cli
