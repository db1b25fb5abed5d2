// The folds that are a plain step along each axis, and so may be added up in any order.
#pragma once

#include <cmath>
#include <type_traits>

#include "kernels/metric/formula.h"
#include "kernels/metric/score.h"
#include "kernels/portable.h"

namespace vernier::kernels {

// A sum in order over this many axes errs by at most 4.6e-13.
inline constexpr int kMaxTileWidth = 4096;
// Where float32's tolerance is enough. A few longer rows would keep one tile busy for too long.
inline constexpr int kMaxSingleTileWidth = 8 * kMaxTileWidth;

inline bool HasStep(const Formula& formula) {
  const bool steps = formula.fold == Fold::kSquares || formula.fold == Fold::kSum ||
                     formula.fold == Fold::kMax || formula.fold == Fold::kProducts;
  return steps && formula.transform != Transform::kWrap && formula.transform != Transform::kSphere;
}

// What Steps do unless they say otherwise. Each also has Step(sum, a, b), which takes in one axis,
// and if a sum can be unsound, Rescaled. One with a member `of_axes` takes its axis's element too.
struct PlainSteps {
  static constexpr bool kCheap = true;  // Whether a Step is an instruction or two.

  // What a Step takes in place of a row's value. Two zeros must add nothing to the distance.
  template <typename Real>
  VERNIER_INLINE static Real Staged(Real value) {
    return value;
  }

  VERNIER_INLINE static bool IsSound(double sum) { return fabs(sum) < kInfinity; }
  VERNIER_INLINE static double Finished(Finish /*none*/, double sum) { return sum; }
};

template <Fold kFold>
struct Steps : PlainSteps {
  template <typename Real>
  VERNIER_INLINE static Real Step(Real sum, Real a, Real b) {
    if constexpr (kFold == Fold::kSquares) return std::fma(a - b, a - b, sum);
    if constexpr (kFold == Fold::kSum) return sum + std::fabs(a - b);
    if constexpr (kFold == Fold::kMax) return Max(sum, std::fabs(a - b));
    return std::fma(-a, b, sum);
  }

  template <typename Real>
  VERNIER_INLINE Real operator()(Real sum, Real more) const {
    return kFold == Fold::kMax ? Max(sum, more) : sum + more;
  }

  // Otherwise the sum has left the range of its type, or is zero and may have: see Rescaled.
  VERNIER_INLINE static bool IsSound(double sum) {
    return kFold == Fold::kSquares ? IsSafeSquare(sum) : fabs(sum) < kInfinity;
  }

  VERNIER_INLINE static double Finished(Finish finish, double sum) {
    return kFold == Fold::kSquares ? FinishSquares(finish, sum) : sum;
  }

  // The distance between two transformed rows, at any range.
  template <typename Team, typename A, typename B>
  VERNIER_INLINE static double Rescaled(Team team, Finish finish, int width, const A& a,
                                        const B& b) {
    if constexpr (kFold == Fold::kProducts) return NegativeDot(team, width, a, b);
    return Norm(team, {.fold = kFold, .finish = finish}, width, [&](int i) { return a(i) - b(i); });
  }
};

// Calls `body` with the Steps of a formula that HasStep.
template <typename Body>
void WithSteps(const Formula& formula, const Body& body) {
  if (formula.fold == Fold::kSquares) {
    body(Steps<Fold::kSquares>{});
  } else if (formula.fold == Fold::kSum) {
    body(Steps<Fold::kSum>{});
  } else if (formula.fold == Fold::kMax) {
    body(Steps<Fold::kMax>{});
  } else {
    body(Steps<Fold::kProducts>{});
  }
}

}  // namespace vernier::kernels
