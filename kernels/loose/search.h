// Adds loose rows to a batch's answers: the small segments of a set, or the few rows that a filter
// keeps. It takes at most three launches for them all, and the host waits for none.
//
// Each pair is scored, so the bits are those of any other path. Where the indexed segments have
// filled a list, its last neighbour bounds the loose rows, and few of them are left to order.
#pragma once

#include <cstdint>
#include <utility>

#include "kernels/atomic.h"
#include "kernels/batch.h"
#include "kernels/loose/job.h"
#include "kernels/memory.h"
#include "kernels/metric/score.h"
#include "kernels/team.h"

namespace vernier::kernels {

// The lists that the batch has so far, which may be none, and the loose rows that may join them.
struct Contenders {
  VERNIER_INLINE int64_t Listed(int64_t query) const {
    return counts != nullptr ? counts[query] : 0;
  }
  VERNIER_INLINE Neighbor ListedAt(int64_t query, int64_t i) const {
    return neighbors[starts[query] + i];
  }

  VERNIER_INLINE void Offer(int64_t query, int64_t limit, const Neighbor& offer) const {
    if (limit == 0 || (Listed(query) >= limit && ListedAt(query, limit - 1) < offer)) return;
    loose[query * capacity + AtomicAdd(loose_counts[query], 1)] = offer;
  }

  const int64_t* starts = nullptr;
  const int64_t* counts = nullptr;
  const Neighbor* neighbors = nullptr;

  Neighbor* loose = nullptr;  // In no order. Null unless the goal lists.
  int32_t* loose_counts = nullptr;
  int64_t capacity = 0;
};

template <typename T, typename Backend>
void ScoreLoose(Backend& device, LooseJob job, Contenders contenders,
                int64_t* totals) {  // NOLINT(readability-non-const-parameter): the kernel adds.
  const int dim = job.parts[0].target.points.dim;
  const int64_t queries = job.uncount_for != nullptr ? 1 : job.batch.size;
  ForEachRow(device, queries * job.size, dim, [=] VERNIER_KERNEL(auto team, int64_t i) {
    auto place = static_cast<int32_t>(i % job.size);
    const int64_t query = job.uncount_for != nullptr ? job.uncount_for[place] : i / job.size;
    const LoosePart* part = job.parts;
    for (; place >= part->size; ++part) place -= part->size;
    const int32_t row = part->RowAt(place);
    if (!part->target.IsLive(row)) return;

    const double distance = Score(team, job.batch.formula, job.batch.Query(query),
                                  part->target.points.Row<T>(row), dim);
    team.Once([&] {
      const Reach reach = job.batch.reaches[query];
      const Neighbor offer{distance, part->IdOf(row)};
      if (!reach.Admits(offer) || job.denied.Holds(query, offer.id)) return;
      if (totals != nullptr) AtomicAdd<int64_t>(totals[query], job.uncount_for != nullptr ? -1 : 1);
      if (part->marks != nullptr) AtomicSetBit(part->marks, row);
      if (contenders.loose != nullptr) contenders.Offer(query, reach.limit, offer);
    });
  });
}

// How many of `others` come before `mine`, or any number from `enough` up if that many do.
//
// It looks in ever wider windows around `centre`. Only `enough` elements of a window can outlast
// it, so ranking all n of them costs about n * enough * log n, in whatever order they lie.
template <typename Team>
VERNIER_INLINE int32_t CountBefore(Team team, const Neighbor& mine, const Neighbor* others,
                                   int32_t size, int32_t centre, int64_t enough) {
  for (int32_t radius = 2 * kLanes;; radius *= 8) {
    const int32_t first = Max(centre - radius, 0);
    const int32_t end = Min(centre + radius, size);
    const auto count_share = [&](int lane) {
      int32_t count = 0;
      VERNIER_UNROLL(8)
      for (int32_t i = first + lane; i < end; i += kLanes) {
        const Neighbor other = others[i];
        count += other < mine ? 1 : 0;
      }
      return count;
    };
    const int32_t before = team.Reduce(count_share, Add{});
    if (before >= enough || end - first == size) return before;
  }
}

// Puts each contender at its rank. Every list has room for the longest.
template <typename Backend>
void RankContenders(Backend& device, Batch batch, Contenders contenders, Answers& ranked) {
  static constexpr int64_t kTeams = 8192;  // Enough to fill a GPU.
  const int64_t room = batch.reaches.max_limit;
  const int64_t teams = Min(CeilDiv(kTeams, batch.size), room + contenders.capacity);
  ranked.starts = {device, batch.size};
  ranked.counts = {device, batch.size};
  ranked.neighbors = {device, batch.size * room};
  int64_t* starts = ranked.starts.data();
  int64_t* counts = ranked.counts.data();
  Neighbor* out = ranked.neighbors.data();
  ForEachTeam(device, batch.size * teams, [=] VERNIER_KERNEL(auto team, int64_t i) {
    const int64_t query = i / teams;
    const int64_t listed = contenders.Listed(query);
    const int32_t size = contenders.loose_counts[query];
    const Neighbor* loose = contenders.loose + query * contenders.capacity;
    const int64_t count = Min(listed + size, batch.reaches[query].limit);
    if (i % teams == 0) {
      team.Once([&] {
        starts[query] = query * room;
        counts[query] = count;
      });
    }
    for (int64_t next = i % teams; next < size + listed; next += teams) {
      const Neighbor mine = next < size ? loose[next] : contenders.ListedAt(query, next - size);
      const auto before_mine = [&](int64_t j) { return contenders.ListedAt(query, j) < mine; };
      int64_t rank = next < size ? PartitionPoint(listed, before_mine) : next - size;
      const auto centre = static_cast<int32_t>(Min<int64_t>(next, size));
      rank += CountBefore(team, mine, loose, size, centre, count - rank);
      if (rank < count) team.Once([&] { out[query * room + rank] = mine; });
    }
  });
}

// `answers` are those of the other rows, and have no arrays if there were none.
template <typename Backend>
void AddLooseRows(Backend& device, const LooseJob& job, Answers& answers) {
  const Batch& batch = job.batch;
  if (Counts(batch.goal) && answers.totals.size() == 0) {
    answers.totals = Array<int64_t>::Zeros(device, batch.size);
  }
  const int64_t lists = Lists(batch.goal) ? batch.size : 0;
  const Array<Neighbor> loose(device, lists * job.size);
  const auto loose_counts = Array<int32_t>::Zeros(device, lists);
  const Contenders contenders{answers.starts.data(),    answers.counts.data(),
                              answers.neighbors.data(), loose.data(),
                              loose_counts.data(),      job.size};
  WithType(job.parts[0].target.points.type,
           [&]<typename T>(T) { ScoreLoose<T>(device, job, contenders, answers.totals.data()); });
  if (lists == 0) return;

  Answers ranked{.totals = std::move(answers.totals)};
  RankContenders(device, batch, contenders, ranked);
  answers = std::move(ranked);
}

}  // namespace vernier::kernels
