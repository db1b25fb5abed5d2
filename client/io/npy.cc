#include "client/io/npy.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"

namespace vernier::io {
namespace {

using Bytes = std::span<const std::byte>;

// Converts to float64 a type that the API does not take.
template <typename T>
absl::StatusOr<Points> ConvertExactly(Bytes bytes, int64_t columns) {
  static_assert(std::numeric_limits<long double>::digits >= 64, "It must hold any T.");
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
  return Points(std::move(values), columns);
}

struct Element {
  std::string_view code;  // NumPy's, without the byte order.
  int size = 0;
  DataType type = DataType::kFloat64;
  absl::StatusOr<Points> (*convert)(Bytes, int64_t) = nullptr;
};

constexpr auto kElements = std::to_array<Element>({
    {"f2", 2, DataType::kFloat16},
    {"f4", 4, DataType::kFloat32},
    {"f8", 8, DataType::kFloat64},
    {"b1", 1, DataType::kUint8},
    {"i1", 1, DataType::kInt8},
    {"u1", 1, DataType::kUint8},
    {"i2", 2, DataType::kInt16},
    {"u2", 2, DataType::kUint16},
    {"i4", 4, DataType::kInt32},
    {"u4", 4, DataType::kUint32},
    {"i8", 8, DataType::kFloat64, ConvertExactly<int64_t>},
    {"u8", 8, DataType::kFloat64, ConvertExactly<uint64_t>},
    {"f16", 16, DataType::kFloat64, ConvertExactly<long double>},
});

struct Header {
  Element element;
  bool big_endian = false;
  bool fortran_order = false;
  int64_t rows = 1;
  int64_t columns = 1;
};

absl::Status Damaged() { return absl::InvalidArgumentError("the .npy header is damaged"); }

// The rest of a Python dictionary, from the value of `key` on. Empty if there is no such key.
std::string_view ValueOf(std::string_view dictionary, std::string_view key) {
  const size_t colon = dictionary.find(':', dictionary.find(key));
  if (colon == std::string_view::npos) return {};
  return dictionary.substr(
      std::min(dictionary.find_first_not_of(' ', colon + 1), dictionary.size()));
}

absl::Status ParseDescr(std::string_view value, Header& header) {
  if (value.starts_with('[')) {
    return absl::InvalidArgumentError("the array is structured: save its fields as a 2-D array");
  }
  if (value.size() < 3) return Damaged();
  std::string_view code = value.substr(1, value.find(value.front(), 1) - 1);
  header.big_endian = code.starts_with('>');
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);

  const auto* element = std::ranges::find(kElements, code, &Element::code);
  if (element == kElements.end()) {
    return absl::InvalidArgumentError(
        absl::StrFormat("the array holds %s, not real numbers",
                        code.starts_with('O')   ? "pickled Python objects"
                        : code.starts_with('c') ? "complex numbers"
                                                : "values of the type " + internal::Quote(code)));
  }
  header.element = *element;
  return absl::OkStatus();
}

absl::Status ParseShape(std::string_view value, Header& header) {
  const size_t close = value.find(')');
  if (!value.starts_with('(') || close == std::string_view::npos) return Damaged();
  std::vector<int64_t> shape;
  for (std::string& text : internal::Split(value.substr(1, close - 1), ',')) {
    if (text.empty()) continue;
    if (text.ends_with('L')) text.pop_back();  // As Python 2 wrote it.
    shape.push_back(internal::ParseNumber<int64_t>(text).value_or(-1));
    if (shape.back() < 0) return Damaged();
  }
  if (shape.empty() || shape.size() > 2 || shape.back() == 0) {
    return absl::InvalidArgumentError(
        absl::StrFormat("the array has the shape %s: reshape it to (points, coordinates)",
                        value.substr(0, close + 1)));
  }
  header.rows = shape.size() == 2 ? shape.front() : 1;
  header.columns = shape.back();
  return absl::OkStatus();
}

// Leaves the array's values in `bytes`.
absl::StatusOr<Header> ConsumeHeader(std::string_view& bytes) {
  if (!bytes.starts_with(kNpyMagic)) {
    return absl::InvalidArgumentError("this is not a .npy file: it lacks NumPy's header");
  }
  constexpr size_t kLengthAt = 8;
  if (bytes.size() < kLengthAt + sizeof(uint32_t)) return Damaged();
  const int version = static_cast<uint8_t>(bytes[kNpyMagic.size()]);
  if (version < 1 || version > 3) {
    return absl::InvalidArgumentError(absl::StrFormat("the .npy version %d is unknown", version));
  }
  const size_t length_size = version == 1 ? 2 : 4;
  uint32_t length = 0;
  std::memcpy(&length, &bytes[kLengthAt], length_size);
  bytes.remove_prefix(kLengthAt + length_size);
  if (bytes.size() < length) return Damaged();
  const std::string_view dictionary = bytes.substr(0, length);
  bytes.remove_prefix(length);

  Header header;
  VERNIER_RETURN_IF_ERROR(ParseDescr(ValueOf(dictionary, "descr"), header));
  VERNIER_RETURN_IF_ERROR(ParseShape(ValueOf(dictionary, "shape"), header));
  const std::string_view order = ValueOf(dictionary, "fortran_order");
  header.fortran_order = order.starts_with("True");
  if (!header.fortran_order && !order.starts_with("False")) return Damaged();
  return header;
}

Contents SwapBytes(std::string_view bytes, int size) {
  const auto swapped = std::make_shared<std::string>(bytes);
  for (auto value = swapped->begin(); value != swapped->end(); value += size) {
    std::reverse(value, value + size);
  }
  return {.bytes = *swapped, .owner = swapped};
}

}  // namespace

absl::StatusOr<Points> ParseNpy(const Contents& contents) {
  Contents values = contents;
  VERNIER_ASSIGN_OR_RETURN(const Header header, ConsumeHeader(values.bytes));
  const Element& element = header.element;

  int64_t size = 0;
  if (__builtin_mul_overflow(header.columns, element.size, &size) ||
      __builtin_mul_overflow(header.rows, size, &size) || size != std::ssize(values.bytes)) {
    return absl::InvalidArgumentError(
        absl::StrFormat("the header promises %d x %d values of %d bytes, but %d bytes follow it",
                        header.rows, header.columns, element.size, values.bytes.size()));
  }
  if (header.big_endian) values = SwapBytes(values.bytes, element.size);

  const bool transposed = header.fortran_order && header.rows > 1;
  const int64_t stored_columns = transposed ? header.rows : header.columns;
  const Bytes bytes = std::as_bytes(std::span(values.bytes));
  Points points(PointsView(bytes, element.type, stored_columns), values.owner);
  if (element.convert != nullptr) {
    VERNIER_ASSIGN_OR_RETURN(points, element.convert(bytes, stored_columns));
  }
  return transposed ? Transpose(points) : points;
}

std::string NpyHeader(std::string_view descr, std::span<const int64_t> shape) {
  std::string dictionary =
      absl::StrFormat("{'descr': %s, 'fortran_order': False, 'shape': (", descr);
  for (const int64_t extent : shape) absl::StrAppendFormat(&dictionary, "%19d,", extent);
  dictionary += ")}";

  constexpr size_t kPrefixSize = 10;
  constexpr size_t kAlignment = 64;
  dictionary.append(kAlignment - 1 - (kPrefixSize + dictionary.size()) % kAlignment, ' ') += '\n';
  const std::array version_and_length = {'\1', '\0', static_cast<char>(dictionary.size() & 255),
                                         static_cast<char>(dictionary.size() >> 8)};
  return std::string(kNpyMagic).append(version_and_length.data(), 4).append(dictionary);
}

}  // namespace vernier::io
