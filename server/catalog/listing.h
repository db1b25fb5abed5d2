// Resident points in a given order, which need not be that of their segments.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/segment.h"
#include "server/budget.h"
#include "server/catalog/snapshot.h"

namespace vernier::server {

// Borrows the segments of its set. Both ways to make one fail only if `host` has no room.
class Listing {
 public:
  // The live points, in id order.
  static absl::StatusOr<Listing> OfAll(const Snapshot& set, Budget& host);
  // The points with these ids, leaving out those that are not live.
  static absl::StatusOr<Listing> Of(std::vector<int64_t> ids, const Snapshot& set, Budget& host);

  int64_t size() const { return ends_.empty() ? 0 : ends_.back(); }
  int64_t IdAt(int64_t position) const {
    return ids_.empty() ? runs_.front().segment->ids().IdOf(position) : ids_[position];
  }

  // Where the `count` points from `first` on lie.
  std::vector<kernels::SegmentRows> Range(int64_t first, int64_t count) const;

 private:
  void Add(const kernels::SegmentRows& run);

  std::vector<int64_t> ids_;  // Empty if the points are all of one segment.
  std::vector<kernels::SegmentRows> runs_;
  std::vector<int64_t> ends_;  // The position after each run.
  Budget::Lease lease_;
};

}  // namespace vernier::server
