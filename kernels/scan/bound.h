// The scan's error bound. docs/exactness.md derives it, in the same names.
//
// A row is centred and scaled to y, and a query to p. The level of the pair is
//
//   offset + weight * (bias - p.y),   with bias = |y|^2 / 2 for squared distances and 0 for `dot`.
//
// The scan computes it from rounded copies of p and y, to within Slack.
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

// The share of a level's largest term that the float32 steps around the product may lose.
inline constexpr float kFloatError = 0x1p-20F;
// The share of an anchor that the rounding of a score and of its level may amount to.
inline constexpr double kAnchorError = 0x1p-36;

// The 2-norms of a vector and of what rounding to a code took from it.
struct Norms {
  double length;
  double residual;
};

// What the scan knows of kTileRows rows besides their codes.
struct alignas(16) TileHeader {
  float least_bias;  // Less its kFloatError.
  float length;      // The most of any row. These two are infinite if a row is out of range.
  float residual;
  float zoom;  // A code stands for y * zoom.
  uint32_t live[kGroupsPerTile];
  float most_bias;
  int32_t part;  // Whose centre the rows are about.
};

// Rounds up, with room for the few roundings that Slack adds.
VERNIER_INLINE float Overestimate(double value) {
  return static_cast<float>(value * (1 + 0x1p-16) + 0x1p-80);
}

// One query, as the rows of one part see it.
struct alignas(8) QueryTerms {
  float offset;
  float weight;
  float zoom;  // A code stands for weight * p * zoom.
  float per_residual;
  float per_length;
  float constant;

  // `anchor` is the size, in levels, of the terms that the offset was made from.
  VERNIER_INLINE static QueryTerms Of(double offset, double weight, float zoom, Norms query,
                                      double anchor, int width) {
    // Tensor cores truncate as they add, so their worst error grows with the width, not its root.
    const double lost = width * 0x1p-22 + kFloatError;
    return {.offset = static_cast<float>(offset),
            .weight = static_cast<float>(weight),
            .zoom = static_cast<float>(zoom / weight),
            .per_residual = Overestimate(weight * query.length),
            .per_length =
                Overestimate(weight * (query.residual + lost * (query.length + query.residual))),
            .constant = Overestimate(fabs(offset) * kFloatError + anchor * kAnchorError)};
  }

  // For a query out of range: every live row is a candidate.
  VERNIER_INLINE static QueryTerms Unbounded() { return {0, 1, 1, 1, 1, kFloatInfinity}; }

  VERNIER_INLINE float Slack(const TileHeader& tile) const {
    return fmaf(per_residual, tile.residual, fmaf(per_length, tile.length, constant));
  }

  // Holds the level of a row of `tile`, given the product of the two codes.
  VERNIER_INLINE Interval<float> Levels(const TileHeader& tile, float bias, float product) const {
    const float level = fmaf(weight, bias, offset) - product * (1 / (zoom * tile.zoom));
    const float slack = fmaf(weight * kFloatError, bias, Slack(tile));
    return {level - slack, level + slack};
  }
};

// The test that a kernel puts to every product. A tile's rows are of nearly one length, so it needs
// no row's own bias.
struct alignas(16) Gate {
  VERNIER_INLINE static Gate Of(const QueryTerms& query, float ceiling) {
    return {Min((query.offset - query.constant - ceiling) * query.zoom, kFloatMax),
            query.weight * query.zoom, query.per_residual * query.zoom,
            query.per_length * query.zoom};
  }

  // No row of `tile` with a lesser product has a level at or under the ceiling.
  VERNIER_INLINE float LeastProduct(const TileHeader& tile) const {
    const float biased = fmaf(per_bias, tile.least_bias, constant);
    return fmaf(-per_residual, tile.residual, fmaf(-per_length, tile.length, biased)) * tile.zoom;
  }

  float constant;
  float per_bias;
  float per_residual;
  float per_length;
};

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
