// Copies of rows, transformed or not.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "kernels/memory.h"
#include "kernels/metric/formula.h"
#include "kernels/metric/transform.h"
#include "kernels/points.h"
#include "kernels/team.h"

namespace vernier::kernels {

template <typename T, typename Backend>
void PrepareRows(Backend& device, PointsView points, Formula formula, double* out) {
  if (formula.transform == Transform::kNone) {  // Value by value, so that short rows coalesce too.
    const T* values = points.Row<T>(0);
    return ForEach(device, points.rows * points.dim,
                   [=] VERNIER_KERNEL(int64_t i) { out[i] = values[i]; });
  }
  const int width = formula.Width(points.dim);
  ForEachRow(device, points.rows, points.dim, [=] VERNIER_KERNEL(auto team, int64_t row) {
    WithTransformed(team, formula, points.Row<T>(row), points.dim, [&](const auto& value) {
      team.ForEach(width, [&](int64_t i) { out[row * width + i] = value(static_cast<int>(i)); });
    });
  });
}

template <typename Backend>
void WhitenRows(Backend& device, PointsView points, Formula formula, const double* origin,
                double* out) {  // NOLINT(readability-non-const-parameter): the kernel writes.
  ForEach(device, points.rows * points.dim, [=] VERNIER_KERNEL(int64_t i) {
    const int64_t row = i / points.dim;
    const auto gap = [&](int axis) { return points.At(row, axis) - origin[axis]; };
    const double value =
        Whitened(formula.fold, formula.weights, points.dim, gap, static_cast<int>(i % points.dim));
    out[i] = fabs(value) < kInfinity ? value : kInfinity;
  });
}

template <typename Backend>
void GatherRows(Backend& device, PointsView points, const Array<int64_t>& rows, std::byte* out) {
  const int64_t words = points.dim * SizeOf(points.type) / 4;
  const auto* from = static_cast<const uint32_t*>(points.data);
  auto* to = reinterpret_cast<uint32_t*>(out);
  const int64_t* chosen = rows.data();
  ForEach(device, rows.size() * words,
          [=] VERNIER_KERNEL(int64_t i) { to[i] = from[chosen[i / words] * words + i % words]; });
}

}  // namespace vernier::kernels
