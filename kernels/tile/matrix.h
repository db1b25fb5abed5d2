// Distance matrices.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "kernels/atomic.h"
#include "kernels/batch.h"
#include "kernels/memory.h"
#include "kernels/points.h"
#include "kernels/tile/pairs.h"

namespace vernier::kernels {

struct MatrixSink {
  std::byte* out;
  DataType type;
  int64_t columns;
  uint32_t* overflowed;

  VERNIER_INLINE void operator()(int64_t row, int32_t column, double distance) const {
    const int64_t at = row * columns + column;
    if (type == DataType::kFloat32) {
      Store<float>(at, distance);
    } else {
      Store<double>(at, distance);
    }
  }

  template <typename T>
  VERNIER_INLINE void Store(int64_t at, double distance) const {
    const auto value = static_cast<T>(distance);
    reinterpret_cast<T*>(out)[at] = value;
    if (std::isinf(value)) AtomicSetBit(overflowed, 0);
  }
};

template <typename Backend>
bool WriteMatrix(Backend& device, const Batch& batch, PointsView columns, DataType type,
                 std::byte* out) {
  const auto overflowed = Array<uint32_t>::Zeros(device, 1);
  // Always rough, whatever the shape, so that an entry's bits do not depend on its neighbours.
  const PairBlock block{batch, {.size = batch.size}, columns, 1, true};
  ForEachPair(device, block, MatrixSink{out, type, columns.rows, overflowed.data()});
  return overflowed.Read(0) == 0;
}

}  // namespace vernier::kernels
