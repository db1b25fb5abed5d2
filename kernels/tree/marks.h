// Marks the rows that any query reaches, in time that does not grow with how many reach each.
//
// A query that holds a whole box only claims it, and one pass then marks the rows of claimed boxes.
#pragma once

#include <cstdint>

#include "kernels/atomic.h"
#include "kernels/batch.h"
#include "kernels/team.h"
#include "kernels/tree/layout.h"

namespace vernier::kernels {

struct Marks {
  // A box's claim is 0 if there is none, kAllRows, or the row that all its claimants exclude,
  // plus 2.
  static constexpr uint32_t kAllRows = 1;

  uint32_t* rows = nullptr;  // Null if the search only counts.
  uint32_t* claims = nullptr;

  // `excluded` is a row, or -1.
  VERNIER_INLINE void Claim(int32_t box, int32_t excluded) const {
    const AtomicRef<uint32_t> claim(claims[box]);
    const uint32_t mine = excluded + 2;
    uint32_t seen = claim.load(kRelaxed);
    if (seen == 0 && claim.compare_exchange_strong(seen, mine, kRelaxed)) return;
    if (seen != mine && seen != kAllRows) claim.store(kAllRows, kRelaxed);
  }
};

template <typename Backend>
void MarkClaimedBoxes(Backend& device, TreeView tree, Target target, Marks marks) {
  ForEachTeam(device, tree.boxes, [=] VERNIER_KERNEL(auto team, int64_t box) {
    if (marks.claims[box] == 0) return;
    const auto excluded = static_cast<int32_t>(marks.claims[box]) - 2;
    const Stretch places = tree.PlacesOf(static_cast<int32_t>(box));
    const int32_t* rows = tree.rows + places.first;
    team.ForEach(places.count, [&](int64_t i) {
      if (rows[i] != excluded && target.IsLive(rows[i])) AtomicSetBit(marks.rows, rows[i]);
    });
  });
}

}  // namespace vernier::kernels
