#include "client/cli/csv.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"

namespace vernier::cli {
namespace {

void SkipSpaces(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \r"), text.size()));
}

// Leaves `text` at the comma or the line feed after the cell, or at its end.
absl::StatusOr<std::string> TakeCell(std::string_view& text) {
  SkipSpaces(text);
  const std::string_view start = text;
  if (!text.starts_with('"')) {
    const std::string_view cell = text.substr(0, text.find_first_of(",\n"));
    text.remove_prefix(cell.size());
    return std::string(cell.substr(0, cell.find_last_not_of(" \r") + 1));
  }
  std::string cell;
  for (size_t close = 0; (close = text.find('"', 1)) != std::string_view::npos; cell += '"') {
    cell += text.substr(1, close - 1);
    text.remove_prefix(close + 1);
    if (text.starts_with('"')) continue;
    SkipSpaces(text);
    if (text.empty() || text.front() == ',' || text.front() == '\n') return cell;
    break;
  }
  return absl::InvalidArgumentError(
      absl::StrFormat("the quotes of %s do not enclose a cell", internal::Quote(start)));
}

std::string Quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

// Such as ="00501". Spreadsheets differ in how a string escapes a quote, so that no text can end
// its string early, quotes and backslashes go by their codes. Excel's strings hold 255 characters.
std::string AsFormula(std::string_view text) {
  constexpr size_t kPieceSize = 200;
  std::string formula;
  while (!text.empty()) {
    size_t size = std::min({kPieceSize, text.size(), text.find_first_of("\"\\\r\n")});
    while (size < text.size() && (text[size] & 0xc0) == 0x80) ++size;  // A whole character.
    formula += formula.empty() ? '=' : '&';
    formula += size == 0 ? absl::StrFormat("CHAR(%d)", text.front()) : Quoted(text.substr(0, size));
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return formula;
}

}  // namespace

bool LooksLikeFormula(std::string_view text) {
  const size_t first = text.find_first_not_of("' ");
  return first != std::string_view::npos &&
         std::string_view("=+-@\t\r\n").find(text[first]) != std::string_view::npos &&
         !internal::ParseNumber<double>(text);
}

bool LosesDigits(std::string_view text) {
  constexpr size_t kMaxPlainLength = 11;
  const std::optional<double> number = internal::ParseNumber<double>(text);
  return number && (text.size() > kMaxPlainLength || absl::StrFormat("%.11g", *number) != text);
}

std::string CsvCell(std::string_view text, TextStyle style) {
  if (style == TextStyle::kSpreadsheet && !text.empty()) return Quoted(AsFormula(text));
  std::string cell = style == TextStyle::kGuarded && LooksLikeFormula(text) ? "'" : "";
  cell += text;
  // Some readers also split at semicolons and tabs, trim spaces, or skip lines that start with #.
  const bool is_plain = text.find_first_of(",;\t\"\r\n") == std::string_view::npos &&
                        !text.starts_with(' ') && !text.ends_with(' ') && !text.starts_with('#');
  return is_plain ? cell : Quoted(cell);
}

void Unguard(std::string& cell) {
  if (cell.starts_with('\'') && LooksLikeFormula(std::string_view(cell).substr(1)))
    cell.erase(0, 1);
}

absl::StatusOr<std::vector<std::vector<std::string>>> ParseCsv(std::string_view text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::vector<std::vector<std::string>> lines;
  while (!text.empty()) {
    std::vector<std::string>& cells = lines.emplace_back();
    for (bool more = true; more;) {
      VERNIER_ASSIGN_OR_RETURN(cells.emplace_back(), TakeCell(text));
      more = text.starts_with(',');
      if (!text.empty()) text.remove_prefix(1);
    }
    if (cells.size() == 1 && cells.front().empty()) cells.clear();
  }
  return lines;
}

}  // namespace vernier::cli
