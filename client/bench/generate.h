// Made-up points.
#pragma once

#include <compare>
#include <cstdint>

#include "client/points.h"

namespace vernier::bench {

enum class Distribution : uint8_t {
  kNormal,
  kUniform,  // In the unit cube.
  kRatings,  // From 1 to 5 for about one value in sixteen, and otherwise 0.
};

struct Shape {
  Distribution distribution = Distribution::kNormal;
  int64_t rows = 0;
  int64_t dimension = 0;
  DataType type = DataType::kFloat32;  // Or kFloat64.

  auto operator<=>(const Shape&) const = default;
};

// Uses every core, whose number does not change the values.
Points Generate(const Shape& shape, uint64_t seed);

}  // namespace vernier::bench
