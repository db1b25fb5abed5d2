// What a filter hands to the refiner.
//
// A filter maps each pair to an interval of floats that holds the pair's level. Levels are the
// filter's own units: for one query, they rise with the score.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/atomic.h"
#include "kernels/batch.h"
#include "kernels/metric/key.h"
#include "kernels/portable.h"
#include "kernels/query.h"

namespace vernier::kernels {

// The queries of a batch that one pass serves: a list of them, or else a range.
struct Members {
  const int32_t* list = nullptr;
  int32_t first = 0;
  int32_t size = 0;

  VERNIER_INLINE int32_t operator[](int64_t member) const {
    return list != nullptr ? list[first + member] : first + static_cast<int32_t>(member);
  }
};

// Floats on either side of `value`, about `share` of it away. Rounding takes up to 2^-23 of that.
VERNIER_INLINE Interval<float> FloatsAround(double value, float share = 0x1p-22F) {
  const float nearest = Clamp(static_cast<float>(value), -kFloatMax, kFloatMax);
  const float margin = fabsf(nearest) * share + 0x1p-120F;
  return {nearest - margin, nearest + margin};
}

// The rows that give a query its first bound: one in `stride`, in disjoint groups of about
// kGroupRows. The k-th least of the groups' best upper levels has k rows at or below it.
struct Sample {
  static constexpr int kGroupRows = 32;

  int stride = 1;
  int groups = 0;
  float* best = nullptr;  // [member][group], infinite for a group with no live row.
};

struct Candidate {
  int32_t row;
  float low;
  float high;
};

// A list for each member. A count past `capacity` says how much room a second try needs.
struct CandidateLists {
  const float* ceilings = nullptr;  // A row whose interval is above its member's is not wanted.
  Candidate* slots = nullptr;
  uint32_t* counts = nullptr;
  int64_t capacity = 0;

  VERNIER_INLINE void Append(int64_t member, const Candidate& candidate) const {
    const uint32_t slot = AtomicAdd(counts[member], 1U);
    if (slot < capacity) slots[member * capacity + slot] = candidate;
  }
};

// Asks a backend to lower each member's ceiling to the RankOf-th least of its upper levels. A
// member with fewer than that keeps its ceiling.
struct Tightening {
  Members members;
  Reaches reaches;
  float* ceilings = nullptr;
  Sample sample;         // The levels are here, if it has any,
  CandidateLists lists;  // and else here.

  VERNIER_INLINE int64_t RankOf(int64_t member) const {
    const Reach reach = reaches[members[member]];
    // A sample does not tell the rows that earlier pages took from the rest.
    if (reach.limit == kNoLimit || (sample.best != nullptr && reach.resumes())) return kNoLimit;
    return Max<int64_t>(reach.limit, 1) + (reach.excluded_id != kNoId ? 1 : 0);
  }

  VERNIER_INLINE int64_t CountOf(int64_t member) const {
    if (sample.best != nullptr) return sample.groups;
    return lists.counts[member] <= lists.capacity ? lists.counts[member] : 0;
  }

  VERNIER_INLINE float Level(int64_t member, int64_t i) const {
    return sample.best != nullptr ? sample.best[member * sample.groups + i]
                                  : lists.slots[member * lists.capacity + i].high;
  }
};

struct Pair {
  int32_t member;
  int32_t row;
};

// A scored pair. Sorting these orders every member's list at once.
struct alignas(16) Hit {
  static constexpr int32_t kRejected = INT32_MAX;

  double distance;
  int32_t member;
  int32_t row;

  VERNIER_INLINE friend bool operator<(const Hit& a, const Hit& b) {
    if (a.member != b.member) return a.member < b.member;
    return a.distance < b.distance || (a.distance == b.distance && a.row < b.row);
  }
};

}  // namespace vernier::kernels
