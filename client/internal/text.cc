#include "client/internal/text.h"

#include <array>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace vernier::internal {

std::string FormatNumber(double value) {
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr};
}

std::string Quote(std::string_view text) {
  constexpr size_t kMaxLength = 48;
  return absl::StrCat("\"", absl::Utf8SafeCHexEscape(std::string(text.substr(0, kMaxLength))),
                      text.size() > kMaxLength ? "...\"" : "\"");
}

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> parts = absl::StrSplit(std::string(text), separator);
  for (std::string& part : parts) absl::StripAsciiWhitespace(&part);
  return parts;
}

}  // namespace vernier::internal
