// Groups sorted rows into leaves and leaves into nodes, and fits their boxes.
//
// A group is the largest cell of the curve that holds no more than kLanes items. Groups of a fixed
// count would be fuller, but they straddle cells: their boxes overlap, and a search opens twice as
// many.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/atomic.h"
#include "kernels/memory.h"
#include "kernels/team.h"
#include "kernels/tree/curve.h"
#include "kernels/tree/layout.h"
#include "kernels/tree/order.h"

namespace vernier::kernels {

// A cell of more than kLanes items must be cut where it parts, which is the shallowest of any
// kLanes boundaries in a row that lie inside it. This finds the cuts of the kLanes such windows
// that start at `base` and on, as bits from `base`. A window is the end of one word and the start
// of the next.
VERNIER_INLINE uint64_t CutsFrom(const Depth* depths, int64_t items, int64_t base) {
  const auto boundary = [&](int offset) {
    return uint32_t{depths[Min(base + offset, items - 1)]} << 6 | offset;
  };
  uint32_t tails[kLanes + 1];
  tails[kLanes] = UINT32_MAX;
  for (int i = kLanes - 1; i >= 0; --i) tails[i] = Min(tails[i + 1], boundary(i));
  uint64_t cuts = 0;
  uint32_t head = UINT32_MAX;
  for (int i = 0; i < kLanes; ++i) {
    if (base + i + kLanes <= items) cuts |= uint64_t{1} << (Min(tails[i], head) & 63);
    head = Min(head, boundary(kLanes + i));
  }
  return cuts;
}

struct Groups {
  Array<int32_t> firsts;  // Each group's first item.
  Array<Depth> depths;    // Between it and the group before.
};

// Groups the items `by_cell`, or else kLanes at a time.
template <typename Backend>
Groups GroupItems(Backend& device, const Array<Depth>& between, bool by_cell) {
  const Depth* depths = between.data();
  const int64_t items = between.size();
  const int64_t words = CeilDiv(items, kLanes);
  const auto start_bits = Array<uint32_t>::Zeros(device, words + 1);
  const Array<int64_t> start_counts(device, words + 1);
  uint32_t* bits = start_bits.data();
  int64_t* counts = start_counts.data();
  ForEach(device, words, [=] VERNIER_KERNEL(int64_t word) {
    const uint64_t cuts = by_cell ? CutsFrom(depths, items, word * kLanes) : 1;
    AtomicOr(bits[word], static_cast<uint32_t>(cuts) | (word == 0 ? 1 : 0));
    AtomicOr(bits[word + 1], static_cast<uint32_t>(cuts >> kLanes));
  });
  ForEach(device, words + 1,
          [=] VERNIER_KERNEL(int64_t word) { counts[word] = CountBits(bits[word]); });

  const Array<int64_t> groups_before = device.ExclusiveSum(start_counts);
  const int64_t count = groups_before.Read(words);
  Groups groups{{device, count}, {device, count}};
  const int64_t* before = groups_before.data();
  int32_t* firsts = groups.firsts.data();
  Depth* group_depths = groups.depths.data();
  ForEach(device, words, [=] VERNIER_KERNEL(int64_t word) {
    int64_t group = before[word];
    for (uint32_t starts = bits[word]; starts != 0; starts &= starts - 1, ++group) {
      firsts[group] = static_cast<int32_t>(word * kLanes + LowestBit(starts));
      group_depths[group] = depths[firsts[group]];
    }
  });
  return groups;
}

// The first item of each group, level by level from the leaves up, until one node holds them all.
template <typename Backend>
std::vector<Array<int32_t>> GroupLevels(Backend& device, Array<Depth> depths) {
  std::vector<Array<int32_t>> levels;
  do {
    Groups groups = GroupItems(device, depths, true);
    // Points that crowd ever closer peel off their cells one by one, and would use up the height.
    const int64_t most = int64_t{1} << (5 * (kMaxTreeHeight - levels.size()));
    if (groups.firsts.size() > most) groups = GroupItems(device, depths, false);
    levels.push_back(std::move(groups.firsts));
    depths = std::move(groups.depths);
  } while (depths.size() > kLanes);
  return levels;
}

// One level's boxes, and the places or boxes that they hold.
struct LevelPlan {
  Stretch boxes;
  Stretch items;
  const int32_t* firsts;

  VERNIER_INLINE Stretch ContentsOf(int64_t i) const {
    const int32_t end = i + 1 < boxes.count ? firsts[i + 1] : items.count;
    return {items.first + firsts[i], end - firsts[i]};
  }
};

// Fits the i-th box of `level` around its items. `extent` maps (item, axis) to an interval.
template <typename Team, typename Extents>
VERNIER_INLINE void Enclose(Team team, const TreeView& tree, const LevelPlan& level, int64_t i,
                            const Extents& extent, const int32_t* least_rows, int32_t population) {
  const auto box = static_cast<int32_t>(level.boxes.first + i);
  const Stretch items = level.ContentsOf(i);
  for (int axis = 0; axis < tree.width; ++axis) {
    const auto each =
        team.Map(items.count, [&](int lane) { return extent(items.first + lane, axis); });
    const double low = team.Reduce([&](int lane) { return each[lane].low; }, Lesser{});
    const double high = team.Reduce([&](int lane) { return each[lane].high; }, Greater{});
    team.Once([&] { tree.Extent(box, axis) = {low, high}; });
  }
  const auto rows = team.Map(items.count, [&](int lane) { return least_rows[items.first + lane]; });
  const uint32_t least = team.Least([&](int lane) { return rows[lane]; });
  team.Once([&] {
    tree.contents[box] = items;
    tree.least_rows[box] = static_cast<int32_t>(least);
    tree.populations[box] = population;
  });
}

template <typename T, typename Backend>
void FillLeaves(Backend& device, TreeView tree, LevelPlan level, PlacedRows placed) {
  ForEachTeam(device, level.boxes.count, [=] VERNIER_KERNEL(auto team, int64_t i) {
    // The arithmetic of one leaf hides the wait for the next one's scattered rows.
    const auto extent = [&](int32_t place, int axis) {
      const T value = placed.points.Row<T>(tree.rows[place])[axis];
      tree.Point<T>(place, axis) = value;
      return Interval<double>{placed.Place(value, axis), placed.Place(value, axis)};
    };
    Enclose(team, tree, level, i, extent, tree.rows, level.ContentsOf(i).count);
  });
}

template <typename Backend>
void FillNodes(Backend& device, TreeView tree, LevelPlan level) {
  ForEachTeam(device, level.boxes.count, [=] VERNIER_KERNEL(auto team, int64_t i) {
    const Stretch children = level.ContentsOf(i);
    const int32_t population = team.Reduce(
        [&](int lane) {
          return lane < children.count ? tree.populations[children.first + lane] : 0;
        },
        Add{});
    const auto extent = [&](int32_t box, int axis) { return tree.Extent(box, axis); };
    Enclose(team, tree, level, i, extent, tree.least_rows, population);
  });
}

}  // namespace vernier::kernels
