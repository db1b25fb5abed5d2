// Each metric's step along an axis and its finish, on a vector of pairs, for each of Highway's
// targets. metric/score.h is the definition, and takes over wherever a finish gives NaN.
//
// A fold has Step(sums, a, b, axis) and Distance(sums), which is never infinite. One that is long
// also sets kLines to 1, since it gains nothing by sharing its loads among several queries.

// Highway includes this once for each target.
#if defined(VERNIER_KERNELS_CPU_FOLDS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef VERNIER_KERNELS_CPU_FOLDS_INL_H
#undef VERNIER_KERNELS_CPU_FOLDS_INL_H
#else
#define VERNIER_KERNELS_CPU_FOLDS_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <limits>

#include "kernels/cpu/measure.h"
#include "kernels/metric/score.h"

HWY_BEFORE_NAMESPACE();
namespace vernier::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::ScalableTag<double>;
using Vector = hn::Vec<Doubles>;
inline constexpr int kVectorColumns = hn::MaxLanes(Doubles());

inline constexpr double kGreatest = std::numeric_limits<double>::max();

inline Vector All(double value) { return hn::Set(Doubles(), value); }

// `distance` where `value` is from `low` to `high`, and else NaN.
inline Vector IfWithin(Vector value, double low, double high, Vector distance) {
  return hn::IfThenElse(hn::And(hn::Ge(value, All(low)), hn::Le(value, All(high))), distance,
                        hn::NaN(Doubles()));
}

// `distance` where `magnitude` is finite, and else NaN.
inline Vector IfFinite(Vector magnitude, Vector distance) {
  return hn::IfThenElse(hn::Le(magnitude, All(kGreatest)), distance, hn::NaN(Doubles()));
}

inline Vector IsNonZero(Vector value) { return hn::IfThenZeroElse(hn::Eq(value, All(0)), All(1)); }

// 0 / 0 is 0.
inline Vector Ratio(Vector part, Vector whole) {
  return hn::Div(part, hn::IfThenElse(hn::Eq(part, All(0)), All(1), whole));
}

struct Sums {
  Vector first;
  Vector second;  // Most folds leave it unused.
};

struct ShortFold {
  static constexpr int kLines = kLinesAtOnce;
};

struct LongFold {
  static constexpr int kLines = 1;
};

// The gaps that the norms fold.

struct PlainGap {
  Vector operator()(Vector a, Vector b, int /*axis*/) const { return hn::Sub(a, b); }
};

struct WrappedGap {
  Vector operator()(Vector a, Vector b, int axis) const {
    const Vector half = All(half_box[axis]);
    return hn::Min(hn::Abs(hn::Sub(a, b)),
                   hn::Add(hn::Sub(half, hn::Abs(a)), hn::Sub(half, hn::Abs(b))));
  }

  const double* half_box;
};

struct WeightedGap {
  Vector operator()(Vector a, Vector b, int axis) const {
    return hn::Mul(All(weights[axis]), hn::Sub(a, b));
  }

  const double* weights;
};

template <typename Gap>
struct SquaresFold : ShortFold {
  Sums Step(Sums sums, Vector a, Vector b, int axis) const {
    const Vector apart = gap(a, b, axis);
    return {hn::MulAdd(apart, apart, sums.first), sums.second};
  }

  Vector Distance(Sums sums) const {
    const Vector distance = finish == Finish::kRoot
                                ? hn::Sqrt(sums.first)
                                : hn::Mul(sums.first, All(FinishSquares(finish, 1)));
    return IfWithin(sums.first, kLeastSafeSquare, kMostSafeSquare, distance);
  }

  Gap gap;
  Finish finish;
};

template <typename Gap>
struct SumFold : ShortFold {
  Sums Step(Sums sums, Vector a, Vector b, int axis) const {
    return {hn::Add(sums.first, hn::Abs(gap(a, b, axis))), sums.second};
  }
  Vector Distance(Sums sums) const { return IfFinite(sums.first, sums.first); }

  Gap gap;
};

template <typename Gap>
struct MaxFold : ShortFold {
  Sums Step(Sums sums, Vector a, Vector b, int axis) const {
    return {hn::Max(sums.first, hn::Abs(gap(a, b, axis))), sums.second};
  }
  Vector Distance(Sums sums) const { return IfFinite(sums.first, sums.first); }

  Gap gap;
};

// A power by way of a logarithm errs by some 5 ulps of that logarithm. So a distance stands only
// from 2^-100 to 2^100, where the two powers cost it under 3e-13.
template <typename Gap>
struct PowersFold : LongFold {
  static Vector Power(Vector base, double exponent) {
    const Vector log = hn::Mul(hn::Log(Doubles(), base), All(exponent));
    const Vector power = hn::Exp(Doubles(), hn::Clamp(log, All(-700), All(700)));
    return hn::IfThenZeroElse(hn::Eq(base, All(0)), power);
  }

  Sums Step(Sums sums, Vector a, Vector b, int axis) const {
    const Vector apart = hn::Min(hn::Abs(gap(a, b, axis)), All(kGreatest));
    return {hn::Add(sums.first, Power(apart, p)), sums.second};
  }

  Vector Distance(Sums sums) const {
    const Vector distance = Power(hn::Min(sums.first, All(kGreatest)), 1 / p);
    return IfWithin(sums.first, 0x1p-900, 0x1p900, IfWithin(distance, 0x1p-100, 0x1p100, distance));
  }

  Gap gap;
  double p;
};

struct ProductsFold : ShortFold {
  static Sums Step(Sums sums, Vector a, Vector b, int /*axis*/) {
    return {hn::NegMulAdd(a, b, sums.first), sums.second};
  }
  static Vector Distance(Sums sums) {
    // Adding 0 takes the sign from a sum that underflowed.
    return IfFinite(hn::Abs(sums.first), hn::Add(sums.first, All(0)));
  }
};

// One value of a whitened difference, from one row of the matrix.
struct WhitenedAxisFold {
  Sums Step(Sums sums, Vector a, Vector b, int axis) const {
    return {hn::MulAdd(All(weights[axis * dim]), hn::Sub(a, b), sums.first), sums.second};
  }

  const double* weights;
  int64_t dim;
};

struct ArcFold : LongFold {
  static Sums Step(Sums chords, Vector a, Vector b, int /*axis*/) {
    return {hn::MulAdd(hn::Sub(a, b), hn::Sub(a, b), chords.first),
            hn::MulAdd(hn::Add(a, b), hn::Add(a, b), chords.second)};
  }

  static Vector Distance(Sums chords) {
    double near[kVectorColumns];
    double far[kVectorColumns];
    hn::StoreU(chords.first, Doubles(), near);
    hn::StoreU(chords.second, Doubles(), far);
    for (int i = 0; i < kVectorColumns; ++i) near[i] = ArcOfChords(near[i], far[i]);
    return hn::LoadU(Doubles(), near);
  }
};

// The second sum only shows whether a denominator overflowed.
struct CanberraFold : LongFold {
  static Sums Step(Sums sums, Vector a, Vector b, int /*axis*/) {
    const Vector whole = hn::Add(hn::Abs(a), hn::Abs(b));
    return {hn::Add(sums.first, Ratio(hn::Abs(hn::Sub(a, b)), whole)), hn::Max(sums.second, whole)};
  }
  static Vector Distance(Sums sums) { return IfFinite(sums.second, sums.first); }
};

struct BrayCurtisFold : ShortFold {
  static Sums Step(Sums sums, Vector a, Vector b, int /*axis*/) {
    return {hn::Add(sums.first, hn::Abs(hn::Sub(a, b))),
            hn::Add(sums.second, hn::Abs(hn::Add(a, b)))};
  }
  static Vector Distance(Sums sums) {
    const Vector ratio = Ratio(sums.first, sums.second);
    return IfFinite(hn::Add(ratio, sums.second), ratio);
  }
};

// Divergence(t) as it is defined, which cancels: it errs by some 8 ulps of t, and is about t^2. A
// sum of at least 2^-12 keeps that, and the rounding of the shares, under 2e-13 of the distance.
struct JensenShannonFold : LongFold {
  static Sums Step(Sums sums, Vector p, Vector q, int /*axis*/) {
    const Vector joint = hn::Add(p, q);
    const Vector t = hn::Min(Ratio(hn::Abs(hn::Sub(p, q)), joint), All(1 - 0x1p-53));
    const Vector above = hn::Mul(hn::Add(All(1), t), hn::Log1p(Doubles(), t));
    const Vector both = hn::MulAdd(hn::Sub(All(1), t), hn::Log1p(Doubles(), hn::Neg(t)), above);
    return {hn::MulAdd(joint, both, sums.first), sums.second};
  }
  static Vector Distance(Sums sums) {
    return IfWithin(sums.first, 0x1p-12, kGreatest, hn::Mul(hn::Sqrt(sums.first), All(0.5)));
  }
};

struct HammingFold : ShortFold {
  static Sums Step(Sums sums, Vector a, Vector b, int /*axis*/) {
    return {hn::Add(sums.first, hn::IfThenZeroElse(hn::Eq(a, b), All(1))), sums.second};
  }
  Vector Distance(Sums sums) const { return hn::Div(sums.first, All(dim)); }

  int dim;
};

// Counts the axes that are in just one of the sets, and in both.
struct SetFold : ShortFold {
  static Sums Step(Sums sums, Vector a, Vector b, int /*axis*/) {
    return {hn::Add(sums.first, hn::Xor(IsNonZero(a), IsNonZero(b))),
            hn::MulAdd(IsNonZero(a), IsNonZero(b), sums.second)};
  }
  Vector Distance(Sums sums) const {
    return Ratio(sums.first, hn::MulAdd(All(fold == Fold::kDice ? 2 : 1), sums.second, sums.first));
  }

  Fold fold;
};

}  // namespace vernier::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
