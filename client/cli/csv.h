// Users' text in the cells of CSV: ids, labels and names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/arguments.h"

namespace vernier::cli {

inline constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

// Whether a spreadsheet would run `text` as a formula, but for any apostrophes before it.
bool LooksLikeFormula(std::string_view text);

// Whether it would take `text` for a number, and so show something else.
bool LosesDigits(std::string_view text);

// Spells `text` in that style, and quotes it if it needs that.
std::string CsvCell(std::string_view text, TextStyle style);

// Takes off the apostrophe that TextStyle::kGuarded put on, if it did.
void Unguard(std::string& cell);

// The cells of each line, in which a quoted cell may hold anything. An empty line has none, and
// spaces around a cell are dropped.
absl::StatusOr<std::vector<std::vector<std::string>>> ParseCsv(std::string_view text);

}  // namespace vernier::cli
