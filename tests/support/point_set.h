// Rows of coordinates that a test owns.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>

#include "kernels/points.h"

namespace vernier::test {

// Row-major float32 or float64 points on the host. Converts to a view, as a string does.
class PointSet {
 public:
  PointSet() = default;
  // Leaves the values unset, so that the threads that fill a large set also fault its pages in.
  PointSet(kernels::DataType type, int64_t rows, int dim);
  // From at least one row.
  PointSet(kernels::DataType type, std::initializer_list<std::initializer_list<double>> rows);

  // Sets each value to `value(row, axis)`, rounded to `type`, in row-major order.
  template <typename Value>
  static PointSet Tabulate(kernels::DataType type, int64_t rows, int dim, const Value& value) {
    PointSet points(type, rows, dim);
    for (int64_t row = 0; row < rows; ++row) {
      for (int axis = 0; axis < dim; ++axis) points.Set(row, axis, value(row, axis));
    }
    return points;
  }

  kernels::DataType type() const { return view_.type; }
  int64_t rows() const { return view_.rows; }
  int dim() const { return view_.dim; }
  kernels::PointsView view() const { return view_; }
  operator kernels::PointsView() const { return view_; }  // NOLINT(google-explicit-constructor)
  std::span<const std::byte> bytes() const {
    return {values_.get(), static_cast<size_t>(view_.bytes())};
  }

  double At(int64_t row, int axis) const { return view_.At(row, axis); }

  // Rounds `value` to the set's type.
  void Set(int64_t row, int axis, double value) {
    kernels::WithType(type(), [&]<typename T>(T) {
      reinterpret_cast<T*>(values_.get())[row * dim() + axis] = static_cast<T>(value);
    });
  }

 private:
  std::unique_ptr<std::byte[]> values_;
  kernels::PointsView view_;
};

// The rows of `a`, then those of `b`, in the type of `a`.
PointSet Concatenate(kernels::PointsView a, kernels::PointsView b);

// `points` with columns of zeros added, up to `dim` in all.
PointSet PadColumns(kernels::PointsView points, int dim);

}  // namespace vernier::test
