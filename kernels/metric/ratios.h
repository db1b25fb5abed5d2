// The metrics that are no norm of a difference. Each takes two functions from an axis to a value.
#pragma once

#include <cmath>
#include <numbers>

#include "kernels/metric/transform.h"
#include "kernels/portable.h"

namespace vernier::kernels {

// 0 / 0 is 0 in all of them.
VERNIER_INLINE double Ratio(double part, double whole) { return part == 0 ? 0 : part / whole; }

template <typename Team, typename A, typename B>
VERNIER_INLINE double Canberra(Team team, int dim, const A& a, const B& b) {
  return Sum(team, dim, [&](int i) {
    const double scale = fabs(a(i)) + fabs(b(i)) < kInfinity ? 1 : 0.5;
    const double x = a(i) * scale;
    const double y = b(i) * scale;
    return Ratio(fabs(x - y), fabs(x) + fabs(y));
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

// Jaccard if an axis that is in both sets has the weight 1, and Dice if it has 2.
template <typename Team, typename A, typename B>
VERNIER_INLINE double SetDistance(Team team, int dim, double weight, const A& a, const B& b) {
  const double in_one = CountAxes(team, dim, [&](int i) { return (a(i) != 0) != (b(i) != 0); });
  const double in_both = CountAxes(team, dim, [&](int i) { return a(i) != 0 && b(i) != 0; });
  return Ratio(in_one, in_one + weight * in_both);
}

// (1 + t) ln(1 + t) + (1 - t) ln(1 - t) for t >= 0, held at its value for 1. As written it cancels
// for small t, and may come out negative.
VERNIER_OUTLINE double Divergence(double t) {
  if (t >= 1) return 2 * std::numbers::ln2;
  if (t > 0.5) return fma(1 + t, log(1 + t), (1 - t) * log(1 - t));
  return fma(2 * t, atanh(t), log1p(-t * t));
}

// Each row is multiplied by the other's total, not divided by its own: the difference of two
// products can be had to the last bit.
template <typename Team, typename A, typename B>
VERNIER_INLINE double JensenShannon(Team team, int dim, const A& a, const B& b) {
  const double a_scale = PowerOfTwo(-ExponentOf(MaxMagnitude(team, dim, a)));
  const double b_scale = PowerOfTwo(-ExponentOf(MaxMagnitude(team, dim, b)));
  const double a_total = Sum(team, dim, [&](int i) { return a(i) * a_scale; });
  const double b_total = Sum(team, dim, [&](int i) { return b(i) * b_scale; });
  const double sum = Sum(team, dim, [&](int i) {
    const double x = a(i) * a_scale;
    const double y = b(i) * b_scale;
    const double p = x * b_total;
    const double q = y * a_total;
    const double gap = fabs((p - q) + (fma(x, b_total, -p) - fma(y, a_total, -q)));
    return gap == 0 ? 0 : (p + q) * Divergence(gap / (p + q));
  });
  return sqrt(sum / (a_total * b_total)) / 2;
}

}  // namespace vernier::kernels
