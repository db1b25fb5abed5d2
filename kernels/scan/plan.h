// The scan's cost model: which copies of its rows a segment keeps, and how a batch sweeps one.
#pragma once

#include <cstdint>

#include "kernels/batch.h"
#include "kernels/points.h"
#include "kernels/refine/plan.h"
#include "kernels/scan/code.h"
#include "kernels/scan/job.h"

namespace vernier::kernels {

// What the model knows of one rounded copy of a segment.
struct CopySummary {
  Code code = Code::kHalf;
  int pitch = 0;  // Bytes a row.
  int64_t tiles = 0;
  int32_t parts = 1;
  double surplus = 0;  // As FilterCosts has it.
};

// A backend's rates, by the nanosecond. Only their ratios matter, and only to speed.
struct ScanSpeeds {
  double memory_bytes;
  double byte_products;  // Multiply-adds.
  double half_products;
  double sifted_pairs;
  double direct_terms;  // Axes of pairs, on direct tiles.
  int queries_at_once;  // Fewer take as long.
  RefineSpeeds refine;
};

// Of an H100. Older GPUs are slower in about the same proportions.
inline constexpr ScanSpeeds kHopperSpeeds = {.memory_bytes = 2900,
                                             .byte_products = 800e3,
                                             .half_products = 330e3,
                                             .sifted_pairs = 5300,
                                             .direct_terms = 2000,
                                             .queries_at_once = kTileQueries,
                                             .refine = {.rounds = 1 / 12e3,
                                                        .candidates = 8,
                                                        .scored_bytes = 2000,
                                                        .queries_at_once = 8,
                                                        .scratch = int64_t{1} << 26,
                                                        .patch_gain = 2}};

enum class CodeChoice : uint8_t { kBytes, kHalves, kBoth };

// Both, if the index then stays within 0.8 of the rows' own size. Else the bytes, if they filter
// well or the halves alone are too large and the bytes filter at all.
CodeChoice ChooseCodes(PointsView points, const CopySummary& bytes, int half_pitch);

// Whether `parts` centres are worth having, if they tell apart so many ordered `pairs` among
// `sampled` of the rows.
bool RepaysParts(int64_t rows, int64_t sampled, int64_t pairs, int64_t parts);

// For `queries` of the batch.
FilterPlan PlanScan(const ScanSpeeds& speeds, const CopySummary& copy, PointsView points,
                    const Batch& batch, int64_t queries);

}  // namespace vernier::kernels
