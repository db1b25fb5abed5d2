#include "kernels/scan/shape.h"

#include <algorithm>
#include <numeric>

namespace vernier::kernels {
namespace {

// Fewer bytes of rows in flight do not cover the memory's latency.
constexpr int kLeastBytesInFlight = 48 * 1024;

HopperShape Fit(const ScanJob& job, int groups, bool resident, int room) {
  HopperShape shape{.groups = groups, .resident = resident};
  const int chunk = std::min(job.pitch, HopperShape::kChunk);
  shape.stages_at = shape.queries_at() + (resident ? groups * kTileQueries * job.pitch : 0);
  shape.stage_bytes = chunk * (kTileRows + (resident ? 0 : groups * kTileQueries));
  shape.stages =
      std::clamp((room - shape.stages_at) / shape.stage_bytes, 0, HopperShape::kMaxStages);
  return shape;
}

bool IsDeep(const HopperShape& shape) {
  return shape.stages * shape.stage_bytes >= kLeastBytesInFlight;
}

}  // namespace

ScanGrid ScanGrid::For(int32_t query_blocks, int32_t tiles, int blocks_at_once) {
  constexpr int kMinTiles = 16;
  constexpr int kMostWaves = 16;
  const int whole_waves = blocks_at_once / std::gcd(blocks_at_once, query_blocks);
  if (whole_waves * kMinTiles <= tiles) return {query_blocks, whole_waves};

  ScanGrid best{query_blocks, 1};
  const auto time = [&](int down) {
    constexpr int kStartTiles = 2;
    return CeilDiv(int64_t{query_blocks} * down, blocks_at_once) *
           (CeilDiv(tiles, down) + kStartTiles);
  };
  for (int waves = 1; waves <= kMostWaves; ++waves) {
    const int down = std::clamp(waves * blocks_at_once / query_blocks, 1, tiles);
    if (time(down) < time(best.down)) best.down = down;
  }
  return best;
}

HopperShape HopperShape::For(const ScanJob& job, int multiprocessors) {
  // As few blocks of queries as there can be, evenly filled.
  const auto groups_up_to = [&](int most) {
    return static_cast<int>(CeilDiv(job.query_tiles(), CeilDiv(job.query_tiles(), most)));
  };
  const int wanted = groups_up_to(kMaxGroups);
  HopperShape shape = Fit(job, wanted, false, kBlockBytes);
  int blocks_at_once = multiprocessors;
  // Each part of the rows has its own copy of the queries, so with several none can stay.
  if (const HopperShape pair = Fit(job, 1, true, kHalfBytes);
      job.parts == 1 && wanted == 1 && IsDeep(pair)) {
    shape = pair;  // A lone warpgroup cannot sift and multiply at once, but two blocks can.
    blocks_at_once *= 2;
  } else if (job.parts == 1) {
    // Two resident groups draw less from the cache, for their work, than four that are not.
    for (int most = std::min(wanted, 2); most <= wanted; ++most) {
      const HopperShape resident = Fit(job, groups_up_to(most), true, kBlockBytes);
      if (IsDeep(resident)) shape = resident;
    }
  }
  shape.grid = ScanGrid::For(static_cast<int32_t>(CeilDiv(job.query_tiles(), shape.groups)),
                             job.end_tile - job.first_tile, blocks_at_once);
  shape.blocks = std::min(shape.grid.pieces(), blocks_at_once);
  return shape;
}

}  // namespace vernier::kernels
