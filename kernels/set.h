// What the host can tell of a set without the device.
//
// A set is a list of segments of one dimension and box, in which no id is live twice. The segments'
// ids may interleave, and a dead row may share its id with a row of another segment.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "kernels/metric/metric.h"
#include "kernels/segment.h"

namespace vernier::kernels {

int64_t CountLive(std::span<const LiveSegment> set);

struct Place {
  int segment;
  int64_t row;
};

// Where `id` is live, if it is.
std::optional<Place> Locate(std::span<const LiveSegment> set, int64_t id);

struct LiveRows {
  std::vector<int64_t> ids;
  std::vector<SegmentRows> runs;  // End to end, they are the rows with those ids.
};

// In the order of their ids.
LiveRows ListLive(std::span<const LiveSegment> set);

struct Undefined {
  int64_t id;
  std::string_view reason;  // Said of the point: "is all zeros".
};

// A live point that `metric` is undefined on. It looks at no row of a segment that never had one.
std::optional<Undefined> FindUndefined(std::span<const LiveSegment> set, const Metric& metric);

}  // namespace vernier::kernels
