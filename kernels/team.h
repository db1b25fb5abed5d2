// How an algorithm is written once for both backends.
//
// A backend runs a lambda for each index in a range, in one of two ways:
//
//   ForEach(device, count, [=] VERNIER_KERNEL(int64_t i) { ... });                 // One thread.
//   ForEachTeam(device, count, [=] VERNIER_KERNEL(auto team, int64_t i) { ... });  // 32 lanes.
//
// A team is a warp on the GPU (cuda/warp.cuh) and a loop on the CPU (cpu/team.h). Code outside its
// calls must act alike in every lane, and each call returns the same value to all:
//
//   Lanes<T>                  A value for each lane, indexed by the lane that is running.
//   ForEachLane(f)            Runs f(lane) in each.
//   Map(count, f)             The Lanes of f(lane). Those from `count` on repeat the last.
//   From(values, lane)        One lane's value.
//   ForEach(count, f)         Shares out f(0) ... f(count - 1); lane i % 32 takes i.
//   Once(f)                   Runs f in one lane, and returns its result if it has one.
//   Vote(f)                   The mask of the lanes for which f(lane) holds.
//   Reduce(f, join)           Joins f(lane) over the lanes, pairing them 16, 8, 4, 2 and 1 apart.
//   Least(f)                  The least f(lane), for 32-bit unsigned values.
//   Fold(count, step, join)   Folds sum = step(sum, i) from zero: each lane over its own indexes in
//                             a block of kFoldBlock, then over the blocks, then as Reduce does.
#pragma once

#include <cstdint>

#include "kernels/portable.h"

namespace vernier::kernels {

inline constexpr int kLanes = 32;

// No chain of additions is then longer than 128 + 1024 + 5, which keeps a sum within 1.3e-13.
inline constexpr int kFoldBlock = 4096;

// Rows of up to this many values are folded in order, by one thread.
inline constexpr int kShortRow = 32;

// A team of one, for short rows.
struct Solo {
  template <typename Body>
  VERNIER_INLINE void ForEach(int64_t count, const Body& body) const {
    for (int64_t i = 0; i < count; ++i) body(i);
  }

  template <typename Body>
  VERNIER_INLINE auto Once(const Body& body) const {
    return body();
  }

  template <typename Step, typename Join>
  VERNIER_INLINE double Fold(int count, const Step& step, const Join& /*join*/) const {
    double sum = 0;
    for (int i = 0; i < count; ++i) sum = step(sum, i);
    return sum;
  }
};

struct Add {
  template <typename T>
  VERNIER_INLINE T operator()(T a, T b) const {
    return a + b;
  }
};

struct Greater {
  template <typename T>
  VERNIER_INLINE T operator()(T a, T b) const {
    return Max(a, b);
  }
};

struct Lesser {
  template <typename T>
  VERNIER_INLINE T operator()(T a, T b) const {
    return Min(a, b);
  }
};

// Runs body(team, i) with the team that rows of `dim` values call for. This alone decides the order
// of a score's additions, so a score's bits depend on nothing but its two rows.
template <typename Backend, typename Body>
void ForEachRow(Backend& device, int64_t count, int dim, Body body) {
  if (dim > kShortRow) return ForEachTeam(device, count, body);
  ForEach(device, count, [=] VERNIER_KERNEL(int64_t i) { body(Solo{}, i); });
}

VERNIER_INLINE int CountBits(uint32_t mask) {
#ifdef __CUDA_ARCH__
  return __popc(mask);
#else
  return __builtin_popcount(mask);
#endif
}

// There must be a set bit.
VERNIER_INLINE int LeadingZeros(uint32_t bits) {
#ifdef __CUDA_ARCH__
  return __clz(static_cast<int>(bits));
#else
  return __builtin_clz(bits);
#endif
}

// The mask of the lanes below `count`, which is from 1 to kLanes.
VERNIER_INLINE uint32_t FirstLanes(int count) { return UINT32_MAX >> (kLanes - count); }

// The place of the lowest set bit. There must be one.
VERNIER_INLINE int LowestBit(uint32_t mask) {
#ifdef __CUDA_ARCH__
  return __ffs(static_cast<int>(mask)) - 1;
#else
  return __builtin_ctz(mask);
#endif
}

}  // namespace vernier::kernels
