#include "client/io/npy.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"
#include "client/io/packed.h"

namespace vernier::io {
namespace {

// No bytes vouch for the width of an array with no rows.
constexpr int64_t kMaxEmptyWidth = 1 << 22;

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

  const std::optional<Element> element = ElementOf(code == "b1" ? "u1" : code);
  if (!element) {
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

absl::StatusOr<Header> ReadHeader(Source& source) {
  VERNIER_ASSIGN_OR_RETURN(const std::string_view start, source.Take(kNpyMagic.size() + 2));
  if (!start.starts_with(kNpyMagic)) {
    return absl::InvalidArgumentError("this is not a .npy file: it lacks NumPy's header");
  }
  if (start.size() < kNpyMagic.size() + 2) return Damaged();
  const int version = static_cast<uint8_t>(start[kNpyMagic.size()]);
  if (version < 1 || version > 3) {
    return absl::InvalidArgumentError(absl::StrFormat("the .npy version %d is unknown", version));
  }
  VERNIER_ASSIGN_OR_RETURN(const std::string_view size, source.Take(version == 1 ? 2 : 4));
  if (size.empty()) return Damaged();
  uint32_t length = 0;
  std::memcpy(&length, size.data(), size.size());
  VERNIER_ASSIGN_OR_RETURN(const std::string_view dictionary,
                           source.Take(std::min<int64_t>(length, kBatchBytes)));
  if (dictionary.size() < length) return Damaged();

  Header header;
  VERNIER_RETURN_IF_ERROR(ParseDescr(ValueOf(dictionary, "descr"), header));
  VERNIER_RETURN_IF_ERROR(ParseShape(ValueOf(dictionary, "shape"), header));
  const std::string_view order = ValueOf(dictionary, "fortran_order");
  header.fortran_order = order.starts_with("True");
  if (!header.fortran_order && !order.starts_with("False")) return Damaged();
  return header;
}

}  // namespace

RowReaderOr OpenNpy(Source& source, const ReadOptions& options, bool transposed) {
  VERNIER_ASSIGN_OR_RETURN(Header header, ReadHeader(source));
  if (transposed) {
    if (header.rows == 0) return absl::InvalidArgumentError("it has no rows to transpose");
    std::swap(header.rows, header.columns);
    header.fortran_order = !header.fortran_order;
  }
  Extent extent = {.count = header.rows, .slack = 0};
  if (__builtin_mul_overflow(header.columns, header.element.size, &extent.size) ||
      (header.rows == 0 && header.columns > kMaxEmptyWidth)) {
    return Damaged();
  }
  const bool by_column = header.fortran_order && header.rows > 1 && header.columns > 1;
  VERNIER_ASSIGN_OR_RETURN(Blocks blocks, by_column
                                              ? ColumnMajor(source, extent, header.element.size)
                                              : RowMajor(source, extent));
  return OpenPacked({.record_size = extent.size,
                     .big_endian = header.big_endian,
                     .fields = {{.element = header.element, .count = header.columns}},
                     .blocks = std::move(blocks)},
                    options);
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
