// Reads the numbers of a table, which may be written with decimal points or decimal commas.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/status/status.h"
#include "client/internal/text.h"

namespace vernier::io {

class NumberReader {
 public:
  // `decimal` is the table's decimal mark, if that is known.
  explicit NumberReader(std::optional<char> decimal) : decimal_(decimal) {}

  // The value of `cell`, if it is a finite number with the same mark as those before it.
  std::optional<double> Read(std::string_view cell, int64_t line) {
    const std::optional<double> value =
        decimal_ == '.' ? internal::ParseNumber<double>(cell) : ReadEither(cell, line);
    return value && std::isfinite(*value) ? value : std::nullopt;
  }

  // Why Read refused `cell`.
  std::string Complain(std::string_view cell) const;

  // Call last. INVALID_ARGUMENT if every comma could as well have marked thousands.
  absl::Status Finish() const;

 private:
  std::optional<double> ReadEither(std::string_view cell, int64_t line);

  std::optional<char> decimal_;
  // The first cell such as "1,234", read as a fraction until another cell settles it.
  std::string_view doubtful_;
  int64_t doubtful_line_ = 0;
};

}  // namespace vernier::io
