// Replaces each value by its rank in its row, counting from 1. Ties share the mean of their ranks,
// which float32 holds exactly in any dimension.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/memory.h"
#include "kernels/points.h"
#include "kernels/portable.h"

namespace vernier::kernels {

static_assert(2 * kMaxDimension <= 1 << 24);

// Up to here, comparing all of a row's pairs beats sorting it.
inline constexpr int kMaxCountedRow = 256;

VERNIER_INLINE float MeanRank(int below, int not_above) {
  return static_cast<float>(below + not_above + 1) / 2;
}

template <typename T, typename Backend>
void RankByCounting(Backend& device, PointsView points,
                    float* out) {  // NOLINT(readability-non-const-parameter): the kernel writes.
  ForEach(device, points.rows * points.dim, [=] VERNIER_KERNEL(int64_t i) {
    const T* row = points.Row<T>(i / points.dim);
    const T value = row[i % points.dim];
    int below = 0;
    int not_above = 0;
    for (int axis = 0; axis < points.dim; ++axis) {
      below += row[axis] < value ? 1 : 0;
      not_above += row[axis] <= value ? 1 : 0;
    }
    out[i] = MeanRank(below, not_above);
  });
}

// Sorting these orders the values of every row at once.
struct alignas(16) RankCell {
  VERNIER_INLINE friend bool operator<(const RankCell& a, const RankCell& b) {
    return a.row != b.row ? a.row < b.row : a.value < b.value;
  }

  double value;
  int32_t row;
  int32_t axis;
};

template <typename Backend>
void RankBySorting(Backend& device, PointsView points,
                   float* out) {  // NOLINT(readability-non-const-parameter): the kernel writes.
  const int dim = points.dim;
  Array<RankCell> cells(device, points.rows * dim);
  RankCell* all = cells.data();
  ForEach(device, cells.size(), [=] VERNIER_KERNEL(int64_t i) {
    const auto row = static_cast<int32_t>(i / dim);
    const auto axis = static_cast<int32_t>(i % dim);
    all[i] = {points.At(row, axis), row, axis};
  });
  device.Sort(cells);
  ForEach(device, cells.size(), [=] VERNIER_KERNEL(int64_t i) {
    const double value = all[i].value;
    const int64_t first = i / dim * dim;
    out[first + all[i].axis] =
        MeanRank(PartitionPoint(dim, [&](int j) { return all[first + j].value < value; }),
                 PartitionPoint(dim, [&](int j) { return all[first + j].value <= value; }));
  });
}

template <typename Backend>
void RankRows(Backend& device, PointsView points, float* out) {
  if (points.dim <= kMaxCountedRow) {
    return WithType(points.type, [&]<typename T>(T) { RankByCounting<T>(device, points, out); });
  }
  const int64_t step = CeilDiv(Backend::kScratchCandidates / 16, points.dim);
  for (int64_t first = 0; first < points.rows; first += step) {
    RankBySorting(device, points.Slice(first, std::min(step, points.rows - first)),
                  out + first * points.dim);
  }
}

}  // namespace vernier::kernels
