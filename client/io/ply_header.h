// The header of a PLY file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/io/source.h"
#include "client/points.h"

namespace vernier::io {

struct PlyProperty {
  std::string name;
  DataType type = DataType::kFloat32;
  std::optional<DataType> length_type;  // Makes it a list of `type`.
};

struct PlyElement {
  std::string name;
  int64_t count = 0;
  std::vector<PlyProperty> properties;
};

struct PlyHeader {
  bool ascii = false;
  bool big_endian = false;
  int64_t lines = 0;
  std::vector<PlyElement> elements;  // In the order of the body.
};

// Leaves the source at the body.
absl::StatusOr<PlyHeader> ReadPlyHeader(Source& source);

}  // namespace vernier::io
