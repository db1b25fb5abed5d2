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
  // Enough teams for a few long lists to be done as soon as many short ones.
  constexpr int64_t kBusyTeams = 1024;
  const int64_t teams =
      std::min(CeilDiv(kBusyTeams, members.size), CeilDiv(lists.capacity, kLanes));
  ForEachTeam(device, members.size * teams, [=] VERNIER_KERNEL(auto team, int64_t i) {
    const int64_t member = i / teams;
    const float cut = Min(cuts[member], kFloatMax);
    const int32_t count = lists.Stored(member);
    for (int64_t first = i % teams * kLanes; first < count; first += teams * kLanes) {
      const uint32_t lanes = team.Vote([&](int lane) {
        const Candidate candidate = lists.Of(member)[Min<int64_t>(first + lane, count - 1)];
        return first + lane < count && candidate.sharp == 0 && candidate.Middle() <= cut;
      });
      if (lanes == 0) continue;
      const uint32_t picked =
          team.Once([&] { return AtomicAdd<uint32_t>(picks.counts[member], CountBits(lanes)); });
      team.ForEachLane([&](int lane) {
        const uint32_t place = picked + CountBits(lanes & ((1U << lane) - 1));
        if ((lanes >> lane & 1) == 0 || place >= picks.capacity) return;
        picks.slots[member * picks.capacity + place] = static_cast<uint32_t>(first + lane);
      });
    }
  });
}

// Narrows the intervals of the picked candidates to their scores'.
template <typename Backend, typename Levels>
void NarrowPicked(Backend& device, Members members, CandidateLists lists, Picks picks,
                  Levels levels) {
  ForEach(device, int64_t{members.size} * picks.capacity, [=] VERNIER_KERNEL(int64_t i) {
    const int64_t member = i / picks.capacity;
    if (i % picks.capacity >= picks.CountOf(member)) return;
    const Interval<float> level = levels(member, picks.distances[i]);
    Candidate& rough = lists.Of(member)[picks.slots[i]];
    rough = {rough.row, Max(rough.low, level.low), Min(rough.high, level.high), 1};
  });
}

// The candidates of one pass. Nothing here waits for the device.
struct Shortlists {
  Shortlists(Memory& memory, const Target& target, const Batch& batch, const Members& members,
             const FilterPlan& plan)
      : ceilings(memory, members.size),
        cuts(memory, members.size),
        slots(memory, members.size * plan.capacity),
        counts(memory, members.size),
        admitted(memory, members.size + 1),
        job{target,      batch,
            members,     {ceilings.data(), slots.data(), counts.data(), plan.capacity},
            plan.scores, plan.unfiltered} {}

  // For a plan with no filter.
  template <typename Backend>
  void TakeEveryRow(Backend& device) const {
    const CandidateLists lists = job.lists;
    const int32_t members = job.members.size;
    uint32_t* zeros = admitted.data();
    ForEach(device, members + 1, [=] VERNIER_KERNEL(int64_t member) {
      if (member < members) lists.counts[member] = static_cast<uint32_t>(lists.capacity);
      zeros[member] = 0;
    });
  }

  // Runs a pass as its plan says.
  template <typename Backend, typename Pass>
  void Fill(Backend& device, const FilterPlan& plan, const Pass& pass) const {
    const Batch& batch = job.batch;
    const Members& members = job.members;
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
    const auto picked_counts = Array<uint32_t>::Zeros(device, job.members.size);
    const Array<double> distances(device, picked.size());
    best.picks = {picked.data(), distances.data(), picked_counts.data(),
                  static_cast<uint32_t>(room)};
    PickLikeliest(device, job.members, job.lists, cuts.data(), best.picks);
    ScoreCandidates(device, best);
    NarrowPicked(device, job.members, job.lists, best.picks, levels);
  }

  Array<float> ceilings;
  Array<float> cuts;
  Array<Candidate> slots;
  Array<uint32_t> counts;
  Array<uint32_t> admitted;  // Zeros for the next steps to count in: each member's, then the sum.
  ScoreJob job;              // Over the lists, with no outputs.
};

}  // namespace vernier::kernels
