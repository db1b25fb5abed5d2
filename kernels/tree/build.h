// Groups sorted rows into leaves and leaves into nodes, and fits their boxes.
//
// A group is the largest cell of the curve that holds no more than kLanes items. Groups of a fixed
// count would be fuller, but they straddle cells: their boxes overlap, and a search opens twice as
// many.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/memory.h"
#include "kernels/team.h"
#include "kernels/tree/curve.h"
#include "kernels/tree/layout.h"
#include "kernels/tree/order.h"

namespace vernier::kernels {

// Whether the cell that parts between item i - 1 and item i holds more than kLanes items.
VERNIER_INLINE bool StartsGroup(const Depth* depths, int64_t items, int64_t i) {
  int64_t first = i - 1;
  int64_t end = i + 1;
  while (first > 0 && end - first <= kLanes && depths[first] >= depths[i]) --first;
  while (end < items && end - first <= kLanes && depths[end] >= depths[i]) ++end;
  return end - first > kLanes;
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
  const Array<uint32_t> start_bits(device, words);
  const Array<int64_t> start_counts(device, words + 1);
  uint32_t* bits = start_bits.data();
  int64_t* counts = start_counts.data();
  ForEachTeam(device, words + 1, [=] VERNIER_KERNEL(auto team, int64_t word) {
    const uint32_t starts = team.Vote([&](int lane) {
      const int64_t i = word * kLanes + lane;
      return i < items && (by_cell && i > 0 ? StartsGroup(depths, items, i) : lane == 0);
    });
    team.Once([&] {
      if (word < words) bits[word] = starts;
      counts[word] = CountBits(starts);
    });
  });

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
    // Points that crowd ever closer peel off their cells one by one, which would make no progress.
    if (groups.firsts.size() > CeilDiv(depths.size(), 4))
      groups = GroupItems(device, depths, false);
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
  ForEach(device, tree.size, [=] VERNIER_KERNEL(int64_t place) {
    const T* row = placed.points.Row<T>(tree.rows[place]);
    for (int axis = 0; axis < tree.width; ++axis) {
      tree.Point<T>(static_cast<int32_t>(place), axis) = row[axis];
    }
  });
  ForEachTeam(device, level.boxes.count, [=] VERNIER_KERNEL(auto team, int64_t i) {
    const auto extent = [&](int32_t place, int axis) {
      const double value = placed.Place(tree.Point<T>(place, axis), axis);
      return Interval<double>{value, value};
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
