// Keeps equal rows from making a search quadratic.
//
// No bound on distance can part equal rows, so a filter would pass every copy to every query near
// them. But copies come in the order of their ids, and only the first few can be in a list.
#pragma once

#include <cstdint>

#include "kernels/atomic.h"
#include "kernels/memory.h"
#include "kernels/metric/transform.h"
#include "kernels/points.h"
#include "kernels/team.h"

namespace vernier::kernels {

// Sorts the rows by a hash, which brings equal ones together, in order. A collision may part them
// again, and then they are only counted short.
template <typename T, typename Backend>
Array<int32_t> SortByHash(Backend& device, PointsView points) {
  Array<uint32_t> hashes(device, points.rows);
  Array<int32_t> order(device, points.rows);
  uint32_t* hash = hashes.data();
  int32_t* rows = order.data();
  ForEachRow(device, points.rows, points.dim, [=] VERNIER_KERNEL(auto team, int64_t row) {
    constexpr uint64_t kGolden = 0x9E3779B97F4A7C15;
    const double sum = Sum(team, points.dim, [&](int axis) {
      const uint64_t bits = (BitCast<uint64_t>(double{points.Row<T>(row)[axis]}) + axis) * kGolden;
      const uint64_t mixed = (bits ^ bits >> 32) * kGolden;
      return BitCast<double>(mixed >> 12 | BitCast<uint64_t>(1.0));
    });
    team.Once([&] {
      hash[row] = BitCast<uint64_t>(sum) * kGolden >> 32;
      rows[row] = static_cast<int32_t>(row);
    });
  });
  device.Sort(hashes, order, 32);
  return order;
}

// For each row, how many equal rows come before it, at least. Empty if no row has many.
template <typename T, typename Backend>
Array<int32_t> CountEarlierCopies(Backend& device, PointsView points) {
  static constexpr int32_t kMany = 32;
  const Array<int32_t> order = SortByHash<T>(device, points);
  const int32_t* rows = order.data();
  const Array<int64_t> changes(device, points.rows);
  int64_t* changed = changes.data();  // Between each row and the next.
  ForEach(device, points.rows, [=] VERNIER_KERNEL(int64_t i) {
    const T* row = points.Row<T>(rows[i]);
    const int32_t next_row = rows[Min(i + 1, points.rows - 1)];
    const T* next = points.Row<T>(next_row);
    int axis = 0;
    while (axis < points.dim && row[axis] == next[axis]) ++axis;
    changed[i] = axis < points.dim || next_row <= rows[i] ? 1 : 0;
  });

  const Array<int64_t> run_numbers = device.ExclusiveSum(changes);
  Array<int32_t> copies(device, points.rows);
  const auto flag = Array<uint32_t>::Zeros(device, 1);
  const int64_t* runs = run_numbers.data();
  int32_t* earlier = copies.data();
  uint32_t* many = flag.data();
  ForEach(device, points.rows, [=] VERNIER_KERNEL(int64_t i) {
    const int64_t first = PartitionPoint(i, [&](int64_t j) { return runs[j] < runs[i]; });
    earlier[rows[i]] = static_cast<int32_t>(i - first);
    if (i - first == kMany) AtomicOr(*many, 1);
  });
  if (flag.Read(0) == 0) return {};
  return copies;
}

// The bitmap of the rows that have at most `most` copies before them.
template <typename Backend>
Array<uint32_t> KeepFirstCopies(Backend& device, const Array<int32_t>& copies, int64_t most) {
  const int64_t rows = copies.size();
  Array<uint32_t> bitmap(device, CeilDiv(rows, kLanes));
  const int32_t* earlier = copies.data();
  uint32_t* words = bitmap.data();
  ForEachTeam(device, bitmap.size(), [=] VERNIER_KERNEL(auto team, int64_t word) {
    const uint32_t kept = team.Vote([&](int lane) {
      return word * kLanes + lane < rows && earlier[word * kLanes + lane] <= most;
    });
    team.Once([&] { words[word] = kept; });
  });
  return bitmap;
}

}  // namespace vernier::kernels
