// Partial results, and how they are joined in an order that depends on their number alone.
#pragma once

#include <cstdint>
#include <utility>

#include "kernels/memory.h"
#include "kernels/portable.h"
#include "kernels/team.h"

namespace vernier::kernels {

// How many partial results one pass may leave.
template <typename Backend>
inline constexpr int64_t kMaxPartials = Backend::kScratchCandidates / 16;

// A partial result has a `+`, whose identity is its default value, and an overload of this.
template <typename Team, typename Values>
VERNIER_INLINE double JoinLanes(Team team, const Values& values, double /*overload*/) {
  return team.Reduce([&](int lane) { return values[lane]; }, Add{});
}

// The join of value(0) ... value(count - 1). Lane i % 32 takes i.
template <typename Team, typename Values>
VERNIER_INLINE auto JoinEach(Team team, int64_t count, const Values& value) {
  using Partial = decltype(value(0));
  const auto joined = team.Map(kLanes, [&](int lane) {
    Partial mine{};
    for (int64_t i = lane; i < count; i += kLanes) mine = mine + value(i);
    return mine;
  });
  return JoinLanes(team, joined, Partial{});
}

// Joins each row of a matrix into one value. A round adds 21 to the longest chain of additions, and
// divides the columns by 512.
template <typename Backend, typename Partial>
Array<Partial> JoinRows(Backend& device, const Partial* matrix, int64_t columns, int64_t rows) {
  static constexpr int64_t kSpan = 16 * kLanes;
  const int64_t spans = CeilDiv(columns, kSpan);
  Array<Partial> joined(device, rows * spans);
  Partial* out = joined.data();
  ForEachTeam(device, joined.size(), [=] VERNIER_KERNEL(auto team, int64_t i) {
    const int64_t first = i % spans * kSpan;
    const Partial* span = matrix + i / spans * columns + first;
    const Partial whole =
        JoinEach(team, Min(kSpan, columns - first), [&](int64_t j) { return span[j]; });
    team.Once([&] { out[i] = whole; });
  });
  if (spans == 1) return joined;
  return JoinRows<Backend, Partial>(device, out, spans, rows);
}

template <typename Backend, typename Partial>
Array<Partial> JoinRows(Backend& device, Array<Partial> matrix, int64_t rows) {
  if (matrix.size() == rows) return matrix;
  return JoinRows(device, matrix.data(), matrix.size() / rows, rows);
}

// Adds the sum of each row of `matrix` to its element of `sums`.
template <typename Backend>
void AddRows(Backend& device, Array<double> matrix, int64_t rows, double* sums) {
  const Array<double> joined = JoinRows(device, std::move(matrix), rows);
  const double* each = joined.data();
  ForEach(device, rows, [=] VERNIER_KERNEL(int64_t row) { sums[row] += each[row]; });
}

// The sum of at least one value. Waits for the device.
template <typename Backend>
double TotalOf(Backend& device, Array<double> values) {
  return JoinRows(device, std::move(values), 1).Read(0);
}

}  // namespace vernier::kernels
