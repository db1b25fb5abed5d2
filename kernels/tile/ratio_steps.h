// The Steps of the metrics in metric/ratios.h, which lends them its terms.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include "kernels/metric/formula.h"
#include "kernels/metric/ratios.h"
#include "kernels/metric/transform.h"
#include "kernels/portable.h"
#include "kernels/tile/rough.h"
#include "kernels/tile/step.h"

namespace vernier::kernels {

struct CanberraSteps : PlainSteps {
  static constexpr bool kCheap = false;

  // A value that would take the quotient out of range spoils the sum.
  VERNIER_INLINE static double Staged(double value) { return fabs(value) < 0x1p1022 ? value : NAN; }
  VERNIER_INLINE static float Staged(float value) {
    return value == 0 || (fabsf(value) >= 0x1p-120F && fabsf(value) <= 0x1p120F) ? value : NAN;
  }

  template <typename Real>
  VERNIER_INLINE static Real Step(Real sum, Real a, Real b) {
    return sum + CanberraTerm(a, b);
  }

  template <typename Team, typename A, typename B>
  VERNIER_INLINE static double Rescaled(Team team, Finish /*none*/, int dim, const A& a,
                                        const B& b) {
    return Canberra(team, dim, a, b);
  }
};

struct BrayCurtisSteps : PlainSteps {
  static constexpr bool kCheap = false;

  struct Sums {
    double apart;
    double joint;
  };

  VERNIER_INLINE static Sums Step(Sums sums, double a, double b) {
    return {sums.apart + fabs(a - b), sums.joint + fabs(a + b)};
  }

  VERNIER_INLINE static bool IsSound(Sums sums) { return Max(sums.apart, sums.joint) < kInfinity; }

  VERNIER_INLINE static double Finished(Finish /*none*/, Sums sums) {
    return Ratio(sums.apart, sums.joint);
  }

  template <typename Team, typename A, typename B>
  VERNIER_INLINE static double Rescaled(Team team, Finish /*none*/, int dim, const A& a,
                                        const B& b) {
    return BrayCurtis(team, dim, a, b);
  }
};

// DivergenceTerm with two logarithms and no branch. It cancels, but errs by only 2^-50 of the gap.
VERNIER_OUTLINE double DivergenceByLogs(double gap, double joint) {
  const double above = 1 + Ratio(gap, joint);
  const double below = 2 - above;
  return joint * fma(above, log(above), below * log(Max(below, 0x1p-60)));
}

// Takes rows that their ShareFrame has scaled. That rounding moves a distance by up to 2^-52, which
// is too much for a small one.
struct JensenShannonSteps : PlainSteps {
  static constexpr bool kCheap = false;

  VERNIER_INLINE static double Step(double sum, double p, double q) {
    return sum + DivergenceByLogs(fabs(p - q), p + q);
  }

  VERNIER_INLINE static bool IsSound(double sum) { return sum >= 0x1p-18; }
  VERNIER_INLINE static double Finished(Finish /*none*/, double sum) { return sqrt(sum) / 2; }

  // From the rows as given.
  template <typename Team, typename A, typename B>
  VERNIER_INLINE static double Rescaled(Team team, Finish /*none*/, int dim, const A& a,
                                        const B& b) {
    return JensenShannon(team, dim, a, b);
  }
};

// The same for float32 sides. A term is within 46 * 2^-24, and so a distance within half that.
struct SingleJensenShannonSteps : JensenShannonSteps {
  // A share in the place of a double, as two floats, so that the gap of two keeps its digits.
  struct Split {
    float high;
    float low;
  };

  VERNIER_INLINE static double Staged(double share) {
    const auto high = static_cast<float>(share);
    return BitCast<double>(Split{high, static_cast<float>(share - high)});
  }

  VERNIER_INLINE static double Step(double sum, double a, double b) {
    const auto p = BitCast<Split>(a);
    const auto q = BitCast<Split>(b);
    const float joint = p.high + q.high;
    const float inverse = Ratio(1.0F, joint);
    const float t = ((p.high - q.high) + (p.low - q.low)) * inverse;
    float series = 0;
    VERNIER_UNROLL(8)
    for (int k = 8; k > 0; --k)
      series = fmaf(series, t * t, 1.0F / static_cast<float>(k * (2 * k - 1)));
    const float below = fmaf(2 * fminf(p.high, q.high), inverse, 0x1p-100F);
    const float logs = fmaf(2 - below, RoughLog2(2 - below), below * RoughLog2(below));
    return sum + joint * (fabsf(t) > 0.5F ? logs * std::numbers::ln2_v<float> : series * (t * t));
  }

  VERNIER_INLINE static bool IsSound(double sum) { return sum >= 0x1p-36; }
};

struct HammingSteps : PlainSteps {
  VERNIER_INLINE static int Step(int sum, double a, double b) { return a != b ? sum + 1 : sum; }

  VERNIER_INLINE double Finished(Finish /*none*/, double sum) const { return sum / dim; }

  int dim;
};

// One product counts the axes that are in neither set, in one and in both, as three digits.
struct SetSteps : PlainSteps {
  static constexpr int64_t kBase = 2 * kMaxTileWidth;

  VERNIER_INLINE static double Staged(double value) { return value != 0 ? kBase : 1; }
  VERNIER_INLINE static double Step(double sum, double a, double b) { return fma(a, b, sum); }

  VERNIER_INLINE double Finished(Finish /*none*/, double sum) const {
    const auto digits = static_cast<uint32_t>(sum / kBase);
    const int64_t in_one = digits % kBase;
    const int64_t in_both = digits / kBase;
    return SetRatio(fold, in_one, in_both);
  }

  Fold fold;
};

}  // namespace vernier::kernels
