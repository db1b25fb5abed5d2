// The ASPRS LiDAR format, versions 1.0 to 1.4, and its compressed form, LAZ.
#pragma once

#include <string_view>

#include "client/io/row_reader.h"
#include "client/io/source.h"

namespace vernier::io {

inline constexpr std::string_view kLasMagic = "LASF";

// The columns are x, y and z, scaled and offset to float64, intensity and classification.
RowReaderOr OpenLas(Source& source, const ReadOptions& options);

}  // namespace vernier::io
