// The nearest of a few points for each of many queries, as k-means asks. One thread that measures
// them all does less than a team that walks the tree.
#pragma once

#include <cstdint>

#include "kernels/batch.h"
#include "kernels/portable.h"
#include "kernels/tree/layout.h"
#include "kernels/tree/probe.h"
#include "kernels/tree/visitors.h"
#include "kernels/tree/walk.h"

namespace vernier::kernels {

// A tree of up to this many points keeps them in float64, since widening each would be most of the
// work.
inline constexpr uint32_t kFewPoints = 512;

template <typename Probe>
VERNIER_INLINE Found NearestOfFew(const Probe& probe) {
  constexpr uint32_t kPlaceBits = kFewPoints - 1;
  const int32_t size = probe.tree().size;
  uint32_t least = INT32_MAX;  // The top of a key, over its place.
  uint32_t second = INT32_MAX;
#ifdef __CUDA_ARCH__
#pragma unroll 8
#endif
  for (int32_t place = 0; place < size; ++place) {
    const uint32_t next = (UpperHalf(probe.PointKey(place)) & ~kPlaceBits) | place;
    second = Min(second, Max(least, next));
    least = Min(least, next);
  }
  const auto first = static_cast<int32_t>(least & kPlaceBits);
  const double key = probe.PointKey(first);
  Found best = Examine(probe, first, key);

  const uint32_t farthest = probe.UpperHalfPast(UpperHalf(key));
  if ((second & ~kPlaceBits) > farthest) return best;
  for (int32_t place = 0; place < size; ++place) {
    const double rival = probe.PointKey(place);
    if (UpperHalf(rival) <= farthest) best = Min(best, Examine(probe, place, rival));
  }
  return best;
}

inline bool IsAssignment(const TreeView& tree, const Target& target, const Batch& batch) {
  constexpr int kManyQueries = 4096;
  const Reaches& reaches = batch.reaches;
  return tree.size <= int64_t{kFewPoints} && batch.size >= kManyQueries &&
         batch.goal == Goal::kList && reaches.max_limit == 1 && !reaches.any_excludes &&
         !reaches.any_resumes && target.live == nullptr;
}

template <int kWidth, typename Backend>
Answers Assign(Backend& device, TreeView tree, Target target, Batch batch) {
  Answers answers{.starts = {device, batch.size},
                  .counts = {device, batch.size},
                  .neighbors = {device, batch.size}};
  int64_t* starts = answers.starts.data();
  int64_t* counts = answers.counts.data();
  Neighbor* neighbors = answers.neighbors.data();
  ForEach(device, batch.size, [=] VERNIER_KERNEL(int64_t query) {
    const Found best = NearestOfFew(Probe<double, kWidth>(tree, batch.formula, batch.Query(query)));
    const Reach reach = batch.reaches[query];
    starts[query] = query;
    counts[query] = best.distance <= reach.max_distance ? Min<int64_t>(reach.limit, 1) : 0;
    neighbors[query] = {best.distance, target.first_id + best.row};
  });
  return answers;
}

}  // namespace vernier::kernels
