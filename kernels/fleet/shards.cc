#include "kernels/fleet/shards.h"

#include <algorithm>
#include <functional>

#include "kernels/portable.h"

namespace vernier::kernels {

std::vector<ShardRows> CutAtShards(std::span<const SegmentRows> runs) {
  std::vector<ShardRows> pieces;
  pieces.reserve(runs.size());
  for (const SegmentRows& run : runs) {
    for (const Shard& shard : run.segment->shards()) {
      const int64_t first = std::max<int64_t>(run.first - shard.first, 0);
      const int64_t end = std::min(run.first + run.count - shard.first, shard.rows);
      if (first < end) pieces.push_back({&shard, first, end - first});
    }
  }
  return pieces;
}

DealtSet::DealtSet(std::span<const LiveSegment> set) : set_(set) {
  std::vector<DeviceSet> holders;
  for (size_t segment = 0; segment < set.size(); ++segment) {
    const std::span<const Shard> shards = set[segment].segment->shards();
    for (size_t shard = 0; shard < shards.size(); ++shard) {
      addresses_.push_back({segment, shard});
      holders.push_back(shards[shard].devices);
    }
  }
  hands_ = Deal(holders);
  if (hands_.empty()) hands_.push_back({.devices = Only(0)});  // Any device can answer for no rows.
}

std::vector<LiveSegment> DealtSet::On(int device, const Hand& hand,
                                      std::span<const LiveSegment> view) const {
  if (view.empty()) return {};
  std::vector<LiveSegment> parts;
  for (const size_t index : hand.shards) {
    const auto [segment, shard] = addresses_[index];
    const LiveSegment& whole = view[segment];
    parts.push_back({whole.segment->shards()[shard].on[device],
                     whole.live ? whole.live->shards()[shard][device] : nullptr});
  }
  return parts;
}

void DealtSet::AddMarks(const Hand& hand, std::span<const std::vector<uint32_t>> marks,
                        std::vector<std::vector<uint32_t>>& all) const {
  all.resize(set_.size());
  for (size_t i = 0; i < marks.size(); ++i) {
    const auto [segment, shard] = addresses_[hand.shards[i]];
    const Segment& whole = *set_[segment].segment;
    all[segment].resize(CeilDiv(whole.rows(), kShardStep));
    const auto words = all[segment].begin() + whole.shards()[shard].first / kShardStep;
    std::transform(marks[i].begin(), marks[i].end(), words, words, std::bit_or());
  }
}

}  // namespace vernier::kernels
