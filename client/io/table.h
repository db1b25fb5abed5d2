// Text tables: CSV, TSV, XYZ and the like.
#pragma once

#include "client/io/row_reader.h"
#include "client/io/source.h"

namespace vernier::io {

// `xyz` says that a table with no header starts with x, y and z.
RowReaderOr OpenTable(Source& source, const ReadOptions& options, bool xyz);

}  // namespace vernier::io
