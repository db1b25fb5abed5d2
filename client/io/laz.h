// Decompresses LAZ. The build has laz.cc where it finds LASzip, and otherwise no_laz.cc.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "client/io/blocks.h"
#include "client/io/source.h"

namespace vernier::io {

inline constexpr int64_t kLazRecordSize = 17;

// The `count` points of the file at whose start the source is. Each record is the start of a LAS
// record, with its coordinates, intensity and class in their places.
absl::StatusOr<Blocks> Decompress(Source& source, int64_t count);

}  // namespace vernier::io
