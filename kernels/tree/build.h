// Fills in a tree's leaves and boxes, once its rows are in order.
#pragma once

#include <cstdint>

#include "kernels/team.h"
#include "kernels/tree/layout.h"
#include "kernels/tree/order.h"

namespace vernier::kernels {

// Sets box `box` of `level` around its `count` items. `extent` maps (lane, axis) to an item's
// interval, and `least_row` maps a lane to its item's.
template <typename Team, typename Extents, typename Rows>
VERNIER_INLINE void Enclose(Team team, const TreeView& tree, TreeLevel level, int32_t box,
                            int count, const Extents& extent, const Rows& least_row) {
  const int32_t node = level.first_node + box / kLanes;
  for (int axis = 0; axis < tree.width; ++axis) {
    typename Team::template Lanes<Interval<double>> items;
    team.ForEachLane([&](int lane) { items[lane] = extent(Min(lane, count - 1), axis); });
    const double low = team.Reduce([&](int lane) { return items[lane].low; }, Lesser{});
    const double high = team.Reduce([&](int lane) { return items[lane].high; }, Greater{});
    team.Once([&] { tree.boxes[Interleaved(node, box % kLanes, axis, tree.width)] = {low, high}; });
  }
  const uint32_t least = team.Least([&](int lane) { return least_row(Min(lane, count - 1)); });
  team.Once([&] { tree.least_rows[node * kLanes + box % kLanes] = static_cast<int32_t>(least); });
}

template <typename T, typename Backend>
void FillLeaves(Backend& device, TreeView tree, PlacedRows placed) {
  ForEachTeam(device, tree.levels[0].boxes, [=] VERNIER_KERNEL(auto team, int64_t index) {
    const auto leaf = static_cast<int32_t>(index);
    const int32_t* rows = tree.rows + leaf * kLanes;
    const auto copy = [&](int lane, int axis) {
      const T value = placed.points.Row<T>(rows[lane])[axis];
      static_cast<T*>(tree.points)[Interleaved(leaf, lane, axis, tree.width)] = value;
      const double place = placed.Place(value, axis);
      return Interval<double>{place, place};
    };
    Enclose(team, tree, tree.levels[0], leaf, Min(tree.size - leaf * kLanes, kLanes), copy,
            [&](int lane) { return rows[lane]; });
  });
}

template <typename Backend>
void FillLevel(Backend& device, TreeView tree, TreeLevel below, TreeLevel level) {
  ForEachTeam(device, level.boxes, [=] VERNIER_KERNEL(auto team, int64_t index) {
    const auto box = static_cast<int32_t>(index);
    const int32_t node = below.first_node + box;
    Enclose(
        team, tree, level, box, Min(below.boxes - box * kLanes, kLanes),
        [&](int lane, int axis) { return tree.boxes[Interleaved(node, lane, axis, tree.width)]; },
        [&](int lane) { return tree.least_rows[node * kLanes + lane]; });
  });
}

}  // namespace vernier::kernels
