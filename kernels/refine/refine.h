// Score and order: from each pass's candidates to a batch's exact answers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/atomic.h"
#include "kernels/batch.h"
#include "kernels/memory.h"
#include "kernels/refine/candidates.h"
#include "kernels/refine/score.h"
#include "kernels/refine/shortlists.h"
#include "kernels/team.h"

namespace vernier::kernels {

// Writes each member's total, and gives its list a place among the neighbours: the query's own, if
// each has `room`, and else the next from `base` on.
template <typename Backend>
void PlaceAnswers(Backend& device, const Shortlists& found, int64_t room, int64_t base,
                  Answers& answers) {
  const Reaches reaches = found.job.batch.reaches;
  const Members members = found.job.members;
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
    starts[query] = room > 0 ? query * room : base + AtomicAdd(admitted[members.size], kept);
  });
}

template <typename Backend>
class Refiner {
 public:
  // If passes will serve only some of the queries, the others get empty answers.
  Refiner(Backend& device, const Target& target, const Batch& batch, bool serves_all)
      : device_(device), batch_(batch) {
    if (!serves_all || batch.goal == Goal::kMark) {
      answers_ = EmptyAnswers(device, target, batch);
      return;
    }
    const int64_t lists = Lists(batch.goal) ? batch.size : 0;
    answers_.starts = {device, lists};
    answers_.counts = {device, lists};
    answers_.totals = {device, Counts(batch.goal) ? batch.size : 0};
    // Lists as long as their limits are written where they will stay.
    const Reaches& reaches = batch.reaches;
    if (lists > 0 && reaches.each == nullptr && reaches.common.max_distance == kInfinity) {
      room_ = std::min(reaches.max_limit, target.points.rows);
      pieces_.emplace_back(device, lists * room_);
    }
  }

  // Answers the members whose lists did not overflow, and gives the others empty answers.
  void Refine(const Shortlists& found) {
    const Array<Hit> hits(device_, Lists(batch_.goal) ? found.slots.size() : 0);
    ScoreJob job = found.job;
    job.admitted = found.admitted.data();
    job.hits = hits.data();
    job.marks = answers_.marks.data();
    ScoreCandidates(device_, job);
    if (batch_.goal == Goal::kMark) return;
    const int64_t base = listed_;
    PlaceAnswers(device_, found, room_, base, answers_);
    if (!Lists(batch_.goal)) return;

    const int64_t most_kept = std::min(batch_.reaches.max_limit, job.lists.capacity);
    if (room_ == 0) listed_ += pieces_.emplace_back(device_, RoomFor(found, most_kept)).size();
    device_.Order({job.members, job.lists, hits.data(), job.expected, most_kept,
                   job.target.first_id, answers_.starts.data(), answers_.counts.data(), base,
                   pieces_.back().data()});
  }

  Answers Finish() && {
    answers_.neighbors = Concatenate(device_, std::move(pieces_));
    return std::move(answers_);
  }

 private:
  // Short lists need no wait to learn their sizes.
  int64_t RoomFor(const Shortlists& found, int64_t most_kept) const {
    constexpr int64_t kFewNeighbors = 4096;
    const int64_t members = found.job.members.size;
    const int64_t most = std::min(members * most_kept, batch_.size * batch_.reaches.mean_limit);
    return most <= kFewNeighbors + kLanes * members ? most : found.admitted.Read(members);
  }

  Backend& device_;
  const Batch& batch_;
  Answers answers_;
  int64_t room_ = 0;                     // For each query in the one piece, or else 0,
  std::vector<Array<Neighbor>> pieces_;  // with a piece from each pass,
  int64_t listed_ = 0;                   // of this total size.
};

}  // namespace vernier::kernels
