// What the text of a cell says.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace vernier::io {

// The value of a number such as "-1,5".
std::optional<double> ParseDecimalComma(std::string_view cell);

// The value of an id that is an integer in its plainest form, so that nothing of it is lost.
std::optional<int64_t> ParseId(std::string_view cell);

// Why ParseId refused `cell`.
std::string NotAnIntegerId(std::string_view cell);

bool IsUtf8(std::string_view cell);

// Whether `cell` is a number, with either decimal mark.
bool IsNumber(std::string_view cell);

// Whether `cell` is a number, or stands where one was meant: "(4.75)", "1 234", "n/a".
bool IsMeantAsNumber(std::string_view cell);

// A column's name in lower case, without a comment marker before it or a unit in brackets after it.
std::string PlainName(std::string_view name);

// What a column's name says that it holds.
enum class Role : uint8_t { kUnknown, kX, kY, kZ, kLatitude, kLongitude, kId };

Role RoleOf(std::string_view name);

}  // namespace vernier::io
