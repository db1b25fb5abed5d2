// The types of number that binary files hold.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "client/points.h"

namespace vernier::io {

struct Element {
  bool operator==(const Element&) const = default;

  std::string_view code;  // NumPy's, without the byte order: "f4".
  int64_t size = 0;
  std::optional<DataType> type;  // If the API takes it as it is.
};

std::optional<Element> ElementOf(std::string_view code);
Element ElementOf(DataType type);

// The values in `bytes`, which are in the machine's order. Refuses any that float64 would round.
absl::StatusOr<std::vector<double>> Widen(const Element& element, std::span<const std::byte> bytes);

}  // namespace vernier::io
