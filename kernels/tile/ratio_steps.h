// The Steps of the metrics in metric/ratios.h, which lends them its terms.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/metric/formula.h"
#include "kernels/metric/ratios.h"
#include "kernels/metric/transform.h"
#include "kernels/portable.h"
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

// Takes rows that their ShareFrame has scaled. That rounding moves a distance by up to 2^-52, which
// is too much for a small one.
struct JensenShannonSteps : PlainSteps {
  static constexpr bool kCheap = false;

  VERNIER_INLINE static double Step(double sum, double p, double q) {
    return sum + DivergenceTerm(fabs(p - q), p + q);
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
    return SetRatio(fold, digits % kBase, digits / kBase);
  }

  Fold fold;
};

}  // namespace vernier::kernels
