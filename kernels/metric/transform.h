// The row transforms that turn other metrics into Euclidean ones. All work in float64.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <type_traits>

#include "kernels/metric/formula.h"
#include "kernels/portable.h"
#include "kernels/team.h"

namespace vernier::kernels {

template <typename Team, typename Values>
VERNIER_INLINE double MaxMagnitude(Team team, int count, const Values& value) {
  return team.Fold(
      count, [&](double most, int i) { return Max(most, fabs(double{value(i)})); }, Greater{});
}

template <typename Team, typename Values>
VERNIER_INLINE double Sum(Team team, int count, const Values& value) {
  return team.Fold(count, [&](double sum, int i) { return sum + value(i); }, Add{});
}

template <typename Team, typename Values>
VERNIER_INLINE double SumOfSquares(Team team, int count, const Values& value) {
  const auto step = [&](double sum, int i) {
    const double term = value(i);
    return fma(term, term, sum);
  };
  return team.Fold(count, step, Add{});
}

// The e for which `magnitude` * 2^-e is in [1, 2), held to where 2^e and 2^-e are both normal.
VERNIER_INLINE int ExponentOf(double magnitude) {
  return Clamp(static_cast<int>(BitCast<uint64_t>(magnitude) >> 52) - 1023, -1022, 1022);
}

VERNIER_INLINE double PowerOfTwo(int exponent) {
  return BitCast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

// What takes one row to unit length, and to zero mean if asked. The default changes nothing.
struct Frame {
  double scale = 1;  // A power of two that keeps the squares in range.
  double mean = 0;
  double drift = 0;  // What rounding left of the mean. It matters on a row that is nearly constant.
  double gain = 1;

  VERNIER_INLINE double operator()(double value) const {
    return (value * scale - mean - drift) * gain;
  }
};

template <typename Team, typename T>
VERNIER_INLINE Frame FrameOf(Team team, Transform transform, const T* row, int dim) {
  Frame frame;
  const auto so_far = [&](int i) { return frame(row[i]); };
  // The squares of float32 values are always in range, and scaling them would change no bit.
  if constexpr (std::is_same_v<T, double>) {
    frame.scale = PowerOfTwo(-ExponentOf(MaxMagnitude(team, dim, so_far)));
  }
  if (transform == Transform::kStandardize) {
    frame.mean = Sum(team, dim, so_far) / dim;
    frame.drift = Sum(team, dim, so_far) / dim;
  }
  frame.gain = 1 / sqrt(SumOfSquares(team, dim, so_far));
  return frame;
}

VERNIER_OUTLINE double Remainder(double value, double period) { return remainder(value, period); }

// The image of `value` in [-half, half]. Exact.
VERNIER_INLINE double Wrap(double value, double half) {
  if (fabs(value) <= half) return value;
  if (fabs(value) <= 2 * half) return value - copysign(2 * half, value);
  return Remainder(value, 2 * half);
}

// The gap between two wrapped values, by the shorter way round. Neither way cancels.
VERNIER_INLINE double PeriodicGap(double a, double b, double half) {
  return Min(fabs(a - b), (half - fabs(a)) + (half - fabs(b)));
}

struct UnitVector {
  double x;
  double y;
  double z;

  VERNIER_INLINE double operator()(int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
};

// Reduces the angle while it is in degrees, where that is exact, so that the poles are points and
// the meridians at 180 and -180 are one.
VERNIER_INLINE void SineAndCosine(double degrees, double& sine, double& cosine) {
  const double turn = Wrap(degrees, 180);
  const double quadrant = rint(turn / 90);
  const double radians = (turn - quadrant * 90) * (std::numbers::pi / 180);
  const double s = sin(radians);
  const double c = cos(radians);
  sine = quadrant == 0 ? s : quadrant == 1 ? c : quadrant == -1 ? -c : -s;
  cosine = quadrant == 0 ? c : quadrant == 1 ? -s : quadrant == -1 ? s : -c;
}

VERNIER_OUTLINE UnitVector OnSphere(double latitude, double longitude) {
  UnitVector point{};
  double ring = 0;
  SineAndCosine(latitude, point.z, ring);
  SineAndCosine(longitude, point.y, point.x);
  return {ring * point.x, ring * point.y, point.z};
}

// One value of W times the vector gap(0) ... gap(dim - 1), for kScaled and kWhitened.
template <typename Gaps>
VERNIER_INLINE double Whitened(Fold fold, const double* weights, int dim, const Gaps& gap,
                               int axis) {
  if (fold == Fold::kScaled) return weights[axis] * gap(axis);
  double sum = 0;
  // Downwards, so that a team's lanes read one column of W together.
  for (int i = dim - 1; i >= axis; --i) sum = fma(weights[i * dim + axis], gap(i), sum);
  return sum;
}

// Calls `body` with a function from an axis to the transformed row's value there.
template <typename Team, typename T, typename Body>
VERNIER_INLINE void WithTransformed(Team team, const Formula& formula, const T* row, int dim,
                                    const Body& body) {
  if (formula.transform == Transform::kNone) {
    body([&](int i) { return double{row[i]}; });
  } else if (formula.transform == Transform::kWrap) {
    body([&](int i) { return Wrap(row[i], formula.half_box[i]); });
  } else if (formula.transform == Transform::kSphere) {
    body(OnSphere(row[0], row[1]));
  } else {
    const Frame frame = FrameOf(team, formula.transform, row, dim);
    body([&](int i) { return frame(row[i]); });
  }
}

}  // namespace vernier::kernels
