// Reads the numbers of a table, which may be written with decimal points or decimal commas,
// and with their thousands set off.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "client/internal/text.h"

namespace vernier::io {

// The value of a cell such as "-12.375", which most are: its digits and its power of ten are both
// exact as doubles, so one division rounds correctly. NaN for any other cell.
inline double ParseShortDecimal(std::string_view cell, char mark) {
  static constexpr std::array kPowers = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                         1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
  if (cell.empty()) return kNone;
  if (cell.size() <= 3) {  // Bytes and counts vary in length, which would defeat a loop's branch.
    static constexpr std::array<unsigned, 4> kFirst = {0, 0, 10, 100};
    static constexpr std::array<unsigned, 4> kMiddle = {0, 0, 0, 10};
    const unsigned first = cell.front() - '0';
    const unsigned middle = cell[cell.size() / 2] - '0';
    const unsigned last = cell.back() - '0';
    if (std::max({first, middle, last}) < 10) {
      return first * kFirst[cell.size()] + middle * kMiddle[cell.size()] + last;
    }
  }
  const bool negative = cell.front() == '-';
  cell.remove_prefix(negative ? 1 : 0);
  if (cell.size() >= kPowers.size()) return kNone;

  int64_t digits = 0;
  const char* next = cell.data();
  const char* end = next + cell.size();
  const auto read_digits = [&] {
    const char* start = next;
    for (; next != end && static_cast<unsigned>(*next - '0') < 10; ++next) {
      digits = digits * 10 + (*next - '0');
    }
    return next - start;
  };
  if (read_digits() == 0) return kNone;
  const double sign = 1 - 2 * static_cast<int>(negative);
  if (next == end) return sign * static_cast<double>(digits);
  if (*next++ != mark) return kNone;
  const int64_t places = read_digits();
  return next == end && places > 0 ? sign * static_cast<double>(digits) / kPowers[places] : kNone;
}

// The value of any number with a decimal point, finite or not.
inline std::optional<double> ParseReal(std::string_view cell) {
  const double value = ParseShortDecimal(cell, '.');
  return std::isnan(value) ? internal::ParseNumber<double>(cell) : value;
}

class NumberReader {
 public:
  // `decimal` is the table's decimal mark, if that is known.
  explicit NumberReader(std::optional<char> decimal) : decimal_(decimal.value_or(kUnknown)) {}

  // The value of `cell`, if it is a finite number with the same mark as those before it, or NaN.
  double Read(std::string_view cell, int64_t line) {
    const double value = ParseShortDecimal(cell, decimal_);
    return std::isnan(value) ? ReadAny(cell, line) : value;
  }

  // Why Read refused `cell`.
  std::string Complain(std::string_view cell) const;

  // Call last. INVALID_ARGUMENT if every comma could as well have marked thousands.
  absl::Status Finish() const;

 private:
  static constexpr char kUnknown = '0';  // No number has a digit where its digits end.

  double ReadAny(std::string_view cell, int64_t line);
  std::optional<double> ReadEither(std::string_view cell, int64_t line);
  std::optional<double> ReadGrouped(std::string_view cell);

  char decimal_;
  bool grouped_ = false;  // A cell has shown that the other mark sets off thousands.
  // The first cell such as "1,234", read as a fraction until another cell settles it.
  std::string doubtful_;
  int64_t doubtful_line_ = 0;
};

}  // namespace vernier::io
