// The rows of a segment that many others equal. See refine/copies.h.
#pragma once

#include <cstdint>

#include "kernels/memory.h"

namespace vernier::kernels {

struct Copies {
  int64_t bytes() const { return rows.bytes() + earlier.bytes(); }

  Array<int32_t> rows;     // Equal ones lie together, ascending. Empty if no row has many copies.
  Array<int32_t> earlier;  // For each of those, how many equal ones lie just before it.
};

}  // namespace vernier::kernels
