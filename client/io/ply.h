// The Stanford polygon format, as text or binary in either byte order.
#pragma once

#include "client/io/row_reader.h"
#include "client/io/source.h"

namespace vernier::io {

// The points are the vertices, whose columns are their properties other than lists. Text gives
// float64, with all its digits, whatever type the header declares. What follows them is not read.
RowReaderOr OpenPly(Source& source, const ReadOptions& options);

}  // namespace vernier::io
