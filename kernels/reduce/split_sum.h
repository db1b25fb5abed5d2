// Sums that may pass the range of float64, on the way to a mean or before their terms cancel.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/atomic.h"
#include "kernels/portable.h"
#include "kernels/team.h"

namespace vernier::kernels {

// Huge terms are added apart from the others, in a unit of their own, so neither part overflows.
struct SplitSum {
  static constexpr double kHuge = 0x1p900;
  static constexpr double kShrink = 0x1p-550;  // A huge term is multiplied by this twice.

  VERNIER_INLINE static SplitSum Of(double term) {
    return fabs(term) < kHuge ? SplitSum{term, 0} : SplitSum{0, term * kShrink * kShrink};
  }

  VERNIER_INLINE static SplitSum OfSquare(double root) {
    if (root * root < kHuge) return {root * root, 0};
    return {0, (root * kShrink) * (root * kShrink)};
  }

  VERNIER_INLINE friend SplitSum operator+(const SplitSum& a, const SplitSum& b) {
    return {a.plain + b.plain, a.huge + b.huge};
  }

  double plain = 0;
  double huge = 0;
};

template <typename Team, typename Values>
VERNIER_INLINE SplitSum JoinSplitSums(Team team, const Values& sum) {
  return {team.Reduce([&](int lane) { return sum(lane).plain; }, Add{}),
          team.Reduce([&](int lane) { return sum(lane).huge; }, Add{})};
}

// A SplitSum for each query, kept so that the huge parts need not be read unless there are any.
struct QuerySums {
  VERNIER_INLINE void Add(int64_t query, const SplitSum& more) const {
    plain[query] += more.plain;
    if (more.huge == 0) return;
    huge[query] += more.huge;
    AtomicSetBit(any_huge, 0);
  }

  QuerySums From(int64_t first) const { return {plain + first, huge + first, any_huge}; }

  double* plain;
  double* huge;
  uint32_t* any_huge;
};

}  // namespace vernier::kernels
