// The TEXMEX formats, in which each row is its 32-bit length and then its values.
#pragma once

#include <optional>
#include <string_view>

#include "client/io/row_reader.h"
#include "client/io/source.h"
#include "client/points.h"

namespace vernier::io {

// The type of the values, for ".fvecs", ".bvecs" or ".ivecs".
std::optional<DataType> VecsType(std::string_view extension);

RowReaderOr OpenVecs(Source& source, DataType type, const ReadOptions& options);

}  // namespace vernier::io
