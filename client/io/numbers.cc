#include "client/io/numbers.h"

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

}  // namespace

double NumberReader::ReadAny(std::string_view cell, int64_t line) {
  const std::optional<double> value =
      decimal_ == '.' ? internal::ParseNumber<double>(cell) : ReadEither(cell, line);
  if (value && std::isfinite(*value)) return *value;
  constexpr std::string_view kMinusSign = "\u2212";  // As spreadsheets write it in some locales.
  if (!cell.starts_with(kMinusSign)) return std::numeric_limits<double>::quiet_NaN();
  return ReadAny(std::string("-").append(cell.substr(kMinusSign.size())), line);
}

std::optional<double> NumberReader::ReadEither(std::string_view cell, int64_t line) {
  if (cell.find('.') != std::string_view::npos) {
    if (decimal_ == ',') return std::nullopt;
    decimal_ = '.';
    return internal::ParseNumber<double>(cell);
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

std::string NumberReader::Complain(std::string_view cell) const {
  if (cell.empty()) return "the cell is empty";
  const std::string quoted = internal::Quote(cell);
  if (cell.find(decimal_ == ',' ? '.' : ',') != std::string_view::npos && IsMeantAsNumber(cell)) {
    return quoted + " is not a number: use one decimal mark throughout, and none for thousands";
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
