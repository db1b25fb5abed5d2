// Which metrics a backend may measure in tiles, a step at a time.
#pragma once

#include "kernels/metric/formula.h"
#include "kernels/tile/step.h"

namespace vernier::kernels {

// `single` says that both sides are float32.
inline bool HasTile(const Formula& formula, int width, bool single) {
  if (single && HasStep(formula)) return width <= kMaxSingleTileWidth;
  switch (formula.fold) {
    case Fold::kBrayCurtis:
      return width <= kMaxTileWidth / 2;  // Both of its sums round.
    case Fold::kPowers:                   // Its root magnifies rounding by 1 / p.
      return formula.transform == Transform::kNone && width <= kMaxTileWidth * Min(formula.p, 1.0);
    case Fold::kSum:
    case Fold::kMax:
      return HasStep(formula) && width <= kMaxTileWidth;
    default:
      return width <= kMaxTileWidth;
  }
}

// Whether a tile gives the score's own bits, since the order of the axes does not matter.
inline bool IsTileExact(const Formula& formula) {
  return formula.fold == Fold::kMax || formula.fold == Fold::kHamming ||
         formula.fold == Fold::kJaccard || formula.fold == Fold::kDice;
}

}  // namespace vernier::kernels
