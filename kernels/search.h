// A search whose queries and answers stay on the device. Engine adds the copies.
#pragma once

#include <span>
#include <vector>

#include "kernels/batch.h"
#include "kernels/denials.h"
#include "kernels/device.h"
#include "kernels/memory.h"
#include "kernels/metric/metric.h"
#include "kernels/points.h"
#include "kernels/query.h"
#include "kernels/scoring.h"
#include "kernels/segment.h"

namespace vernier::kernels {

struct SetAnswers {
  Answers merged;
  std::vector<Array<uint32_t>> marks;  // Of each segment.
};

// Searches each segment of `set`, which has a live row, and merges the answers. `queries` are on
// the device and hold at least one row. The work may still be running on return.
//
// Totals and marks leave out the denied ids. Lists may hold them, and count them towards the limit.
SetAnswers SearchSet(Device& device, std::span<const LiveSegment> set, const Metric& metric,
                     Goal goal, std::span<const PointsView> queries, std::span<const Reach> reaches,
                     const Denials& denials = {});

}  // namespace vernier::kernels
