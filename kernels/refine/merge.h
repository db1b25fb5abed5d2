// Joins the answers that two disjoint sets of rows gave to one batch.
#pragma once

#include <cstdint>

#include "kernels/batch.h"
#include "kernels/memory.h"
#include "kernels/team.h"

namespace vernier::kernels {

// One side's lists, as a kernel reads them.
struct ListsView {
  explicit ListsView(const Answers& answers)
      : starts(answers.starts.data()),
        counts(answers.counts.data()),
        neighbors(answers.neighbors.data()) {}

  // Puts each of this side's neighbours where it falls among both sides'.
  template <typename Team>
  VERNIER_INLINE void MergeInto(Team team, int64_t query, const ListsView& other, Neighbor* out,
                                int64_t room) const {
    team.ForEach(counts[query], [&](int64_t i) {
      const Neighbor mine = neighbors[starts[query] + i];
      const int64_t rank = i + PartitionPoint(other.counts[query], [&](int64_t j) {
                             return other.neighbors[other.starts[query] + j] < mine;
                           });
      if (rank < room) out[rank] = mine;
    });
  }

  const int64_t* starts;
  const int64_t* counts;
  const Neighbor* neighbors;
};

template <typename Backend>
void MergeLists(Backend& device, Batch batch, const Answers& a, const Answers& b, Answers& merged) {
  const ListsView left(a);
  const ListsView right(b);
  merged.counts = {device, batch.size};
  int64_t* counts = merged.counts.data();
  ForEach(device, batch.size, [=] VERNIER_KERNEL(int64_t query) {
    counts[query] = Min(left.counts[query] + right.counts[query], batch.reaches[query].limit);
  });
  merged.starts = device.ExclusiveSum(merged.counts);

  const int64_t both = a.neighbors.size() + b.neighbors.size();
  merged.neighbors = {device, Min(both, batch.size * Min(batch.reaches.max_limit, both))};
  const int64_t* starts = merged.starts.data();
  Neighbor* neighbors = merged.neighbors.data();
  ForEachTeam(device, batch.size, [=] VERNIER_KERNEL(auto team, int64_t query) {
    left.MergeInto(team, query, right, neighbors + starts[query], counts[query]);
    right.MergeInto(team, query, left, neighbors + starts[query], counts[query]);
  });
}

template <typename Backend>
Answers MergeAnswers(Backend& device, Batch batch, const Answers& a, const Answers& b) {
  Answers merged;
  if (Lists(batch.goal)) MergeLists(device, batch, a, b, merged);
  if (Counts(batch.goal)) {
    merged.totals = {device, batch.size};
    int64_t* totals = merged.totals.data();
    const int64_t* left = a.totals.data();
    const int64_t* right = b.totals.data();
    ForEach(device, batch.size,
            [=] VERNIER_KERNEL(int64_t query) { totals[query] = left[query] + right[query]; });
  }
  return merged;
}

}  // namespace vernier::kernels
