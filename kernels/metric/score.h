// The scoring function: the definition of every distance that a neighbour query reports.
//
// Each multiply-add is explicit and the build turns contraction off, so both backends round alike.
#pragma once

#include <cmath>
#include <numbers>

#include "kernels/metric/formula.h"
#include "kernels/metric/ratios.h"
#include "kernels/metric/transform.h"
#include "kernels/portable.h"
#include "kernels/team.h"

namespace vernier::kernels {

inline constexpr double kEarthRadius = 6'371'008.8;  // Metres.

// A sum of squares between these has neither overflowed nor lost a bit to underflow.
inline constexpr double kLeastSafeSquare = 0x1p-900;
inline constexpr double kMostSafeSquare = 0x1p1000;

VERNIER_INLINE bool IsSafeSquare(double sum) {
  return sum >= kLeastSafeSquare && sum <= kMostSafeSquare;
}

VERNIER_INLINE double FinishSquares(Finish finish, double sum) {
  return finish == Finish::kRoot ? sqrt(sum) : finish == Finish::kHalve ? sum / 2 : sum;
}

// A sum out of the safe range is taken again at a fixed scale and held to its side of the range.
// So the result never falls when a gap grows, and the tree can bound a box with no slack at all.
template <typename Team, typename Gaps>
VERNIER_INLINE double Length(Team team, Finish finish, int width, const Gaps& gap) {
  const double sum = SumOfSquares(team, width, gap);
  if (IsSafeSquare(sum)) return FinishSquares(finish, sum);

  const bool tiny = sum < kLeastSafeSquare;
  const double scale = tiny ? 0x1p600 : 0x1p-600;
  const double unscale = tiny ? 0x1p-600 : 0x1p600;
  const double scaled = SumOfSquares(team, width, [&](int i) { return gap(i) * scale; });
  const double held = tiny ? Min(scaled, 0x1p300) : Max(scaled, 0x1p-200);
  const double length = FinishSquares(finish, held) * unscale;
  return finish == Finish::kRoot ? length : length * unscale;
}

VERNIER_OUTLINE double PowerOfRatio(double part, double whole, double p) {
  return pow(part / whole, p);
}

template <typename Team, typename Gaps>
VERNIER_INLINE double PowerNorm(Team team, double p, int width, const Gaps& gap) {
  const double most = MaxMagnitude(team, width, gap);
  if (most == 0 || most == kInfinity) return most;
  const double sum = Sum(team, width, [&](int i) { return PowerOfRatio(fabs(gap(i)), most, p); });
  return most * PowerOfRatio(sum, 1, 1 / p);
}

// The distance across the signed gaps gap(0) ... gap(width - 1), for a formula that IsNorm.
template <typename Team, typename Gaps>
VERNIER_INLINE double Norm(Team team, const Formula& formula, int width, const Gaps& gap) {
  if (formula.fold == Fold::kSquares) return Length(team, formula.finish, width, gap);
  if (formula.fold == Fold::kSum) return Sum(team, width, [&](int i) { return fabs(gap(i)); });
  if (formula.fold == Fold::kMax) return MaxMagnitude(team, width, gap);
  return PowerNorm(team, formula.p, width, gap);
}

// From both chords, squared, since one alone loses half its digits near the antipode.
VERNIER_OUTLINE double ArcOfChords(double near, double far) {
  return 2 * kEarthRadius * atan2(sqrt(near), sqrt(far));
}

template <typename A, typename B>
VERNIER_INLINE double Arc(const A& a, const B& b) {
  const double near = SumOfSquares(Solo{}, 3, [&](int i) { return a(i) - b(i); });
  const double far = SumOfSquares(Solo{}, 3, [&](int i) { return a(i) + b(i); });
  return ArcOfChords(near, far);
}

template <typename Team, typename A, typename B>
VERNIER_INLINE double NegativeDot(Team team, int dim, const A& a, const B& b) {
  const double dot = team.Fold(dim, [&](double sum, int i) { return fma(a(i), b(i), sum); }, Add{});
  if (fabs(dot) < kInfinity) return 0 - dot;  // Not -dot, which would report zero as -0.

  // A partial sum overflowed, though the whole may fit.
  const auto step = [&](double sum, int i) { return fma(a(i) * 0x1p-550, b(i) * 0x1p-550, sum); };
  return 0 - team.Fold(dim, step, Add{}) * 0x1p550 * 0x1p550;
}

// Whitens the difference, since the difference of whitened rows cancels.
template <typename Team, typename A, typename B>
VERNIER_INLINE double WhitenedLength(Team team, Fold fold, const double* weights, int dim,
                                     const A& a, const B& b) {
  double scale = 1;
  while (true) {
    const auto gap = [&](int i) { return a(i) * scale - b(i) * scale; };
    const double length = Length(team, Finish::kRoot, dim,
                                 [&](int i) { return Whitened(fold, weights, dim, gap, i); });
    if (scale < 1) return length / scale;
    if (length < kInfinity) return length;
    scale = 0x1p-600;  // A gap or a product overflowed, though the whole may fit.
  }
}

// Score, for the folds past kProducts.
template <typename Team, typename T>
VERNIER_OUTLINE double ScoreUntransformed(Team team, Fold fold, const double* weights,
                                          const double* query, const T* row, int dim) {
  const auto a = [&](int i) { return query[i]; };
  const auto b = [&](int i) { return double{row[i]}; };
  switch (fold) {
    case Fold::kCanberra:
      return Canberra(team, dim, a, b);
    case Fold::kBrayCurtis:
      return BrayCurtis(team, dim, a, b);
    case Fold::kJensenShannon:
      return JensenShannon(team, dim, a, b);
    case Fold::kHamming:
      return Hamming(team, dim, a, b);
    case Fold::kJaccard:
    case Fold::kDice:
      return SetDistance(team, dim, fold, a, b);
    default:
      return WhitenedLength(team, fold, weights, dim, a, b);
  }
}

// Score, for a formula that IsProduct. On its own it needs far fewer registers.
template <typename Team, typename T>
VERNIER_INLINE double ScoreProduct(Team team, const Formula& formula, const double* query,
                                   const T* row, int dim) {
  if (formula.fold == Fold::kProducts) {
    return NegativeDot(
        team, dim, [&](int i) { return query[i]; }, [&](int i) { return double{row[i]}; });
  }
  if (formula.transform == Transform::kNone) {
    return Length(team, formula.finish, dim, [&](int i) { return query[i] - row[i]; });
  }
  const Frame frame = FrameOf(team, formula.transform, row, dim);
  return Length(team, formula.finish, dim, [&](int i) { return query[i] - frame(row[i]); });
}

// The distance from a transformed query to a row as the caller gave it. `team` is the one that
// ForEachRow picks for `dim`.
template <typename Team, typename T>
VERNIER_INLINE double Score(Team team, const Formula& formula, const double* query, const T* row,
                            int dim) {
  if (formula.IsProduct()) return ScoreProduct(team, formula, query, row, dim);
  if (!formula.IsNorm()) {
    return ScoreUntransformed(team, formula.fold, formula.weights, query, row, dim);
  }
  if (formula.transform == Transform::kNone) {
    return Norm(team, formula, dim, [&](int i) { return query[i] - row[i]; });
  }
  if (formula.transform == Transform::kWrap) {
    return Norm(team, formula, dim, [&](int i) {
      return PeriodicGap(query[i], Wrap(row[i], formula.half_box[i]), formula.half_box[i]);
    });
  }
  return Arc([&](int i) { return query[i]; }, OnSphere(row[0], row[1]));
}

}  // namespace vernier::kernels
