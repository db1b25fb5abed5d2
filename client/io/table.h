// Text tables: CSV, TSV, XYZ and the like.
#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "client/io/read.h"

namespace vernier::io {

// `xyz` says that a table with no header starts with x, y and z.
absl::StatusOr<PointFile> ParseTable(std::string_view text, const ReadOptions& options, bool xyz);

}  // namespace vernier::io
