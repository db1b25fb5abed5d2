// How a sweep is cut into pieces for a GPU's blocks, and how the wgmma kernel fills shared memory.
#pragma once

#include <cstdint>

#include "kernels/portable.h"
#include "kernels/scan/job.h"

namespace vernier::kernels {

// Piece i takes the (i % across)-th block of queries through every `down`-th tile from the
// (i / across)-th on. Pieces that run at the same time then read the same rows, from the cache.
struct ScanGrid {
  // A whole number of waves, unless that would leave a piece too few tiles to repay its start.
  static ScanGrid For(int32_t query_blocks, int32_t tiles, int blocks_at_once);

  VERNIER_INLINE int32_t pieces() const { return across * down; }

  int32_t across = 1;
  int32_t down = 1;
};

struct HopperShape {
  static constexpr int kMaxGroups = 4;
  static constexpr int kMaxStages = 16;
  static constexpr int kChunk = 128;  // The bytes of each row that a stage holds, at most.
  static constexpr int kControlBytes = 1792;
  static constexpr int kGroupStoreBytes = 6144;
  static constexpr int kBlockBytes = 227 * 1024;
  static constexpr int kHalfBytes = 113 * 1024;  // For two blocks on a multiprocessor.

  static HopperShape For(const ScanJob& job, int multiprocessors);

  // Shared memory holds the barriers and headers, the sieves' stores, any resident queries, then
  // the stages.
  VERNIER_INLINE int queries_at() const { return kControlBytes + groups * kGroupStoreBytes; }
  VERNIER_INLINE int bytes() const { return stages_at + stages * stage_bytes; }

  int groups = 1;         // Warpgroups that multiply, each for a tile of queries.
  bool resident = false;  // Whether the queries stay put, or else come with each chunk of rows.
  int stages = 0;
  int stages_at = 0;
  int stage_bytes = 0;
  int blocks = 0;
  ScanGrid grid;
};

}  // namespace vernier::kernels
