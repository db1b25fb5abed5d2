// Score and order: from one pass's candidates to exact answers.
#pragma once

#include <cstdint>

#include "kernels/atomic.h"
#include "kernels/batch.h"
#include "kernels/memory.h"
#include "kernels/metric/score.h"
#include "kernels/refine/candidates.h"
#include "kernels/team.h"

namespace vernier::kernels {

// Scores `count` pairs. Counts or marks those in reach, as the goal says, and returns every pair as
// a Hit if it lists.
template <typename T, typename Backend>
Array<Hit> ScorePairs(Backend& device, Target target, Batch batch, Members members,
                      const Pair* pairs, int64_t count, Answers& answers) {
  Array<Hit> scored(device, Lists(batch.goal) ? count : 0);
  Hit* hits = scored.data();
  int64_t* totals = answers.totals.data();
  uint32_t* marks = answers.marks.data();
  ForEachRow(device, count, target.points.dim, [=] VERNIER_KERNEL(auto team, int64_t i) {
    const Pair pair = pairs[i];
    const int32_t query = members[pair.member];
    const double distance = Score(team, batch.formula, batch.Query(query),
                                  target.points.Row<T>(pair.row), target.points.dim);
    team.Once([&] {
      const bool reached = batch.reaches[query].Admits({distance, target.first_id + pair.row});
      if (hits != nullptr) hits[i] = {distance, reached ? pair.member : Hit::kRejected, pair.row};
      if (reached && totals != nullptr) AtomicAdd(totals[query], int64_t{1});
      if (reached && marks != nullptr) AtomicSetBit(marks, pair.row);
    });
  });
  return scored;
}

// Orders `scored` and returns the head of each member's list, for a place in the batch's neighbours
// that begins at `base`.
template <typename Backend>
Array<Neighbor> OrderHits(Backend& device, Target target, Batch batch, Members members,
                          Array<Hit> scored, int64_t base, Answers& answers) {
  device.Sort(scored);
  const Hit* hits = scored.data();
  const int64_t count = scored.size();
  Array<Neighbor> piece(device, Min(count, members.size * Min(batch.reaches.max_limit, count)));
  const auto filled = Array<int64_t>::Zeros(device, 1);
  int64_t* cursor = filled.data();
  Neighbor* out = piece.data();
  int64_t* starts = answers.starts.data();
  int64_t* counts = answers.counts.data();
  ForEachTeam(device, members.size, [=] VERNIER_KERNEL(auto team, int64_t member) {
    const int32_t query = members[member];
    const int64_t first = PartitionPoint(count, [&](int64_t i) { return hits[i].member < member; });
    const int64_t kept =
        PartitionPoint(Min(count - first, batch.reaches[query].limit),
                       [&](int64_t i) { return hits[first + i].member == member; });
    const int64_t start = team.Once([&] {
      const int64_t taken = AtomicAdd(*cursor, kept);
      starts[query] = base + taken;
      counts[query] = kept;
      return taken;
    });
    team.ForEach(kept, [&](int64_t i) {
      out[start + i] = {hits[first + i].distance, target.first_id + hits[first + i].row};
    });
  });
  return piece;
}

}  // namespace vernier::kernels
