#include "server/catalog/listing.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "kernels/set.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

constexpr int64_t kIdBytes = sizeof(int64_t);
constexpr int64_t kRunBytes = sizeof(kernels::SegmentRows) + sizeof(int64_t);

}  // namespace

absl::StatusOr<Listing> Listing::OfAll(const Snapshot& set, Budget& host) {
  Listing listing;
  if (set.segments.size() == 1 && !set.segments.front().live) {
    listing.Add({set.segments.front().segment.get(), 0, set.rows()});
    return listing;
  }
  // Only a dead row or a row of another segment can cut a run of the largest one.
  int64_t all = 0;
  int64_t largest = 0;
  for (const kernels::LiveSegment& part : set.segments) {
    all += part.segment->rows();
    largest = std::max(largest, part.count());
  }
  const int64_t runs = std::min(set.rows(), 2 * (all - largest) + 1);
  VERNIER_ASSIGN_OR_RETURN(listing.lease_, host.Reserve(set.rows() * kIdBytes + runs * kRunBytes));
  kernels::LiveRows live = kernels::ListLive(set.segments);
  listing.ids_ = std::move(live.ids);
  for (const kernels::SegmentRows& run : live.runs) listing.Add(run);
  return listing;
}

absl::StatusOr<Listing> Listing::Of(std::vector<int64_t> ids, const Snapshot& set, Budget& host) {
  Listing listing;
  VERNIER_ASSIGN_OR_RETURN(listing.lease_, host.Reserve(std::ssize(ids) * (kIdBytes + kRunBytes)));
  std::erase_if(ids, [&](int64_t id) { return !kernels::Locate(set.segments, id); });
  for (const int64_t id : ids) {
    const kernels::Place place = *kernels::Locate(set.segments, id);
    listing.Add({set.segments[place.segment].segment.get(), place.row, 1});
  }
  listing.ids_ = std::move(ids);
  return listing;
}

std::vector<kernels::SegmentRows> Listing::Range(int64_t first, int64_t count) const {
  std::vector<kernels::SegmentRows> parts;
  for (auto end = std::ranges::upper_bound(ends_, first); count > 0; ++end) {
    const kernels::SegmentRows& run = runs_[end - ends_.begin()];
    const int64_t taken = std::min(count, *end - first);
    parts.push_back({run.segment, run.first + run.count - (*end - first), taken});
    first += taken;
    count -= taken;
  }
  return parts;
}

void Listing::Add(const kernels::SegmentRows& run) {
  if (runs_.empty() || runs_.back().segment != run.segment ||
      runs_.back().first + runs_.back().count != run.first) {
    ends_.push_back(size());
    runs_.push_back({run.segment, run.first, 0});
  }
  runs_.back().count += run.count;
  ends_.back() += run.count;
}

}  // namespace vernier::server
