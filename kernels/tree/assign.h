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

// The two least keys of one query so far, each cut short to make room for its place.
class TwoLeast {
 public:
  VERNIER_INLINE void Add(double key, int32_t place) {
    const uint32_t next = (UpperHalf(key) & ~kPlaceBits) | place;
    second_ = Min(second_, Max(least_, next));
    least_ = Min(least_, next);
  }

  // The nearest point, once all have been added. Only a near tie needs another look at them.
  template <typename Probe>
  VERNIER_INLINE Found Nearest(const Probe& probe) const {
    const auto first = static_cast<int32_t>(least_ & kPlaceBits);
    const double key = probe.PointKey(first);
    Found best = Examine(probe, first, key);
    const uint32_t farthest = probe.UpperHalfPast(UpperHalf(key));
    if ((second_ & ~kPlaceBits) > farthest) return best;
    for (int32_t place = 0; place < probe.tree().size; ++place) {
      const double rival = probe.PointKey(place);
      if (UpperHalf(rival) <= farthest) best = Min(best, Examine(probe, place, rival));
    }
    return best;
  }

 private:
  static constexpr uint32_t kPlaceBits = kFewPoints - 1;

  uint32_t least_ = INT32_MAX;
  uint32_t second_ = INT32_MAX;
};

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
  // Each thread takes two queries, which share the loads that would otherwise bound it.
  const int64_t half = CeilDiv(batch.size, 2);
  ForEach(device, half, [=] VERNIER_KERNEL(int64_t i) {
    const auto other = Min<int64_t>(i + half, batch.size - 1);
    const Probe<double, kWidth> probes[] = {{tree, batch.formula, batch.Query(i)},
                                            {tree, batch.formula, batch.Query(other)}};
    TwoLeast least[2];
    VERNIER_UNROLL(8)
    for (int32_t place = 0; place < tree.size; ++place) {
      least[0].Add(probes[0].PointKey(place), place);
      least[1].Add(probes[1].PointKey(place), place);
    }
    const auto report = [&](int64_t query, Found best) {
      const Reach reach = batch.reaches[query];
      starts[query] = query;
      counts[query] = best.distance <= reach.max_distance ? Min<int64_t>(reach.limit, 1) : 0;
      neighbors[query] = {best.distance, target.first_id + best.row};
    };
    report(i, least[0].Nearest(probes[0]));
    if (other == i + half) report(other, least[1].Nearest(probes[1]));
  });
  return answers;
}

}  // namespace vernier::kernels
