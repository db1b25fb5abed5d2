// Decompresses LAZ. The build has laz.cc where it finds LASzip, and otherwise no_laz.cc.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "client/io/blocks.h"
#include "client/io/source.h"

namespace vernier::io {

// Places in a LAS record, after its three coordinates.
inline constexpr int64_t kLasIntensityAt = 12;
inline constexpr int64_t kLasLegacyClassAt = 15;  // In its low 5 bits, before point format 6.
inline constexpr int64_t kLasClassAt = 16;

inline constexpr int64_t kLazRecordSize = kLasClassAt + 1;

// The `count` points of `source`, which allows seeking from its start. Each record is the start of
// a LAS record, with its coordinates, intensity and class in their places.
absl::StatusOr<Blocks> Decompress(Source& source, int64_t count);

}  // namespace vernier::io
