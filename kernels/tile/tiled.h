// Which metrics a backend may measure in tiles, a step at a time.
#pragma once

#include "kernels/metric/formula.h"
#include "kernels/tile/step.h"

namespace vernier::kernels {

inline bool HasTile(const Formula& formula, int width) {
  switch (formula.fold) {
    case Fold::kBrayCurtis:
      return width <= kMaxTileWidth / 2;  // Both of its sums round.
    case Fold::kCanberra:
    case Fold::kJensenShannon:
    case Fold::kHamming:
    case Fold::kJaccard:
    case Fold::kDice:
      return width <= kMaxTileWidth;
    default:
      return HasStep(formula) && width <= kMaxTileWidth;
  }
}

// Whether a tile gives the score's own bits, since the order of the axes does not matter.
inline bool IsTileExact(const Formula& formula) {
  return formula.fold == Fold::kMax || formula.fold == Fold::kHamming ||
         formula.fold == Fold::kJaccard || formula.fold == Fold::kDice;
}

}  // namespace vernier::kernels
