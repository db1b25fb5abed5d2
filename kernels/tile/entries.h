// Where a matrix's entries go, and in what form.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "kernels/atomic.h"
#include "kernels/points.h"
#include "kernels/portable.h"

namespace vernier::kernels {

struct MatrixForm {
  DataType type = DataType::kFloat32;
  bool paired = false;      // Only row i with column i, as a matrix of one column.
  bool similarity = false;  // 1 / (1 + distance).
};

// A sink for ForEachPair.
struct Entries {
  MatrixForm form;
  std::byte* out;
  int64_t columns;
  uint32_t* overflowed;

  VERNIER_INLINE void operator()(int64_t row, int32_t column, double distance) const {
    // The similarity at a distance past float64 is 0, or within a subnormal of it.
    const double entry = form.similarity ? 1 / (1 + distance) : distance;
    if (form.type == DataType::kFloat32) {
      Store(row, column, static_cast<float>(entry));
    } else {
      Store(row, column, entry);
    }
  }

  template <typename T>
  VERNIER_INLINE void Store(int64_t row, int32_t column, T entry) const {
    reinterpret_cast<T*>(out)[row * columns + column] = entry;
    if (std::isinf(entry)) AtomicOr(*overflowed, 1);
  }
};

}  // namespace vernier::kernels
