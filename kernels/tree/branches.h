// The tree as a filter, for lists too long for one team to keep, and for their later pages.
//
// It does not walk. Each query is tested against every branch, so even one
// query has work for many teams. Its levels are distances.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "kernels/atomic.h"
#include "kernels/batch.h"
#include "kernels/memory.h"
#include "kernels/refine/candidates.h"
#include "kernels/refine/filtered_search.h"
#include "kernels/team.h"
#include "kernels/tile/direct.h"
#include "kernels/tree/layout.h"
#include "kernels/tree/probe.h"
#include "kernels/tree/walk.h"

namespace vernier::kernels {

// The upper halves of the keys that a query may want, from the first to the last.
struct KeyWindow {
  uint32_t nearest;
  uint32_t farthest;
};

template <typename Probe>
struct BranchJob {
  // Keys fall into bins by the exponent and three more bits of the nearest float.
  static constexpr int kBinShift = 20;
  static constexpr int kBins = 1 << (31 - kBinShift);

  VERNIER_INLINE Reach ReachOf(int64_t member) const { return batch.reaches[members[member]]; }
  VERNIER_INLINE Probe ProbeOf(int64_t member) const {
    return {tree, batch.formula, batch.Query(members[member])};
  }

  // No earlier page has a point with a greater key.
  VERNIER_INLINE static double KeyTaken(const Probe& probe, const Reach& reach) {
    return reach.resumes() ? probe.KeysAt(reach.after.distance).high : 0;
  }

  // Counts a branch's rows at the key of its far corner, unless an earlier page may have some.
  VERNIER_INLINE void Bin(int64_t member, int32_t box) const {
    const Reach reach = ReachOf(member);
    if (reach.limit >= tree.size) return;
    const Probe probe = ProbeOf(member);
    const double taken = KeyTaken(probe, reach);
    if (reach.resumes() && probe.NearKey(box) <= taken) return;
    const auto beyond = static_cast<float>(Max(probe.FarKey(box) - taken, 0.0));
    AtomicAdd(bins[member * kBins + (BitCast<uint32_t>(beyond) >> kBinShift)], populations[box]);
  }

  // Ends with the first bin that brings the rows past the limit, as one of them may be excluded.
  template <typename Team>
  VERNIER_INLINE KeyWindow WindowOf(Team team, int64_t member) const {
    const Reach reach = ReachOf(member);
    const Probe probe = ProbeOf(member);
    KeyWindow window{reach.resumes() ? Cutoff::Within(probe, reach.after.distance).tied : 0,
                     Cutoff::Within(probe, reach.max_distance).farthest};
    const int32_t* own = bins + member * kBins;
    int64_t rows = 0;
    for (uint32_t bin = 0; bin < kBins && reach.limit < tree.size; bin += kLanes) {
      const int32_t more = team.Reduce([&](int lane) { return own[bin + lane]; }, Add{});
      if (rows + more <= reach.limit) {
        rows += more;
        continue;
      }
      while (rows <= reach.limit) rows += own[bin++];
      if (bin << kBinShift >= BitCast<uint32_t>(kFloatInfinity)) break;
      const double edge = KeyTaken(probe, reach) + BitCast<float>(bin << kBinShift);
      return {window.nearest, Min(window.farthest, probe.UpperHalfPast(UpperHalf(edge)))};
    }
    return window;
  }

  // Takes every `step`-th branch from `first`, so that the few near a query go to different teams.
  template <typename Team>
  VERNIER_INLINE void Collect(Team team, int64_t member, KeyWindow window, int32_t first,
                              int32_t step, const CandidateLists& lists) const {
    const Probe probe = ProbeOf(member);
    const auto box_of = [&](int lane) { return tree.branches().first + first + lane * step; };
    const auto is_met = [&](int lane) {
      return first + lane * step < tree.branches().count &&
             UpperHalf(probe.NearKey(box_of(lane))) <= window.farthest &&
             UpperHalf(probe.FarKey(box_of(lane))) >= window.nearest;
    };
    for (uint32_t met = team.Vote(is_met); met != 0; met &= met - 1) {
      const Stretch places = tree.PlacesOf(box_of(LowestBit(met)));
      for (int32_t done = 0; done < places.count; done += kLanes) {
        const Stretch run{places.first + done, Min(places.count - done, kLanes)};
        CollectRun(team, member, probe, window, run, lists);
      }
    }
  }

  template <typename Team>
  VERNIER_INLINE void CollectRun(Team team, int64_t member, const Probe& probe, KeyWindow window,
                                 Stretch run, const CandidateLists& lists) const {
    const auto keys =
        team.Map(run.count, [&](int lane) { return probe.PointKey(run.first + lane); });
    const uint32_t wanted = team.Vote([&](int lane) {
      return lane < run.count && UpperHalf(keys[lane]) >= window.nearest &&
             UpperHalf(keys[lane]) <= window.farthest && target.IsLive(tree.rows[run.first + lane]);
    });
    if (wanted == 0) return;
    const uint32_t start =
        team.Once([&] { return AtomicAdd<uint32_t>(lists.counts[member], CountBits(wanted)); });
    team.ForEachLane([&](int lane) {
      if ((wanted >> lane & 1) == 0) return;
      const Interval<float> level = FloatsAround(probe.PointDistance(run.first + lane, keys[lane]));
      lists.Put(member, start + CountBits(wanted & ((1U << lane) - 1)),
                {tree.rows[run.first + lane], level.low, level.high});
    });
  }

  TreeView tree;
  Target target;
  Batch batch;
  const int32_t* populations;  // Of live rows.
  Members members = {};
  int32_t* bins = nullptr;  // [member][kBins]
};

template <typename Backend, typename Probe>
struct BranchPass {
  Backend& device;
  BranchJob<Probe> job;

  DistanceLevels levels() const { return {}; }

  // The branches' populations bound a query better than any sample, so the plan has none.
  void Bound(Sample /*empty*/) const {}

  void Collect(const CandidateLists& lists, int /*round*/) const {
    const int64_t members = job.members.size;
    const auto bins = Array<int32_t>::Zeros(device, members * job.kBins);
    const Array<KeyWindow> own_windows(device, members);
    KeyWindow* windows = own_windows.data();
    BranchJob<Probe> pass = job;
    pass.bins = bins.data();
    const Stretch branches = job.tree.branches();
    if (job.batch.reaches.each != nullptr || job.batch.reaches.common.limit < job.tree.size) {
      ForEach(device, members * branches.count, [=] VERNIER_KERNEL(int64_t i) {
        pass.Bin(i / branches.count, branches.first + static_cast<int32_t>(i % branches.count));
      });
    }
    ForEachTeam(device, members, [=] VERNIER_KERNEL(auto team, int64_t member) {
      const KeyWindow window = pass.WindowOf(team, member);
      team.Once([&] { windows[member] = window; });
    });
    const auto teams = static_cast<int32_t>(CeilDiv(branches.count, kLanes));
    const CandidateLists out = lists;
    ForEachTeam(device, members * teams, [=] VERNIER_KERNEL(auto team, int64_t i) {
      pass.Collect(team, i / teams, windows[i / teams], static_cast<int32_t>(i % teams), teams,
                   out);
    });
  }
};

template <typename Backend, typename Probe>
struct BranchFilter {
  Backend& device;
  BranchJob<Probe> job;
  int64_t length;  // Of the mean list.

  // Far corners overshoot a limit by a few times, and by more if it spans only a few branches.
  FilterPlan Plan(int64_t /*queries*/, bool /*again*/) const {
    return {.scores = length,
            .capacity = std::min<int64_t>(job.tree.size, 3 * length + 12'000),
            .scratch = job.kBins * int64_t{sizeof(int32_t)} / int64_t{sizeof(Candidate)}};
  }

  BranchPass<Backend, Probe> Begin(const Members& members, const FilterPlan& /*plan*/) const {
    BranchPass<Backend, Probe> pass{device, job};
    pass.job.members = members;
    return pass;
  }
};

// Lists `only` those queries, whose lists have about `length` points each.
template <typename Backend, typename Probe>
Answers ListFromBranches(Backend& device, const BranchJob<Probe>& job, int64_t length,
                         std::span<const int32_t> only) {
  const BranchFilter<Backend, Probe> filter{device, job, length};
  return FilteredSearch(device, job.target, job.batch, filter, only).Run();
}

}  // namespace vernier::kernels
