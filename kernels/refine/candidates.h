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

struct alignas(16) Candidate {
  // The best guess at the level.
  VERNIER_INLINE float Middle() const { return high < kFloatInfinity ? low / 2 + high / 2 : high; }

  int32_t row;
  float low;
  float high;
  // Whether the interval comes from the row's score. A bool would have it copied byte by byte.
  int32_t sharp = 0;
};

// A list for each member. A count past `capacity` says how much room a second try needs.
struct CandidateLists {
  float* ceilings = nullptr;  // A row whose interval is above its member's is not wanted.
  Candidate* slots = nullptr;
  uint32_t* counts = nullptr;
  int64_t capacity = 0;

  VERNIER_INLINE Candidate* Of(int64_t member) const { return slots + member * capacity; }
  VERNIER_INLINE bool Overflowed(int64_t member) const { return counts[member] > capacity; }
  VERNIER_INLINE int32_t Stored(int64_t member) const {
    return static_cast<int32_t>(Min<int64_t>(counts[member], capacity));
  }

  // Fills a place that the caller has counted.
  VERNIER_INLINE void Put(int64_t member, uint32_t place, const Candidate& candidate) const {
    if (place < capacity) Of(member)[place] = candidate;
  }

  VERNIER_INLINE void Append(int64_t member, const Candidate& candidate) const {
    Put(member, AtomicAdd(counts[member], 1U), candidate);
  }
};

// Asks a backend to lower each member's ceiling to about the RankOf-th least of its upper levels,
// and never below. A member with fewer than that keeps its ceiling. Then, unless a list has
// overflowed, the candidates above the ceiling leave it.
//
// With `cuts`, it only writes there about the RankOf-th least Middle, if there is one.
struct Tightening {
  Members members;
  Reaches reaches;
  Sample sample;         // The levels are here, if it has any,
  CandidateLists lists;  // and else here.
  float* cuts = nullptr;

  VERNIER_INLINE int64_t RankOf(int64_t member) const {
    const Reach reach = reaches[members[member]];
    if (reach.limit == kNoLimit) return kNoLimit;
    return Max<int64_t>(reach.limit, 1) + (reach.excluded_id != kNoId ? 1 : 0);
  }

  VERNIER_INLINE int32_t CountOf(int64_t member) const {
    return sample.best != nullptr ? sample.groups : lists.Stored(member);
  }

  VERNIER_INLINE float Level(int64_t member, int32_t i) const {
    if (sample.best != nullptr) return sample.best[member * sample.groups + i];
    const Candidate candidate = lists.Of(member)[i];
    return cuts != nullptr ? candidate.Middle() : candidate.high;
  }

  VERNIER_INLINE bool Prunes(int64_t member) const {
    return sample.best == nullptr && cuts == nullptr && !lists.Overflowed(member);
  }
};

// A scored row. Those out of reach come last.
struct alignas(16) Hit {
  static constexpr uint32_t kRejected = 1U << 31;

  VERNIER_INLINE static Hit Of(int32_t row, double distance, bool admitted) {
    const auto bits = static_cast<uint32_t>(row);
    return admitted ? Hit{distance, bits} : Hit{kInfinity, bits | kRejected};
  }

  // With no branches, so that a GPU can have many loads in flight.
  VERNIER_INLINE friend bool operator<(Hit a, Hit b) {
    return (int{a.distance < b.distance} | (int{a.distance == b.distance} & int{a.row < b.row})) !=
           0;
  }

  double distance;
  uint32_t row;
  uint32_t padding = 0;
};

// A GPU orders a list of up to this many hits in about the time that it takes to read them.
inline constexpr int kMostBinned = 1 << 17;

// Asks a backend to write the least counts[query] of each member's hits, in order, to `neighbors`
// from starts[query] on. There is a hit for each candidate, and it may overwrite both.
struct Ordering {
  Members members;
  CandidateLists lists;
  Hit* hits = nullptr;
  int64_t expected = 0;  // Hits in a list.
  int64_t most_kept = 0;
  int64_t first_id = 0;
  const int64_t* starts = nullptr;
  const int64_t* counts = nullptr;
  int64_t base = 0;  // The start that `neighbors` has.
  Neighbor* neighbors = nullptr;
  const int32_t* done = nullptr;  // If not null, says which lists need nothing more.

  VERNIER_INLINE int32_t Kept(int64_t member) const {
    if (done != nullptr && done[member] != 0) return 0;
    return static_cast<int32_t>(counts[members[member]]);
  }

  VERNIER_INLINE Neighbor* ListOf(int64_t member) const {
    return neighbors + (starts[members[member]] - base);
  }

  VERNIER_INLINE Neighbor NeighborOf(const Hit& hit) const {
    return {hit.distance, first_id + hit.row};
  }

  VERNIER_INLINE void Write(int64_t member, int32_t rank, const Hit& hit) const {
    ListOf(member)[rank] = NeighborOf(hit);
  }
};

}  // namespace vernier::kernels
