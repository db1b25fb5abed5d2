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

// Some of each list's places, and their scores.
struct Picks {
  VERNIER_INLINE uint32_t CountOf(int64_t member) const { return Min(counts[member], capacity); }

  uint32_t* slots = nullptr;  // [member][capacity]
  double* distances = nullptr;
  uint32_t* counts = nullptr;
  uint32_t capacity = 0;
};

// Scores every candidate of the lists that did not overflow, and counts those in reach. With
// `picks`, it scores only those. A member's candidates are numbered by their `turn`.
struct ScoreJob {
  Target target;
  Batch batch;
  Members members;
  CandidateLists lists;
  int64_t expected = 0;     // Candidates in a list.
  bool unfiltered = false;  // Whether the slots are blank, and stand for all the rows in order.

  Picks picks = {};
  uint32_t* admitted = nullptr;  // For each member.
  Hit* hits = nullptr;           // If not null, gets one in each candidate's place.
  uint32_t* marks = nullptr;     // If not null, marks the rows in reach.

  VERNIER_INLINE bool picked() const { return picks.slots != nullptr; }

  VERNIER_INLINE uint32_t CountOf(int32_t member) const {
    if (picked()) return picks.CountOf(member);
    return lists.Overflowed(member) ? 0 : lists.Stored(member);
  }

  VERNIER_INLINE int32_t RowOf(int64_t member, uint32_t turn) const {
    if (unfiltered) return static_cast<int32_t>(turn);
    return lists.Of(member)[picked() ? picks.slots[member * picks.capacity + turn] : turn].row;
  }

  // Returns whether to count the row.
  VERNIER_INLINE bool Record(int64_t member, uint32_t turn, int32_t row, double distance) const {
    if (picked()) {
      picks.distances[member * picks.capacity + turn] = distance;
      return false;
    }
    const bool admits = batch.reaches[members[member]].Admits({distance, target.first_id + row}) &&
                        (!unfiltered || target.IsLive(row));
    if (admits && marks != nullptr) AtomicSetBit(marks, row);
    if (hits != nullptr) hits[member * lists.capacity + turn] = Hit::Of(row, distance, admits);
    return admits;
  }

  // How long a list may be that should still end in time. Only a radius makes lists of very
  // different lengths.
  int64_t Longest() const {
    if (picked()) return picks.capacity;
    if (batch.goal != Goal::kList || unfiltered) return lists.capacity;
    return std::max(2 * expected, lists.capacity / 8);
  }

  // Enough teams for a small batch to fill the device, and for the longest list to end in time.
  uint32_t TeamsPerList() const {
    constexpr int64_t kBusyTeams = 32768;
    constexpr int64_t kMostInTurn = 128;
    const int64_t teams = std::max(std::min(CeilDiv(kBusyTeams, members.size), 2 * expected),
                                   CeilDiv(Longest(), kMostInTurn));
    return RoundUp(teams, target.points.dim > kShortRow ? 4 : kLanes);
  }
};

// Team i takes every `teams`-th candidate of list i / teams.
template <typename T, bool kProduct>
struct ScoreKernel {
  template <typename Team>
  VERNIER_INLINE void operator()(Team team, int64_t i) const {
    const auto member = static_cast<int32_t>(static_cast<uint32_t>(i) / teams);
    const uint32_t count = job.CountOf(member);
    const auto fetch = [&](uint32_t turn) {
      if (turn >= count) return kNoRow;
      const int32_t row = job.RowOf(member, turn);
      Prefetch(team, job.target.points.Row<T>(row), job.target.points.dim);
      return row;
    };
    uint32_t reached = 0;
    uint32_t turn = static_cast<uint32_t>(i) % teams;
    for (int32_t row = fetch(turn); row != kNoRow; turn += teams) {
      const int32_t next = fetch(turn + teams);
      const double distance = Distance(team, member, row);
      team.Once([&] { reached += job.Record(member, turn, row, distance) ? 1 : 0; });
      row = next;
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

  ScoreJob job;
  uint32_t teams;
};

// Gives each candidate a team in turn.
template <typename Backend>
void ScoreSingly(Backend& device, const ScoreJob& job) {
  const uint32_t teams = job.TeamsPerList();
  const int64_t count = int64_t{job.members.size} * teams;
  const int dim = job.target.points.dim;
  const bool long_product = job.batch.formula.IsProduct() && dim > kShortRow;
  // Whole warps finish a few rows sooner, and keep fewer long ones in the cache at once.
  const bool in_squads = dim <= 256 && job.members.size * job.expected >= 8192;
  WithType(job.target.points.type, [&]<typename T>(T) {
    if (long_product && in_squads) {
      ForEachSquad(device, count, ScoreKernel<T, true>{job, teams});
    } else if (long_product) {
      ForEachTeam(device, count, ScoreKernel<T, true>{job, teams});
    } else {
      ForEachRow(device, count, dim, ScoreKernel<T, false>{job, teams});
    }
  });
}

// A backend may overload this.
template <typename Backend>
void ScoreCandidates(Backend& device, const ScoreJob& job) {
  ScoreSingly(device, job);
}

}  // namespace vernier::kernels
