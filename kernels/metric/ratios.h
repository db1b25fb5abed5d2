// The metrics that are no norm of a difference. Each takes two functions from an axis to a value.
#pragma once

#include <cmath>
#include <numbers>

#include "kernels/metric/formula.h"
#include "kernels/metric/transform.h"
#include "kernels/portable.h"

namespace vernier::kernels {

// 0 / 0 is 0 in all of them.
VERNIER_INLINE double Ratio(double part, double whole) { return part == 0 ? 0 : part / whole; }

// Within 3 * 2^-24, if `whole` is 0 or from 2^-120 to 2^121.
VERNIER_INLINE float Ratio(float part, float whole) {
  whole = fmaxf(whole, 0x1p-120F);
#ifdef __CUDA_ARCH__
  float inverse;
  asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(whole));
  return part * inverse;
#else
  return part / whole;
#endif
}

template <typename Real>
VERNIER_INLINE Real CanberraTerm(Real a, Real b) {
  return Ratio(std::fabs(a - b), std::fabs(a) + std::fabs(b));
}

template <typename Team, typename A, typename B>
VERNIER_INLINE double Canberra(Team team, int dim, const A& a, const B& b) {
  return Sum(team, dim, [&](int i) {
    const double scale = fabs(a(i)) + fabs(b(i)) < kInfinity ? 1 : 0.5;
    return CanberraTerm(a(i) * scale, b(i) * scale);
  });
}

// Infinite for a row and its negative.
template <typename Team, typename A, typename B>
VERNIER_INLINE double BrayCurtis(Team team, int dim, const A& a, const B& b) {
  double scale = 1;
  while (true) {
    const double apart = Sum(team, dim, [&](int i) { return fabs(a(i) * scale - b(i) * scale); });
    const double joint = Sum(team, dim, [&](int i) { return fabs(a(i) * scale + b(i) * scale); });
    if (Max(apart, joint) < kInfinity || scale < 1) return Ratio(apart, joint);
    scale = 0x1p-32;  // Now no sum can overflow.
  }
}

template <typename Team, typename Test>
VERNIER_INLINE double CountAxes(Team team, int dim, const Test& test) {
  return Sum(team, dim, [&](int i) { return test(i) ? 1.0 : 0.0; });
}

template <typename Team, typename A, typename B>
VERNIER_INLINE double Hamming(Team team, int dim, const A& a, const B& b) {
  return CountAxes(team, dim, [&](int i) { return a(i) != b(i); }) / dim;
}

// For kJaccard or kDice, from the numbers of axes that are in just one of the sets and in both.
VERNIER_INLINE double SetRatio(Fold fold, double in_one, double in_both) {
  return Ratio(in_one, in_one + (fold == Fold::kDice ? 2 : 1) * in_both);
}

template <typename Team, typename A, typename B>
VERNIER_INLINE double SetDistance(Team team, int dim, Fold fold, const A& a, const B& b) {
  const double in_one = CountAxes(team, dim, [&](int i) { return (a(i) != 0) != (b(i) != 0); });
  const double in_both = CountAxes(team, dim, [&](int i) { return a(i) != 0 && b(i) != 0; });
  return SetRatio(fold, in_one, in_both);
}

// (1 + t) ln(1 + t) + (1 - t) ln(1 - t) for t >= 0, held at its value for 1. As written it cancels
// for small t, and may come out negative.
VERNIER_OUTLINE double Divergence(double t) {
  if (t >= 1) return 2 * std::numbers::ln2;
  if (t > 0.5) return fma(1 + t, log(1 + t), (1 - t) * log(1 - t));
  return fma(2 * t, atanh(t), log1p(-t * t));
}

// One axis of four times the divergence, from the difference and the sum of its two shares.
VERNIER_INLINE double DivergenceTerm(double gap, double joint) {
  return gap == 0 ? 0 : joint * Divergence(gap / joint);
}

// A power of two that keeps a row's total in range, and the total at that scale.
struct RowTotal {
  double scale;
  double total;
};

template <typename Team, typename Values>
VERNIER_INLINE RowTotal TotalOfRow(Team team, int dim, const Values& value) {
  const double scale = PowerOfTwo(-ExponentOf(MaxMagnitude(team, dim, value)));
  return {scale, Sum(team, dim, [&](int i) { return value(i) * scale; })};
}

// What takes a row to a total of 1.
template <typename Team, typename Values>
VERNIER_INLINE Frame ShareFrame(Team team, int dim, const Values& value) {
  const RowTotal row = TotalOfRow(team, dim, value);
  return {.scale = row.scale, .gain = 1 / row.total};
}

// Each row is multiplied by the other's total, not divided by its own: the difference of two
// products can be had to the last bit.
template <typename Team, typename A, typename B>
VERNIER_INLINE double JensenShannon(Team team, int dim, const A& a, const B& b) {
  const RowTotal first = TotalOfRow(team, dim, a);
  const RowTotal second = TotalOfRow(team, dim, b);
  const double sum = Sum(team, dim, [&](int i) {
    const double x = a(i) * first.scale;
    const double y = b(i) * second.scale;
    const double p = x * second.total;
    const double q = y * first.total;
    return DivergenceTerm(fabs((p - q) + (fma(x, second.total, -p) - fma(y, first.total, -q))),
                          p + q);
  });
  return sqrt(sum / (first.total * second.total)) / 2;
}

}  // namespace vernier::kernels
