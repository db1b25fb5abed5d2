// Small string helpers. They take std::string_view, which older Abseils' do not.
#pragma once

#include <charconv>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace vernier::internal {

// The value of `text`, correctly rounded, if all of it is one number that `T` can hold.
template <typename T>
std::optional<T> ParseNumber(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const char* first = text.data();
  const char* last = first + text.size();
  const auto [end, error] = std::from_chars(first, last, value);
  if (error != std::errc() || end != last) return std::nullopt;
  return value;
}

// The fewest digits that read back as `value`.
std::string FormatNumber(double value);

// `text` in quotes for a message: shortened if long, with control characters escaped.
std::string Quote(std::string_view text);

// The parts of `text` between separators, without the spaces around them.
std::vector<std::string> Split(std::string_view text, char separator);

template <typename Range, typename Projection = std::identity>
std::string Join(const Range& items, std::string_view separator, Projection projection = {}) {
  std::string text;
  std::string_view before;
  for (const auto& item : items) {
    text.append(before).append(std::invoke(projection, item));
    before = separator;
  }
  return text;
}

}  // namespace vernier::internal
