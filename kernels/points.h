// Rows of coordinates.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/portable.h"

namespace vernier::kernels {

inline constexpr int kMaxDimension = 1 << 22;

enum class DataType : uint8_t { kFloat32, kFloat64 };

VERNIER_INLINE constexpr int64_t SizeOf(DataType type) {
  return type == DataType::kFloat32 ? 4 : 8;
}

template <typename T>
inline constexpr DataType kTypeOf = sizeof(T) == 4 ? DataType::kFloat32 : DataType::kFloat64;

// Row-major points that something else owns. `data` is aligned for its type.
struct PointsView {
  const void* data = nullptr;
  DataType type = DataType::kFloat32;
  int64_t rows = 0;
  int dim = 0;

  VERNIER_INLINE int64_t bytes() const { return rows * dim * SizeOf(type); }

  template <typename T>
  VERNIER_INLINE const T* Row(int64_t row) const {
    return static_cast<const T*>(data) + row * dim;
  }

  // One value of either type. Inner loops use Row, which needs no branch.
  VERNIER_INLINE double At(int64_t row, int axis) const {
    return type == DataType::kFloat32 ? Row<float>(row)[axis] : Row<double>(row)[axis];
  }

  PointsView Slice(int64_t first, int64_t count) const {
    return {static_cast<const std::byte*>(data) + first * dim * SizeOf(type), type, count, dim};
  }
};

// Calls `body` with a float or a double, whichever `type` names.
template <typename Body>
decltype(auto) WithType(DataType type, const Body& body) {
  return type == DataType::kFloat32 ? body(float{}) : body(double{});
}

}  // namespace vernier::kernels
