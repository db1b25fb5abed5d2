// The scan's error bound. docs/exactness.md derives it, in the same names.
//
// A row is centred and scaled to y, and a query to p. The level of the pair is
//
//   weight * bias - p.y,   with bias = |y|^2 / 2 for squared distances and 0 for `dot`.
//
// The scan computes it from half-precision copies of p and y, to within Slack.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/metric/key.h"
#include "kernels/portable.h"
#include "kernels/refine/candidates.h"
#include "kernels/refine/plan.h"

namespace vernier::kernels {

// Past this, the accumulation error leaves too many rows to score.
inline constexpr int kMaxScanWidth = 16384;

// The 2-norms of a vector and of what rounding to Half took from it.
struct Norms {
  double length;
  double residual;
};

// The most that any row of a tile has of each norm. Both are infinite if a row is out of range.
struct alignas(8) TileNorms {
  float length;
  float residual;
};

// What the scan knows of kTileRows rows besides their halves.
struct alignas(16) TileHeader {
  float bias[kTileRows];  // Infinite for padding and for rows that are not live.
  TileNorms norms;
};

// Rounds up, with room for the few roundings that Slack adds.
VERNIER_INLINE float Overestimate(double value) {
  return static_cast<float>(value * (1 + 0x1p-16) + 0x1p-40);
}

// The share of an anchor that the rounding of a score and of its level may amount to.
inline constexpr double kAnchorError = 0x1p-36;

struct QueryTerms {
  float weight;
  float per_residual;
  float per_length;
  float constant;

  // `anchor` is the size, in levels, of the score's part that the scan leaves out.
  VERNIER_INLINE static QueryTerms Of(Norms query, double weight, double anchor, int width) {
    // Tensor cores truncate as they add, so their worst error grows with the width, not its root.
    // The 4 more cover the roundings of the level and of its interval.
    const double accumulation = (width + 4) * 0x1p-22;
    return {
        .weight = static_cast<float>(weight),
        .per_residual = Overestimate(query.length),
        .per_length = Overestimate(query.residual + accumulation * (query.length + query.residual)),
        .constant = Overestimate(anchor * kAnchorError)};
  }

  // For a query out of range: every live row is a candidate.
  VERNIER_INLINE static QueryTerms Unbounded() { return {1, 1, 1, kFloatInfinity}; }

  VERNIER_INLINE float Level(float bias, float product) const {
    return fmaf(bias, weight, -product);
  }

  VERNIER_INLINE float Slack(TileNorms tile) const {
    const float longest = tile.length + tile.residual;
    return fmaf(per_residual, tile.residual,
                fmaf(fmaf(weight * 0x1p-22F, longest, per_length), longest, constant));
  }
};

// The highest computed level that may belong to a wanted row. Finite, so no dead row is under it.
VERNIER_INLINE float Threshold(float ceiling, float slack) {
  return Min(ceiling + slack, kFloatMax);
}

// A query's level at a distance is gain * (key - origin).
struct QueryScale {
  double gain;
  double origin;
};

struct ScanLevels {
  Formula formula;
  const QueryScale* scales;

  VERNIER_INLINE Interval<float> operator()(int64_t member, double distance) const {
    const Interval<double> keys = KeysAt(formula, distance);
    const QueryScale scale = scales[member];
    return {FloatsAround(scale.gain * (keys.low - scale.origin)).low,
            FloatsAround(scale.gain * (keys.high - scale.origin)).high};
  }
};

}  // namespace vernier::kernels
