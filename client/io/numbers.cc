#include "client/io/numbers.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_format.h"
#include "client/io/cells.h"

namespace vernier::io {
namespace {

// Whether the comma in the number `cell` could mark thousands.
bool CouldBeThousands(std::string_view cell) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  const size_t comma = cell.find(',');
  return comma >= 1 && comma <= 3 && cell.size() == comma + 4 && !cell.starts_with('0');
}

// `cell` without the `mark`s of "-1,234,567.8", if it has some and all are between threes.
std::optional<std::string> Ungroup(std::string_view cell, std::string_view mark) {
  const size_t sign = cell.starts_with('-') || cell.starts_with('+') ? 1 : 0;
  const auto end_of_digits = [&](size_t from) {
    return std::min(cell.find_first_not_of("0123456789", from), cell.size());
  };
  size_t end = end_of_digits(sign);
  if (end == sign || end > sign + 3 || cell[sign] == '0' || !cell.substr(end).starts_with(mark)) {
    return std::nullopt;
  }
  std::string number(cell.substr(0, end));
  while (cell.substr(end).starts_with(mark)) {
    const size_t start = end + mark.size();
    end = end_of_digits(start);
    if (end != start + 3) return std::nullopt;
    number += cell.substr(start, 3);
  }
  return number.append(cell, end);
}

}  // namespace

double NumberReader::ReadAny(std::string_view cell, int64_t line) {
  constexpr std::string_view kMinusSign = "\u2212";  // As spreadsheets write it in some locales.
  std::string respelt;
  if (cell.starts_with(kMinusSign)) cell = respelt.append("-").append(cell, kMinusSign.size());
  std::optional<double> value =
      decimal_ == '.' ? internal::ParseNumber<double>(cell) : ReadEither(cell, line);
  if (!value) value = ReadGrouped(cell);
  return value && std::isfinite(*value) ? *value : std::numeric_limits<double>::quiet_NaN();
}

std::optional<double> NumberReader::ReadEither(std::string_view cell, int64_t line) {
  if (cell.find('.') != std::string_view::npos) {
    if (decimal_ == ',') return std::nullopt;
    const std::optional<double> value = internal::ParseNumber<double>(cell);
    if (value) decimal_ = '.';
    return value;
  }
  const std::optional<double> value = ParseDecimalComma(cell);
  if (!value) return internal::ParseNumber<double>(cell);
  if (!CouldBeThousands(cell)) {
    decimal_ = ',';
  } else if (doubtful_.empty()) {
    doubtful_ = cell;
    doubtful_line_ = line;
  }
  return value;
}

std::optional<double> NumberReader::ReadGrouped(std::string_view cell) {
  // Not a plain space, which may as well stand between two numbers.
  for (const std::string_view mark : {",", ".", "'", "\u2019", "\u00a0", "\u202f"}) {
    std::optional<std::string> number = Ungroup(cell, mark);
    if (!number) continue;
    const size_t point = number->find_first_of(".,");
    char decimal = point == std::string::npos ? decimal_ : (*number)[point];
    if (mark == "," || mark == ".") {
      // "1,234" among decimal points may be a slip, until a cell like "1,234.5" says otherwise.
      grouped_ |= point != std::string::npos || number->size() + 1 < cell.size();
      if (point == std::string::npos) decimal = mark == "," ? '.' : ',';
      if (!grouped_ || decimal == mark.front()) return std::nullopt;
    }
    if (decimal_ != kUnknown && decimal_ != decimal) return std::nullopt;
    decimal_ = decimal;
    if (point != std::string::npos) (*number)[point] = '.';
    return internal::ParseNumber<double>(*number);
  }
  return std::nullopt;
}

std::string NumberReader::Complain(std::string_view cell) const {
  if (cell.empty()) return "the cell is empty";
  const std::string quoted = internal::Quote(cell);
  if (cell.find(decimal_ == ',' ? '.' : ',') != std::string_view::npos && IsMeantAsNumber(cell)) {
    return quoted +
           " is not a number: use one decimal mark throughout, and nothing between thousands";
  }
  return quoted + " is not a finite number";
}

absl::Status NumberReader::Finish() const {
  if (doubtful_.empty() || decimal_ == ',') return absl::OkStatus();
  return absl::InvalidArgumentError(absl::StrFormat(
      "line %d: the comma in %s may mark thousands: if so remove it, and if not add --decimal ,",
      doubtful_line_, internal::Quote(doubtful_)));
}

}  // namespace vernier::io
