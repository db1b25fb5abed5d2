// Scores the candidates in a pass's lists.
#pragma once

#include <algorithm>
#include <cstdint>

#include "kernels/atomic.h"
#include "kernels/batch.h"
#include "kernels/metric/score.h"
#include "kernels/refine/candidates.h"
#include "kernels/team.h"

namespace vernier::kernels {

// Starts to load the first bytes of a row that the team will soon read.
template <typename Team, typename T>
VERNIER_INLINE void Prefetch(Team team, const T* row, int dim) {
  constexpr int kLine = 128 / sizeof(T);
  team.ForEach(Min((dim + kLine - 1) / kLine, kLanes), [&](int64_t line) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" : : "l"(row + line * kLine));
#else
    __builtin_prefetch(row + line * kLine);
#endif
  });
}

// Scores every candidate of the lists that did not overflow, and counts those in reach. With
// `cuts`, it only scores those whose Middle is at or under their list's, and narrows their
// intervals.
struct ScoreJob {
  Target target;
  Batch batch;
  Members members;
  CandidateLists lists;
  int64_t expected = 0;  // Candidates in a list.

  const float* cuts = nullptr;
  uint32_t* admitted = nullptr;  // For each member.
  Hit* hits = nullptr;           // If not null, gets one in each candidate's place.
  uint32_t* marks = nullptr;     // If not null, marks the rows in reach.

  VERNIER_INLINE bool sharpens() const { return cuts != nullptr; }

  // The first of slot, slot + step, ... that is to be scored, or one past `count`.
  VERNIER_INLINE uint32_t NextToScore(int32_t member, uint32_t slot, uint32_t step,
                                      uint32_t count) const {
    if (!sharpens()) return slot;
    const float cut = Min(cuts[member], kFloatMax);
    for (; slot < count; slot += step) {
      const Candidate candidate = lists.Of(member)[slot];
      if (candidate.sharp == 0 && candidate.Middle() <= cut) break;
    }
    return slot;
  }

  // Enough teams for a small batch to fill the device, and for the longest list to end in time.
  uint32_t TeamsPerList() const {
    constexpr int64_t kBusyTeams = 32768;
    constexpr int64_t kMostInTurn = 128;
    const int64_t teams = std::max(std::min(CeilDiv(kBusyTeams, members.size), 2 * expected),
                                   CeilDiv(lists.capacity, kMostInTurn));
    return RoundUp(teams, target.points.dim > kShortRow ? 4 : kLanes);
  }
};

// Team i takes every `teams`-th candidate of list i / teams.
template <typename T, typename Levels, bool kProduct>
struct ScoreKernel {
  template <typename Team>
  VERNIER_INLINE void operator()(Team team, int64_t i) const {
    const auto member = static_cast<int32_t>(static_cast<uint32_t>(i) / teams);
    const uint32_t count = job.lists.Overflowed(member) ? 0 : job.lists.Stored(member);
    const auto fetch = [&](uint32_t slot) {
      if (slot >= count) return kNoRow;
      const int32_t row = job.lists.Of(member)[slot].row;
      Prefetch(team, job.target.points.Row<T>(row), job.target.points.dim);
      return row;
    };
    uint32_t reached = 0;
    uint32_t slot = job.NextToScore(member, static_cast<uint32_t>(i) % teams, teams, count);
    for (int32_t row = fetch(slot); row != kNoRow;) {
      const uint32_t next_slot = job.NextToScore(member, slot + teams, teams, count);
      const int32_t next_row = fetch(next_slot);
      const double distance = Distance(team, member, row);
      team.Once([&] { reached += Record(member, slot, row, distance) ? 1 : 0; });
      slot = next_slot;
      row = next_row;
    }
    if (reached > 0) AtomicAdd(job.admitted[member], reached);
  }

  template <typename Team>
  VERNIER_INLINE double Distance(Team team, int32_t member, int32_t row) const {
    const double* query = job.batch.Query(job.members[member]);
    const PointsView& points = job.target.points;
    if constexpr (kProduct) {
      return ScoreProduct(team, job.batch.formula, query, points.Row<T>(row), points.dim);
    } else {
      return Score(team, job.batch.formula, query, points.Row<T>(row), points.dim);
    }
  }

  // Returns whether to count the row.
  VERNIER_INLINE bool Record(int32_t member, uint32_t slot, int32_t row, double distance) const {
    if (job.sharpens()) {
      const Interval<float> level = levels(member, distance);
      Candidate& rough = job.lists.Of(member)[slot];
      rough = {row, Max(rough.low, level.low), Min(rough.high, level.high), 1};
      return false;
    }
    const Reach reach = job.batch.reaches[job.members[member]];
    const bool admits = reach.Admits({distance, job.target.first_id + row});
    if (admits && job.marks != nullptr) AtomicSetBit(job.marks, row);
    if (job.hits != nullptr) {
      job.hits[member * job.lists.capacity + slot] = Hit::Of(row, distance, admits);
    }
    return admits;
  }

  ScoreJob job;
  Levels levels;
  uint32_t teams;
};

// `levels` are the pass's.
template <typename Backend, typename Levels>
void ScoreCandidates(Backend& device, const ScoreJob& job, const Levels& levels) {
  const uint32_t teams = job.TeamsPerList();
  const int64_t count = int64_t{job.members.size} * teams;
  const int dim = job.target.points.dim;
  // Whole warps finish a few rows sooner, and keep fewer long ones in the cache at once.
  const bool in_squads = job.batch.formula.IsProduct() && dim > kShortRow && dim <= 256 &&
                         job.members.size * job.expected >= 8192;
  WithType(job.target.points.type, [&]<typename T>(T) {
    if (in_squads) {
      ForEachSquad(device, count, ScoreKernel<T, Levels, true>{job, levels, teams});
    } else {
      ForEachRow(device, count, dim, ScoreKernel<T, Levels, false>{job, levels, teams});
    }
  });
}

}  // namespace vernier::kernels
