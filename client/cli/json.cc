#include "client/cli/json.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "client/internal/text.h"

namespace vernier::cli {

std::string JsonString(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (absl::ascii_iscntrl(c)) {
      absl::StrAppendFormat(&quoted, "\\u%04x", c);
      continue;
    }
    if (c == '"' || c == '\\') quoted += '\\';
    quoted += c;
  }
  return quoted + '"';
}

Summary& Summary::Add(std::string_view name, std::string_view text) {
  return AddSpelt(name, JsonString(text), text);
}

Summary& Summary::Add(std::string_view name, int64_t number) {
  return AddSpelt(name, std::to_string(number), std::to_string(number));
}

Summary& Summary::Add(std::string_view name, std::span<const std::string> words) {
  return AddSpelt(name, absl::StrFormat("[%s]", internal::Join(words, ",", JsonString)),
                  internal::Join(words, " "));
}

Summary& Summary::Add(std::string_view name, std::span<const double> numbers) {
  const std::string list = internal::Join(numbers, ",", internal::FormatNumber);
  return AddSpelt(name, "[" + list + "]", list.empty() ? "none" : list);
}

Summary& Summary::AddReal(std::string_view name, double number) {
  return AddSpelt(name, internal::FormatNumber(number), internal::FormatNumber(number));
}

Summary& Summary::AddYesOrNo(std::string_view name, bool yes) {
  return AddSpelt(name, yes ? "true" : "false", yes ? "yes" : "no");
}

Summary& Summary::AddSpelt(std::string_view name, std::string_view json, std::string_view plain) {
  std::string key(name);
  std::ranges::replace(key, ' ', '_');
  absl::StrAppendFormat(&members_, "%s\"%s\":%s", members_.empty() ? "" : ",", key, json);
  absl::StrAppendFormat(&lines_, "%s: %s\n", name, plain);
  return *this;
}

}  // namespace vernier::cli
