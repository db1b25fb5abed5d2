// The Steps of the norms that are more than a sum of plain gaps.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/metric/formula.h"
#include "kernels/metric/score.h"
#include "kernels/metric/transform.h"
#include "kernels/portable.h"
#include "kernels/tile/rough.h"
#include "kernels/tile/step.h"

namespace vernier::kernels {

VERNIER_OUTLINE double PowerOfGap(double gap, double p) { return exp2(p * log2(gap)); }

struct PowerSteps : PlainSteps {
  static constexpr bool kCheap = false;

  VERNIER_INLINE double Step(double sum, double a, double b) const {
    return sum + PowerOfGap(fabs(a - b), p);
  }

  VERNIER_INLINE static bool IsSound(double sum) { return IsSafeSquare(sum); }
  VERNIER_INLINE double Finished(Finish /*none*/, double sum) const {
    return PowerOfRatio(sum, 1, 1 / p);
  }

  template <typename Team, typename A, typename B>
  VERNIER_INLINE double Rescaled(Team team, Finish /*none*/, int dim, const A& a,
                                 const B& b) const {
    return PowerNorm(team, p, dim, [&](int i) { return a(i) - b(i); });
  }

  double p;
};

// The same in float32. A gap's exponent and its fraction are raised apart, so that a term is within
// 10 p * 2^-24 at any scale. Higher powers would often leave the range.
struct SinglePowerSteps : PowerSteps {
  static bool Suits(double p) { return p >= 1 && p <= 4; }

  explicit SinglePowerSteps(double p)
      : PowerSteps{.p = p}, high(static_cast<float>(p)), low(static_cast<float>(p - high)) {}

  VERNIER_INLINE float Step(float sum, float a, float b) const {
    constexpr float kRounder = 0x1.8p23F;  // A sum with this is whole, and in its lowest bits.
    const auto bits = BitCast<uint32_t>(fabsf(a - b));
    const float exponent =
        BitCast<float>(bits >> 23 | BitCast<uint32_t>(kRounder)) - (kRounder + 127);
    const auto fraction = BitCast<float>((bits & 0x7FFFFF) | BitCast<uint32_t>(1.0F));
    const float whole = fmaf(high, exponent, kRounder);
    const float rest = fmaf(low, exponent, fmaf(high, exponent, kRounder - whole));
    // Past either end, the scale is 0 or infinity.
    const float held = fminf(fmaxf(whole, kRounder - 127), kRounder + 128);
    const auto scale = BitCast<float>((BitCast<uint32_t>(held) + 127) << 23);
    return fmaf(RoughExp2(fmaf(high, RoughLog2(fraction), rest)), scale, sum);
  }

  VERNIER_INLINE static bool IsSound(double sum) { return sum >= 0x1p-80 && sum < kInfinity; }

  float high;
  float low;
};

// For kSquares in a periodic box. Takes wrapped rows.
struct PeriodicSteps : Steps<Fold::kSquares> {
  VERNIER_INLINE static double Step(double sum, double a, double b, double half) {
    const double gap = PeriodicGap(a, b, half);
    return fma(gap, gap, sum);
  }

  template <typename Team, typename A, typename B>
  VERNIER_INLINE double Rescaled(Team team, Finish finish, int dim, const A& a, const B& b) const {
    return Length(team, finish, dim,
                  [&](int i) { return PeriodicGap(a(i), Wrap(b(i), of_axes[i]), of_axes[i]); });
  }

  const double* of_axes;  // The half box.
};

// For haversine. Takes unit vectors, and adds up both chords.
struct ArcSteps : PlainSteps {
  struct Sums {
    double near;
    double far;
  };

  VERNIER_INLINE static Sums Step(Sums sums, double a, double b) {
    return {fma(a - b, a - b, sums.near), fma(a + b, a + b, sums.far)};
  }

  VERNIER_INLINE static bool IsSound(Sums /*any*/) { return true; }
  VERNIER_INLINE static double Finished(Finish /*arc*/, Sums sums) {
    return ArcOfChords(sums.near, sums.far);
  }
};

// For kWhitened. Takes whitened rows, whose difference may cancel: see cuda/tile_stand_ins.cuh.
struct WhitenedSteps : Steps<Fold::kSquares> {
  VERNIER_INLINE static double Finished(Finish /*none*/, double sum) { return sqrt(sum); }

  // From the rows as given.
  template <typename Team, typename A, typename B>
  VERNIER_INLINE double Rescaled(Team team, Finish /*none*/, int dim, const A& a,
                                 const B& b) const {
    return WhitenedLength(team, fold, weights, dim, a, b);
  }

  Fold fold;
  const double* weights;
};

// For kScaled. Takes the rows as given.
struct ScaledSteps : WhitenedSteps {
  explicit ScaledSteps(const double* weights)
      : WhitenedSteps{.fold = Fold::kScaled, .weights = weights}, of_axes(weights) {}

  VERNIER_INLINE static double Step(double sum, double a, double b, double weight) {
    const double gap = (a - b) * weight;
    return fma(gap, gap, sum);
  }

  const double* of_axes;
};

}  // namespace vernier::kernels
