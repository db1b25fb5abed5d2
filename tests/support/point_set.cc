#include "tests/support/point_set.h"

namespace vernier::test {

using kernels::DataType;
using kernels::PointsView;

PointSet::PointSet(DataType type, int64_t rows, int dim) : view_{nullptr, type, rows, dim} {
  values_ = std::make_unique_for_overwrite<std::byte[]>(view_.bytes());
  view_.data = values_.get();
}

PointSet::PointSet(DataType type, std::initializer_list<std::initializer_list<double>> rows)
    : PointSet(Tabulate(type, std::ssize(rows), static_cast<int>(rows.begin()->size()),
                        [&](int64_t row, int axis) { return rows.begin()[row].begin()[axis]; })) {}

PointSet Concatenate(PointsView a, PointsView b) {
  return PointSet::Tabulate(a.type, a.rows + b.rows, a.dim, [&](int64_t row, int axis) {
    return row < a.rows ? a.At(row, axis) : b.At(row - a.rows, axis);
  });
}

PointSet PadColumns(PointsView points, int dim) {
  return PointSet::Tabulate(points.type, points.rows, dim, [&](int64_t row, int axis) {
    return axis < points.dim ? points.At(row, axis) : 0;
  });
}

}  // namespace vernier::test
