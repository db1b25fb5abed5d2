// Matrix entries between rows so long that each pair is work for many teams.
#pragma once

#include <cstdint>

#include "kernels/memory.h"
#include "kernels/points.h"
#include "kernels/team.h"
#include "kernels/tile/entries.h"
#include "kernels/tile/step.h"

namespace vernier::kernels {

// Both sides as the caller gave them, so that each value is read once and never copied.
template <typename T>
struct LongPairs {
  PointsView rows;
  PointsView columns;
  Entries entries;

  VERNIER_INLINE const T* Row(int64_t pair) const { return rows.Row<T>(pair / entries.columns); }
  VERNIER_INLINE const T* Column(int64_t pair) const {
    return columns.Row<T>(entries.form.paired ? pair : pair % entries.columns);
  }
};

// Writes `count` entries from `first`. A team folds a block of one pair; then one joins its blocks.
template <typename Steps, typename T, typename Backend>
void WriteLongPairs(Backend& device, LongPairs<T> pairs, Finish finish, int64_t first,
                    int64_t count) {
  const int dim = pairs.rows.dim;
  const auto blocks = static_cast<int>(CeilDiv(dim, kFoldBlock));
  const Array<double> partial(device, count * blocks);
  double* sums = partial.data();
  ForEachTeam(device, partial.size(), [=] VERNIER_KERNEL(auto team, int64_t i) {
    const int begin = static_cast<int>(i % blocks) * kFoldBlock;
    const T* a = pairs.Row(first + i / blocks) + begin;
    const T* b = pairs.Column(first + i / blocks) + begin;
    const auto step = [&](double sum, int axis) {
      return Steps::Step(sum, double{a[axis]}, double{b[axis]});
    };
    const double sum = team.Fold(Min(dim - begin, kFoldBlock), step, Steps{});
    team.Once([&] { sums[i] = sum; });
  });
  ForEachTeam(device, count, [=] VERNIER_KERNEL(auto team, int64_t i) {
    const int64_t pair = first + i;
    const auto join = [&](double sum, int block) { return Steps{}(sum, sums[i * blocks + block]); };
    const double sum = team.Fold(blocks, join, Steps{});
    const T* a = pairs.Row(pair);
    const T* b = pairs.Column(pair);
    // The squares of float32 gaps cannot underflow, so their zero needs no second look.
    const double distance = Steps::IsSound(sum) || sizeof(T) == sizeof(float)
                                ? Steps::Finished(finish, sum)
                                : Steps::Rescaled(
                                      team, finish, dim, [&](int axis) { return double{a[axis]}; },
                                      [&](int axis) { return double{b[axis]}; });
    const int64_t columns = pairs.entries.columns;
    team.Once(
        [&] { pairs.entries(pair / columns, static_cast<int32_t>(pair % columns), distance); });
  });
}

// For a formula that HasStep and has no transform, and two sides of one type.
template <typename Backend>
void WriteLongRows(Backend& device, PointsView rows, PointsView columns, const Formula& formula,
                   const Entries& entries) {
  constexpr int64_t kSumsAtOnce = int64_t{1} << 22;
  const int64_t step = kSumsAtOnce / CeilDiv(rows.dim, kFoldBlock);
  const int64_t count = rows.rows * entries.columns;
  for (int64_t first = 0; first < count; first += step) {
    WithSteps(formula, [&]<typename Steps>(Steps) {
      WithType(rows.type, [&]<typename T>(T) {
        WriteLongPairs<Steps>(device, LongPairs<T>{rows, columns, entries}, formula.finish, first,
                              Min(step, count - first));
      });
    });
  }
}

}  // namespace vernier::kernels
