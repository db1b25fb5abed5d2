// One pass of queries over a scan index: what a backend's product kernel is given.
#pragma once

#include <cstdint>

#include "kernels/portable.h"
#include "kernels/refine/candidates.h"
#include "kernels/refine/plan.h"
#include "kernels/scan/bound.h"
#include "kernels/scan/half.h"

namespace vernier::kernels {

// Rows are dealt to the tiles like cards. Any few tiles are then a fair sample, and neighbours that
// were written together do not crowd into one group.
VERNIER_INLINE int32_t RowInTile(int32_t tile, int slot, int32_t tiles) {
  return slot * tiles + tile;
}

// Both sides are whole tiles of kTileRows x `width` halves, in the order of Backend::ScanLayout.
struct ScanJob {
  const Half* points = nullptr;
  const TileHeader* headers = nullptr;
  int32_t tiles = 0;
  int width = 0;

  const Half* queries = nullptr;
  const QueryTerms* terms = nullptr;
  int32_t members = 0;

  int32_t steps = 0;     // The pass visits tile step * sample.stride for each step below this.
  Sample sample;         // The pass bounds if this has levels to fill in,
  CandidateLists lists;  // and else collects.

  VERNIER_INLINE bool bounds() const { return sample.best != nullptr; }
  VERNIER_INLINE int64_t TileOffset(int64_t tile) const { return tile * kTileRows * width; }

  VERNIER_INLINE float& Best(int64_t member, int32_t step, int group) const {
    return sample.best[member * sample.groups + step * kGroupsPerTile + group];
  }
};

}  // namespace vernier::kernels
