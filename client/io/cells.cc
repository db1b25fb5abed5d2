#include "client/io/cells.h"

#include <iconv.h>

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <vector>

#include "absl/strings/ascii.h"
#include "client/internal/text.h"

namespace vernier::io {
namespace {

bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

// "pickup_lat", "Pickup Lat" and "pickupLat" are all "pickup" and "lat".
std::vector<std::string> WordsOf(std::string_view name) {
  std::vector<std::string> words;
  char before = ' ';
  for (const char c : name) {
    if (absl::ascii_isalpha(c)) {
      if (!absl::ascii_isalpha(before) || (absl::ascii_islower(before) && absl::ascii_isupper(c))) {
        words.emplace_back();
      }
      words.back() += absl::ascii_tolower(c);
    }
    before = c;
  }
  return words;
}

}  // namespace

std::optional<double> ParseDecimalComma(std::string_view cell) {
  const size_t comma = cell.find(',');
  if (comma == std::string_view::npos || comma + 1 == cell.size()) return std::nullopt;
  std::string number(cell);
  number[comma] = '.';
  return internal::ParseNumber<double>(number);
}

std::optional<int64_t> ParseId(std::string_view cell) {
  if (cell.starts_with('+') || cell.starts_with("-0") || (cell.starts_with('0') && cell != "0")) {
    return std::nullopt;
  }
  const std::optional<int64_t> id = internal::ParseNumber<int64_t>(cell);
  return id == INT64_MIN ? std::nullopt : id;  // The API reserves it.
}

std::string NotAnIntegerId(std::string_view cell) {
  if (cell.empty()) return "the cell is empty";
  return internal::Quote(cell) + " is not a plain integer, as the ids must be";
}

bool IsUtf8(std::string_view cell) {
  if (std::ranges::all_of(cell, absl::ascii_isascii)) return true;
  thread_local const std::shared_ptr<void> converter(iconv_open("UTF-8", "UTF-8"), iconv_close);
  std::string text(cell);
  std::string copy(cell);
  char* in = text.data();
  char* out = copy.data();
  size_t left = text.size();
  size_t room = copy.size();
  return iconv(converter.get(), &in, &left, &out, &room) == 0;
}

bool IsNumber(std::string_view cell) {
  return internal::ParseNumber<double>(cell) || ParseDecimalComma(cell);
}

bool IsMeantAsNumber(std::string_view cell) {
  if (IsNumber(cell)) return true;
  if (cell.starts_with('#') && cell.ends_with('!')) return true;  // "#DIV/0!"
  if (IsOneOf(cell, {"NA", "N/A", "n/a", "#N/A", "null", "NULL", "None", "?"})) return true;
  const auto is_word = [](char c) { return absl::ascii_isalpha(c) && c != 'e'; };
  return std::ranges::any_of(cell, absl::ascii_isdigit) && std::ranges::none_of(cell, is_word) &&
         !absl::ascii_isalpha(cell.front());
}

std::string PlainName(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of("#/%"), name.size()));
  std::string plain(name.substr(0, name.find_first_of("([", 1)));
  absl::StripAsciiWhitespace(&plain);
  return absl::AsciiStrToLower(plain);
}

Role RoleOf(std::string_view name) {
  const std::string plain = PlainName(name);
  if (plain == "x") return Role::kX;
  if (plain == "y") return Role::kY;
  if (plain == "z") return Role::kZ;
  if (plain.empty() || plain.starts_with("unnamed: ") ||
      IsOneOf(plain, {"index", "idx", "row", "no", "no.", "nr", "key", "label", "class"})) {
    return Role::kId;
  }
  for (const std::string& word : WordsOf(name)) {
    if (IsOneOf(word, {"lat", "latitude"})) return Role::kLatitude;
    if (IsOneOf(word, {"lon", "lng", "long", "longitude"})) return Role::kLongitude;
    if (IsOneOf(word, {"id", "fid", "gid", "oid", "uid", "objectid", "rowid"})) return Role::kId;
  }
  return Role::kUnknown;
}

}  // namespace vernier::io
