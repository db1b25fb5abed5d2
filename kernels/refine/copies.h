// Keeps equal rows from making a search quadratic.
//
// No bound on distance can part equal rows, so a filter would pass every copy to every query near
// them. But copies come in the order of their ids, and only the first few live ones can be in
// a list.
#pragma once

#include <cstdint>

#include "kernels/atomic.h"
#include "kernels/batch.h"
#include "kernels/copies.h"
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

VERNIER_INLINE int64_t StartOfRun(const int64_t* runs, int64_t i) {
  return PartitionPoint(i, [&](int64_t j) { return runs[j] < runs[i]; });
}

// Lists the rows that have many copies. Waits for the device.
template <typename T, typename Backend>
Copies ListCopies(Backend& device, PointsView points) {
  static constexpr int32_t kMany = 32;
  if (points.rows <= kMany) return {};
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
  const int64_t* runs = run_numbers.data();
  const Array<int64_t> choices(device, points.rows + 1);  // So that the last sum counts them all.
  int64_t* chosen = choices.data();
  ForEach(device, choices.size(), [=] VERNIER_KERNEL(int64_t i) {
    const int64_t probe = i < points.rows ? StartOfRun(runs, i) + kMany : i;
    chosen[i] = probe < points.rows && runs[probe] == runs[i] ? 1 : 0;
  });

  const Array<int64_t> place_numbers = device.ExclusiveSum(choices);
  const int64_t count = place_numbers.Read(points.rows);
  if (count == 0) return {};
  Copies copies{{device, count}, {device, count}};
  const int64_t* places = place_numbers.data();
  int32_t* listed = copies.rows.data();
  int32_t* earlier = copies.earlier.data();
  ForEach(device, points.rows, [=] VERNIER_KERNEL(int64_t i) {
    if (chosen[i] == 0) return;
    listed[places[i]] = rows[i];
    earlier[places[i]] = static_cast<int32_t>(i - StartOfRun(runs, i));
  });
  return copies;
}

// For each of the listed copies, how many of those before it in the list are live.
template <typename Backend>
Array<int64_t> CountLiveBefore(Backend& device, const Copies& copies, Target target) {
  const Array<int64_t> flags(device, copies.rows.size());
  const int32_t* rows = copies.rows.data();
  int64_t* live = flags.data();
  ForEach(device, flags.size(),
          [=] VERNIER_KERNEL(int64_t i) { live[i] = target.IsLive(rows[i]) ? 1 : 0; });
  return device.ExclusiveSum(flags);
}

// The bitmap of the live rows that have at most `most` live copies before them.
template <typename Backend>
Array<uint32_t> KeepFirstCopies(Backend& device, const Copies& copies, Target target,
                                int64_t most) {
  Array<uint32_t> bitmap(device, CeilDiv(target.points.rows, 32));
  uint32_t* words = bitmap.data();
  ForEach(device, bitmap.size(), [=] VERNIER_KERNEL(int64_t word) {
    const auto rows_left = static_cast<int>(Min<int64_t>(target.points.rows - 32 * word, 32));
    words[word] = target.live != nullptr ? target.live[word] : FirstLanes(rows_left);
  });

  const Array<int64_t> live_before =
      target.live != nullptr ? CountLiveBefore(device, copies, target) : Array<int64_t>();
  const int64_t* before = live_before.data();
  const int32_t* rows = copies.rows.data();
  const int32_t* earlier = copies.earlier.data();
  ForEach(device, copies.rows.size(), [=] VERNIER_KERNEL(int64_t i) {
    if ((before != nullptr ? before[i] - before[i - earlier[i]] : earlier[i]) <= most) return;
    AtomicRef<uint32_t>(words[rows[i] / 32]).fetch_and(~(1U << (rows[i] % 32)), kRelaxed);
  });
  return bitmap;
}

}  // namespace vernier::kernels
