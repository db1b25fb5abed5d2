// What a neighbour query asks for.
#pragma once

#include <cstdint>
#include <limits>

#include "kernels/portable.h"

namespace vernier::kernels {

inline constexpr int64_t kNoId = std::numeric_limits<int64_t>::min();
inline constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

// Neighbours are ordered by distance, then by id.
struct alignas(16) Neighbor {
  double distance;
  int64_t id;

  friend bool operator==(const Neighbor&, const Neighbor&) = default;
  VERNIER_INLINE friend bool operator<(const Neighbor& a, const Neighbor& b) {
    return a.distance < b.distance || (a.distance == b.distance && a.id < b.id);
  }
};

// The neighbours that one query wants: the first `limit` that lie within `max_distance`.
struct Reach {
  int64_t limit = kNoLimit;
  double max_distance = kInfinity;  // Inclusive. Only `dot` has use for a negative one.
  int64_t excluded_id = kNoId;
  // Skips the neighbours up to and including this one, so that a long answer can be read in pages.
  // Only Goal::kList takes it.
  Neighbor after = {-kInfinity, kNoId};

  VERNIER_INLINE bool resumes() const { return after.id != kNoId; }

  VERNIER_INLINE bool Admits(const Neighbor& neighbor) const {
    return neighbor.distance <= max_distance && neighbor.id != excluded_id && after < neighbor;
  }
};

// What to report about the points in reach. The queries of one launch share it.
enum class Goal : uint8_t {
  kList,          // Each query's first `limit` neighbours.
  kListAndCount,  // Those, and how many there are in all.
  kCount,         // Only how many there are. Ignores `limit`.
  kMark,          // The rows that any query reaches. Ignores `limit`.
};

VERNIER_INLINE constexpr bool Lists(Goal goal) {
  return goal == Goal::kList || goal == Goal::kListAndCount;
}

VERNIER_INLINE constexpr bool Counts(Goal goal) {
  return goal == Goal::kCount || goal == Goal::kListAndCount;
}

}  // namespace vernier::kernels
