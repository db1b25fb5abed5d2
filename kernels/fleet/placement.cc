#include "kernels/fleet/placement.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/portable.h"

namespace vernier::kernels {
namespace {

std::vector<Stripe> Divide(int64_t rows, std::span<const int64_t> weights) {
  const auto steps = static_cast<double>(CeilDiv(rows, kShardStep));
  const auto total = static_cast<double>(std::reduce(weights.begin(), weights.end()));
  std::vector<Stripe> stripes;
  int64_t weight = 0;
  int64_t first = 0;
  for (int device = 0; device < std::ssize(weights); ++device) {
    weight += weights[device];
    const int64_t end = std::min<int64_t>(
        kShardStep * std::llround(static_cast<double>(weight) / total * steps), rows);
    if (end > first) stripes.push_back({first, end - first, Only(device)});
    first = end;
  }
  return stripes;
}

}  // namespace

std::vector<Stripe> Place(const Demand& demand, const Supply& supply) {
  const std::vector<int64_t>& rooms = supply.rooms;
  const auto devices = static_cast<int>(rooms.size());
  const auto emptiest = static_cast<int>(std::ranges::max_element(rooms) - rooms.begin());
  const int64_t least = std::ranges::min(rooms);
  if (demand.bytes <= supply.small) {
    if (!demand.turn && demand.bytes <= std::min(supply.replica_room, least) / 2) {
      return {{0, demand.rows, FirstDevices(devices)}};
    }
    for (const int device : {demand.turn.value_or(emptiest), emptiest}) {
      if (demand.bytes <= rooms[device] / 2) return {{0, demand.rows, Only(device)}};
    }
  }
  const bool equal = demand.bytes / devices <= least / 2 || rooms[emptiest] == 0;
  return Divide(demand.rows, equal ? std::vector<int64_t>(devices, 1) : rooms);
}

std::vector<Hand> Deal(std::span<const DeviceSet> holders) {
  std::vector<Hand> hands;
  for (size_t shard = 0; shard < holders.size(); ++shard) {
    auto hand = std::ranges::find_if(
        hands, [&](const Hand& each) { return (each.devices & holders[shard]) != 0; });
    if (hand == hands.end()) hand = hands.insert(hand, {holders[shard]});
    hand->devices &= holders[shard];
    hand->shards.push_back(shard);
  }
  return hands;
}

}  // namespace vernier::kernels
