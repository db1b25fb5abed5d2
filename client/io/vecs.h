// The TEXMEX formats, in which each row is its 32-bit length and then its values.
#pragma once

#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "client/points.h"

namespace vernier::io {

// The type of the values, for ".fvecs", ".bvecs" or ".ivecs".
std::optional<DataType> VecsType(std::string_view extension);

absl::StatusOr<Points> ParseVecs(std::string_view bytes, DataType type);

}  // namespace vernier::io
