// The parts of a segment or a bitmap that lies on several devices.
#pragma once

#include <bit>
#include <cstdint>
#include <memory>
#include <vector>

namespace vernier::kernels {

class Segment;

// Bit d stands for the engine's device d.
using DeviceSet = uint64_t;
inline constexpr int kMaxDevices = 64;

constexpr DeviceSet Only(int device) { return DeviceSet{1} << device; }
constexpr DeviceSet FirstDevices(int count) { return ~DeviceSet{0} >> (kMaxDevices - count); }
constexpr int FirstOf(DeviceSet devices) { return std::countr_zero(devices); }

// Shards start at multiples of this many rows, so that no word of a RowMask lies in two.
inline constexpr int64_t kShardStep = 32;

// Consecutive rows of a segment, and the devices that each have a copy of them.
struct Stripe {
  friend bool operator==(const Stripe&, const Stripe&) = default;

  int64_t first = 0;
  int64_t rows = 0;
  DeviceSet devices = 0;
};

// For each of the engine's devices, its copy or null.
template <typename T>
using Replicas = std::vector<std::shared_ptr<const T>>;

// Each copy is an ordinary segment, with its own indexes.
struct Shard : Stripe {
  const std::shared_ptr<const Segment>& Any() const { return on[FirstOf(devices)]; }

  Replicas<Segment> on;
};

}  // namespace vernier::kernels
