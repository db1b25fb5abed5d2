// The coarse reading: a distance before its finish, which is enough to settle most comparisons.
#pragma once

#include <cmath>
#include <numbers>

#include "kernels/metric/formula.h"
#include "kernels/metric/score.h"
#include "kernels/portable.h"
#include "kernels/team.h"

namespace vernier::kernels {

template <typename T>
struct alignas(2 * sizeof(T)) Interval {
  T low;
  T high;
};

// The plain sum of squares where the formula has one, and the distance itself elsewhere.
template <typename Gaps>
VERNIER_INLINE double Key(const Formula& formula, int width, const Gaps& gap) {
  if (formula.fold == Fold::kSquares) return SumOfSquares(Solo{}, width, gap);
  return Norm(Solo{}, formula, width, gap);
}

VERNIER_OUTLINE Interval<double> KeysAtArc(double distance) {
  const double chord = 2 * sin(Clamp(distance / (2 * kEarthRadius), 0.0, std::numbers::pi / 2));
  const double shortest = Max(chord - 0x1p-46, 0.0);
  return {shortest * shortest, (chord + 0x1p-46) * (chord + 0x1p-46)};
}

// A pair whose key is below the interval scores less than `distance`, and one whose key is above it
// scores more. So does every point of a box whose least gaps have a key above it.
VERNIER_INLINE Interval<double> KeysAt(const Formula& formula, double distance) {
  if (formula.fold == Fold::kPowers) {  // pow may be out of order by an ulp.
    return {Max(0.0, distance * (1 - 0x1p-40) - 0x1p-1060),
            Max(0.0, distance * (1 + 0x1p-40) + 0x1p-1060)};
  }
  if (formula.fold == Fold::kProducts) return {distance, distance};
  if (formula.fold != Fold::kSquares) return {Max(0.0, distance), Max(0.0, distance)};

  if (formula.finish == Finish::kArc) return KeysAtArc(distance);
  const double key = formula.finish == Finish::kRoot    ? distance * fabs(distance)
                     : formula.finish == Finish::kHalve ? 2 * distance
                                                        : distance;
  if (key < 4 * kLeastSafeSquare) return {0, 8 * kLeastSafeSquare};
  if (key > kMostSafeSquare / 4) return {kMostSafeSquare / 8, kInfinity};
  return {key * (1 - 0x1p-48), key * (1 + 0x1p-48)};
}

}  // namespace vernier::kernels
