// Which devices hold a segment, and which of them search a set. Pure functions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "kernels/shard.h"

namespace vernier::kernels {

struct Demand {
  int64_t rows = 0;
  int64_t bytes = 0;  // For one copy of them all, indexed.
  // For a segment that serves one request: the device whose turn it is.
  std::optional<int> turn;
};

// In bytes.
struct Supply {
  std::vector<int64_t> rooms;  // What segments may still take of each device.
  int64_t replica_room = 0;    // How much of each room replicas may take.
  int64_t small = 0;           // A larger segment is sharded.
};

// Covers the rows, in order, with stripes of which no two share a device. The first rule applies:
//
//   Small, lasting, and at most half the room for replicas   On every device.
//   Small, and at most half of a room                        On its turn's device, or the emptiest.
//   An equal share is at most half of each room              In equal shards.
//   Any other                                                In shards that follow the rooms.
//
// The halves keep room for smaller segments, above all for the tail of a set that is replicated.
std::vector<Stripe> Place(const Demand& demand, const Supply& supply);

// Shards that one device searches together.
struct Hand {
  friend bool operator==(const Hand&, const Hand&) = default;

  DeviceSet devices = 0;  // Each of these has them all.
  std::vector<size_t> shards;
};

// Deals out shards, of which `holders` gives the devices, so that no two hands share a device. A
// hand keeps the shards' order.
std::vector<Hand> Deal(std::span<const DeviceSet> holders);

}  // namespace vernier::kernels
