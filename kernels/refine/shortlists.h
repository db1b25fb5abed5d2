// Bound and collect: the rows that may be in each answer, from any filter.
//
// A pass of a filter over some queries has
//
//   levels()               A functor from (member, distance) to an Interval<float>. A row whose own
//                          interval lies below it scores less than `distance`; above it, more.
//   Bound(sample)          Fills in sample.best.
//   Collect(lists, round)  Appends each live row of that round whose level may be at or under its
//                          member's ceiling.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/batch.h"
#include "kernels/memory.h"
#include "kernels/refine/candidates.h"
#include "kernels/refine/plan.h"
#include "kernels/refine/score.h"
#include "kernels/team.h"

namespace vernier::kernels {

// Empties the lists, and puts each ceiling at its query's greatest distance.
template <typename Backend, typename Levels>
void OpenLists(Backend& device, Reaches reaches, Members members, Levels levels,
               CandidateLists lists, float* cuts,  // NOLINT(readability-non-const-parameter)
               uint32_t* admitted) {               // NOLINT(readability-non-const-parameter)
  ForEach(device, members.size, [=] VERNIER_KERNEL(int64_t member) {
    lists.ceilings[member] = levels(member, reaches[members[member]].max_distance).high;
    cuts[member] = -kFloatInfinity;
    lists.counts[member] = admitted[member] = 0;
    if (member == 0) admitted[members.size] = 0;
  });
}

// Drops the rows that earlier pages surely took. Those that they may have taken stay, but cannot
// count towards a bound.
template <typename Backend, typename Levels>
void SetAsideEarlierPages(Backend& device, Reaches reaches, Members members, Levels levels,
                          CandidateLists lists) {
  static constexpr int64_t kSlice = 256;
  const int64_t slices = CeilDiv(lists.capacity, kSlice);
  ForEachTeam(device, members.size * slices, [=] VERNIER_KERNEL(auto team, int64_t i) {
    const int64_t member = i / slices;
    const int64_t first = i % slices * kSlice;
    const Reach reach = reaches[members[member]];
    if (!reach.resumes()) return;
    const Interval<float> last = levels(member, reach.after.distance);
    team.ForEach(Min(lists.Stored(member) - first, kSlice), [&](int64_t slot) {
      Candidate& next = lists.Of(member)[first + slot];
      if (next.low > last.high) return;
      if (next.high < last.low) next.low = NAN;
      next.high = kFloatInfinity;
    });
  });
}

// Picks the candidates that are yet to be scored and whose Middle is at or under their list's cut.
template <typename Backend>
void PickLikeliest(Backend& device, Members members, CandidateLists lists, const float* cuts,
                   Picks picks) {
  ForEachTeam(device, members.size, [=] VERNIER_KERNEL(auto team, int64_t member) {
    const float cut = Min(cuts[member], kFloatMax);
    const int32_t count = lists.Stored(member);
    uint32_t picked = 0;
    for (int64_t first = 0; first < count; first += kLanes) {
      const uint32_t lanes = team.Vote([&](int lane) {
        const Candidate candidate = lists.Of(member)[Min<int64_t>(first + lane, count - 1)];
        return first + lane < count && candidate.sharp == 0 && candidate.Middle() <= cut;
      });
      team.ForEachLane([&](int lane) {
        const uint32_t place = picked + CountBits(lanes & ((1U << lane) - 1));
        if ((lanes >> lane & 1) == 0 || place >= picks.capacity) return;
        picks.slots[member * picks.capacity + place] = static_cast<uint32_t>(first + lane);
      });
      picked += CountBits(lanes);
    }
    team.Once([&] { picks.counts[member] = picked; });
  });
}

// Runs a pass as its plan says, with no wait for the device.
struct Shortlists {
  template <typename Backend, typename Pass>
  Shortlists(Backend& device, const Target& target, const Batch& batch, const Members& members,
             const FilterPlan& plan, const Pass& pass)
      : ceilings(device, members.size),
        cuts(device, members.size),
        slots(device, members.size * plan.capacity),
        counts(device, members.size),
        admitted(device, members.size + 1),
        job{target,
            batch,
            members,
            {ceilings.data(), slots.data(), counts.data(), plan.capacity},
            plan.scores} {
    const CandidateLists& lists = job.lists;
    OpenLists(device, batch.reaches, members, pass.levels(), lists, cuts.data(), admitted.data());
    if (plan.groups > 0) {
      const Array<float> best(device, int64_t{members.size} * plan.groups);
      const Sample sample{plan.stride, plan.groups, best.data()};
      pass.Bound(sample);
      device.Tighten({members, batch.reaches, sample, lists});
    }
    for (int round = 0; round < plan.rounds; ++round) {
      pass.Collect(lists, round);
      if (batch.goal != Goal::kList) continue;
      if (batch.reaches.any_resumes) {
        SetAsideEarlierPages(device, batch.reaches, members, pass.levels(), lists);
      }
      if (plan.sharpens) Sharpen(device, pass.levels());
      device.Tighten({members, batch.reaches, {}, lists});
    }
  }

  // Scores the likeliest neighbours, so that the next ceiling has no slack in it.
  template <typename Backend, typename Levels>
  void Sharpen(Backend& device, const Levels& levels) const {
    device.Tighten({job.members, job.batch.reaches, {}, job.lists, cuts.data()});
    ScoreJob best = job;
    best.expected = job.batch.reaches.mean_limit;
    const int64_t room = std::min(2 * best.expected + kLanes, job.lists.capacity);
    const Array<uint32_t> picked(device, job.members.size * room);
    const Array<uint32_t> picked_counts(device, job.members.size);
    best.picks = {picked.data(), picked_counts.data(), static_cast<uint32_t>(room)};
    PickLikeliest(device, job.members, job.lists, cuts.data(), best.picks);
    ScoreCandidates(device, best, levels);
  }

  Array<float> ceilings;
  Array<float> cuts;
  Array<Candidate> slots;
  Array<uint32_t> counts;
  Array<uint32_t> admitted;  // Zeros for the next steps to count in: each member's, then the sum.
  ScoreJob job;              // Over the lists, with no outputs.
};

}  // namespace vernier::kernels
