// NumPy's array format, versions 1 to 3.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "client/io/row_reader.h"
#include "client/io/source.h"

namespace vernier::io {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Reads a 1-D or 2-D array of any real type, in either byte order and either layout. Booleans
// become uint8; 64-bit integers and long doubles become float64, and are refused if that rounds.
RowReaderOr OpenNpy(Source& source, const ReadOptions& options, bool transposed);

// What precedes the values of a C-ordered array. `descr` is a Python literal, such as "'<f8'". The
// length does not depend on the extents in `shape`, so a writer can fill them in last.
std::string NpyHeader(std::string_view descr, std::span<const int64_t> shape);

}  // namespace vernier::io
