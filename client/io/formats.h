// Tells the formats apart.
#pragma once

#include <string>

#include "client/io/row_reader.h"
#include "client/io/source.h"

namespace vernier::io {

// Reads `source`, which must outlive the result, as its first bytes or else `path` imply.
RowReaderOr OpenFormat(Source& source, const std::string& path, const ReadOptions& options);

}  // namespace vernier::io
