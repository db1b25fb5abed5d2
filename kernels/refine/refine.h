// Score and order: from one pass's candidates to exact answers.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/atomic.h"
#include "kernels/batch.h"
#include "kernels/memory.h"
#include "kernels/refine/candidates.h"
#include "kernels/refine/score.h"
#include "kernels/refine/shortlists.h"
#include "kernels/team.h"

namespace vernier::kernels {

// Writes each member's total, and gives its list a place among the neighbours from `base` on.
template <typename Backend>
void PlaceAnswers(Backend& device, Reaches reaches, Members members, const Shortlists& found,
                  int64_t base, Answers& answers) {
  uint32_t* admitted = found.admitted.data();
  int64_t* starts = answers.starts.data();
  int64_t* counts = answers.counts.data();
  int64_t* totals = answers.totals.data();
  ForEach(device, members.size, [=] VERNIER_KERNEL(int64_t member) {
    const int32_t query = members[member];
    if (totals != nullptr) totals[query] = admitted[member];
    if (counts == nullptr) return;
    const auto kept = static_cast<uint32_t>(Min<int64_t>(admitted[member], reaches[query].limit));
    counts[query] = kept;
    starts[query] = base + AtomicAdd(admitted[members.size], kept);
  });
}

// Answers the members whose lists did not overflow, and gives the others empty answers. Returns
// their neighbours, for a place among the batch's that begins at `base`.
template <typename Backend, typename Levels>
Array<Neighbor> Refine(Backend& device, const Shortlists& found, const Levels& levels, int64_t base,
                       Answers& answers) {
  const Batch& batch = found.job.batch;
  const Members& members = found.job.members;
  const Array<Hit> hits(device, Lists(batch.goal) ? found.slots.size() : 0);
  ScoreJob job = found.job;
  job.admitted = found.admitted.data();
  job.hits = hits.data();
  job.marks = answers.marks.data();
  ScoreCandidates(device, job, levels);
  if (batch.goal == Goal::kMark) return {};
  PlaceAnswers(device, batch.reaches, members, found, base, answers);
  if (!Lists(batch.goal)) return {};

  // Lists that are short, or as long as their limits, need no wait to learn their sizes.
  constexpr int64_t kFewNeighbors = 4096;
  const Reaches& reaches = batch.reaches;
  const int64_t most = std::min(members.size * std::min(reaches.max_limit, job.lists.capacity),
                                batch.size * reaches.mean_limit);
  const bool full = most <= kFewNeighbors + int64_t{kLanes} * members.size ||
                    (reaches.each == nullptr && reaches.common.max_distance == kInfinity);
  Array<Neighbor> neighbors(device, full ? most : found.admitted.Read(members.size));
  device.Order({members, job.lists, hits.data(), job.expected, job.target.first_id,
                answers.starts.data(), answers.counts.data(), base, neighbors.data()});
  return neighbors;
}

}  // namespace vernier::kernels
