#include "client/cli/id_flags.h"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <optional>
#include <sstream>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/cli/csv.h"
#include "client/cli/inputs.h"
#include "client/cli/terminal.h"
#include "client/cli/undo.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"

namespace vernier::cli {
namespace {

using Lines = std::vector<std::vector<std::string>>;

absl::Status Invalid(std::string_view flag, std::string_view why) {
  return absl::InvalidArgumentError(absl::StrFormat("%s: %s", flag, why));
}

absl::StatusOr<Lines> ParseLines(std::string_view flag, std::string_view text) {
  absl::StatusOr<Lines> lines = ParseCsv(text);
  if (!lines.ok()) return Invalid(flag, std::string(lines.status().message()));
  return lines;
}

// The file may be this program's own output, so its ids lose the mark that they would have gained.
absl::StatusOr<Lines> ReadLines(const Arguments& arguments, std::string_view flag,
                                const std::string& path) {
  if (!IsFile(path)) return Invalid(flag, "there is no file " + internal::Quote(path));
  std::ifstream file;
  if (path != "-") file.open(path, std::ios::binary);
  if (!file) return absl::ErrnoToStatus(errno, "cannot open " + path);
  std::ostringstream text;
  text << (path == "-" ? std::cin.rdbuf() : file.rdbuf());
  HaltIfInterrupted();
  VERNIER_ASSIGN_OR_RETURN(Lines lines, ParseLines(flag, text.view()));
  if (arguments.text_style != TextStyle::kVerbatim) {
    for (std::vector<std::string>& line : lines) std::ranges::for_each(line, Unguard);
  }
  return lines;
}

std::vector<std::string> Flatten(Lines lines) {
  std::vector<std::string> cells;
  for (std::vector<std::string>& line : lines) std::ranges::move(line, std::back_inserter(cells));
  return cells;
}

// From any file that the readers take. They give float64, which holds only the smaller ids.
absl::StatusOr<IdList> ReadAsNumbers(std::string_view flag, const std::string& path) {
  VERNIER_ASSIGN_OR_RETURN(const std::vector<double> values, ParseReals(flag, path));
  IdList list;
  for (const double value : values) {
    if (value != std::trunc(value) || std::abs(value) >= 0x1p53) {
      return Invalid(flag, internal::FormatNumber(value) + " is not an id");
    }
    list.ids.push_back(static_cast<int64_t>(value));
  }
  return list;
}

absl::StatusOr<IdList> ReadAsText(const Arguments& arguments, std::string_view flag,
                                  const std::string& path, IdType type) {
  VERNIER_ASSIGN_OR_RETURN(Lines lines, ReadLines(arguments, flag, path));
  std::erase_if(lines, [](const auto& line) { return line.empty(); });
  if (lines.size() > 1 && std::ranges::any_of(lines, [](auto& line) { return line.size() > 1; })) {
    return Invalid(flag, path + " has several rows and several columns");
  }
  // The header that `radius --union` writes.
  if (!lines.empty() && lines[0].size() == 1 && lines[0][0] == "id") lines.erase(lines.begin());
  return ToIds(flag, Flatten(std::move(lines)), type);
}

}  // namespace

absl::StatusOr<IdList> ToIds(std::string_view flag, std::vector<std::string> words, IdType type) {
  if (type == IdType::kString) return IdList(std::move(words));
  IdList list;
  for (const std::string& word : words) {
    const std::optional<int64_t> id = internal::ParseNumber<int64_t>(word);
    if (!id) return Invalid(flag, internal::Quote(word) + " is not an id: the set's are integers");
    list.ids.push_back(*id);
  }
  return list;
}

absl::StatusOr<IdList> ParseIds(const Arguments& arguments, std::string_view flag,
                                const std::string& text, IdType type) {
  if (type == IdType::kInt64) {
    absl::StatusOr<IdList> listed = ToIds(flag, internal::Split(text, ','), type);
    if (listed.ok() || !IsFile(text)) return listed;
    absl::StatusOr<IdList> read = ReadAsText(arguments, flag, text, type);
    const bool can_read_again = text != "-" && std::filesystem::is_regular_file(text);
    if (read.ok() || !can_read_again) return read;
    return ReadAsNumbers(flag, text);
  }
  if (!IsFile(text)) return ParseLabels(flag, text);
  VERNIER_ASSIGN_OR_RETURN(IdList read, ReadAsText(arguments, flag, text, type));
  if (text != "-") Note(arguments, absl::StrFormat("%s: took %s as a file of ids", flag, text));
  return read;
}

absl::StatusOr<Labels> ParseLabels(std::string_view flag, const std::string& text) {
  VERNIER_ASSIGN_OR_RETURN(Lines lines, ParseLines(flag, text));
  return Flatten(std::move(lines));
}

absl::StatusOr<Filter> FilterOf(const Arguments& arguments, IdType type) {
  Filter filter;
  VERNIER_ASSIGN_OR_RETURN(filter.any_labels, ParseLabels("--any-labels", arguments.any_labels));
  VERNIER_ASSIGN_OR_RETURN(filter.all_labels, ParseLabels("--all-labels", arguments.all_labels));
  VERNIER_ASSIGN_OR_RETURN(filter.no_labels, ParseLabels("--no-labels", arguments.no_labels));
  if (!arguments.allow.empty()) {
    VERNIER_ASSIGN_OR_RETURN(filter.allowed, ParseIds(arguments, "--allow", arguments.allow, type));
  }
  if (!arguments.deny.empty()) {
    VERNIER_ASSIGN_OR_RETURN(filter.denied, ParseIds(arguments, "--deny", arguments.deny, type));
  }
  return filter;
}

absl::StatusOr<std::vector<IdList>> DeniedPerQuery(const Arguments& arguments, IdType type) {
  constexpr std::string_view kFlag = "--deny-per-query";
  std::vector<IdList> lists;
  if (arguments.deny_per_query.empty()) return lists;
  VERNIER_ASSIGN_OR_RETURN(Lines lines, ReadLines(arguments, kFlag, arguments.deny_per_query));
  if (lines.empty()) return Invalid(kFlag, "the file is empty, and needs a line for each query");
  for (std::vector<std::string>& line : lines) {
    std::erase(line, "");  // A spreadsheet pads its shorter rows.
    VERNIER_ASSIGN_OR_RETURN(lists.emplace_back(), ToIds(kFlag, std::move(line), type));
  }
  return lists;
}

}  // namespace vernier::cli
