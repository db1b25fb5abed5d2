#include "client/io/element.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"

namespace vernier::io {
namespace {

static_assert(std::endian::native == std::endian::little);
static_assert(sizeof(long double) == 16 && std::numeric_limits<long double>::digits >= 64,
              "It is NumPy's float128, and must hold any integer.");

constexpr auto kElements = std::to_array<Element>({
    {"f2", 2, DataType::kFloat16},
    {"f4", 4, DataType::kFloat32},
    {"f8", 8, DataType::kFloat64},
    {"i1", 1, DataType::kInt8},
    {"u1", 1, DataType::kUint8},
    {"i2", 2, DataType::kInt16},
    {"u2", 2, DataType::kUint16},
    {"i4", 4, DataType::kInt32},
    {"u4", 4, DataType::kUint32},
    {"i8", 8},
    {"u8", 8},
    {"f16", 16},
});

template <typename T>
absl::StatusOr<std::vector<double>> ConvertExactly(std::span<const std::byte> bytes) {
  std::vector<double> values(bytes.size() / sizeof(T));
  for (size_t i = 0; i < values.size(); ++i) {
    T value;
    std::memcpy(&value, &bytes[i * sizeof(T)], sizeof(T));
    values[i] = static_cast<double>(value);
    if (static_cast<long double>(values[i]) != value && !std::isnan(values[i])) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "float64 cannot hold the value %.21g: round the array with astype('float64')",
          static_cast<long double>(value)));
    }
  }
  return values;
}

}  // namespace

std::optional<Element> ElementOf(std::string_view code) {
  const auto* element = std::ranges::find(kElements, code, &Element::code);
  return element == kElements.end() ? std::nullopt : std::optional(*element);
}

Element ElementOf(DataType type) {
  return *std::ranges::find(kElements, std::optional(type), &Element::type);
}

absl::StatusOr<std::vector<double>> Widen(const Element& element,
                                          std::span<const std::byte> bytes) {
  if (element.type) return ToFloat64(PointsView(bytes, *element.type, 1));
  if (element.code == "i8") return ConvertExactly<int64_t>(bytes);
  if (element.code == "u8") return ConvertExactly<uint64_t>(bytes);
  return ConvertExactly<long double>(bytes);
}

}  // namespace vernier::io
