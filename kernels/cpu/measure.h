// The inner loops of direct tiles on the CPU: a few queries against a panel of columns, in float64.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/metric/formula.h"

namespace vernier::kernels {

inline constexpr int kStripColumns = 16;
inline constexpr int kLinesAtOnce = 4;

// One axis of a strip of columns.
struct alignas(64) StripAxis {
  double of[kStripColumns];
};

// Transformed columns. For Jensen-Shannon, these and the queries are shares of their totals.
struct Panel {
  const StripAxis* axes;  // [strip][axis]
  int strips;
  int width;
};

// Whether Measure keeps its tolerance for rows of this width.
bool CanMeasure(const Formula& formula, int width);

// For kLinesAtOnce lines of distances, however few are asked for.
struct LineRoom {
  double* first;
  int64_t stride;
};

// Writes a line of strips * kStripColumns distances for each of up to kLinesAtOnce queries. A
// distance is finite, is within 1e-12 of the score as tile/pairs.h has it, and depends only on its
// two rows. Where that is in doubt it is NaN, and the result is false.
bool Measure(const Formula& formula, std::span<const double* const> queries, const Panel& panel,
             LineRoom room);

}  // namespace vernier::kernels
