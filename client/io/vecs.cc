#include "client/io/vecs.h"

#include <cstdint>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_format.h"

namespace vernier::io {

std::optional<DataType> VecsType(std::string_view extension) {
  if (extension == ".fvecs") return DataType::kFloat32;
  if (extension == ".bvecs") return DataType::kUint8;
  if (extension == ".ivecs") return DataType::kInt32;
  return std::nullopt;
}

absl::StatusOr<Points> ParseVecs(std::string_view bytes, DataType type) {
  std::vector<std::byte> values;
  values.reserve(bytes.size());
  int32_t dimension = 0;
  for (int64_t row = 0; !bytes.empty(); ++row) {
    int32_t length = 0;
    if (bytes.size() < sizeof(length)) {
      return absl::InvalidArgumentError(absl::StrFormat("the file ends inside row %d", row));
    }
    std::memcpy(&length, bytes.data(), sizeof(length));
    bytes.remove_prefix(sizeof(length));
    if (row == 0) dimension = length;
    if (length < 1 || length != dimension) {
      return absl::InvalidArgumentError(
          absl::StrFormat("row %d claims %d values: the file is damaged, or its rows are not %s",
                          row, length, NameOf(type)));
    }

    const size_t size = length * SizeOf(type);
    if (bytes.size() < size) {
      return absl::InvalidArgumentError(
          absl::StrFormat("the file ends inside row %d, which claims %d values", row, length));
    }
    const auto row_values = std::as_bytes(std::span(bytes).first(size));
    values.insert(values.end(), row_values.begin(), row_values.end());
    bytes.remove_prefix(size);
  }
  return Points(std::move(values), type, dimension);
}

}  // namespace vernier::io
