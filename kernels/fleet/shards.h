// From the rows and sets that callers name to those that one device has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/fleet/placement.h"
#include "kernels/segment.h"

namespace vernier::kernels {

// Consecutive rows of one shard.
struct ShardRows {
  bool IsOn(DeviceSet devices) const { return (shard->devices & devices) == devices; }
  SegmentRows On(int device) const { return {shard->on[device].get(), first, count}; }

  const Shard* shard;
  int64_t first;
  int64_t count;
};

// The same rows, in the same order.
std::vector<ShardRows> CutAtShards(std::span<const SegmentRows> runs);

// The shards of a set, dealt into hands.
class DealtSet {
 public:
  explicit DealtSet(std::span<const LiveSegment> set);

  std::span<const Hand> hands() const { return hands_; }

  // The hand as a set of one of its devices. `view` is the set, with any bitmaps; or empty.
  std::vector<LiveSegment> On(int device, const Hand& hand,
                              std::span<const LiveSegment> view) const;

  // Adds the marks that a search of the hand gave to those of the set, as SearchResult has them.
  void AddMarks(const Hand& hand, std::span<const std::vector<uint32_t>> marks,
                std::vector<std::vector<uint32_t>>& all) const;

 private:
  struct Address {
    size_t segment;
    size_t shard;
  };

  std::span<const LiveSegment> set_;
  std::vector<Address> addresses_;
  std::vector<Hand> hands_;
};

}  // namespace vernier::kernels
