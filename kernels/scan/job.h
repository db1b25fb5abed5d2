// One sweep of queries over a run of tiles: what a backend's product kernel is given.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/atomic.h"
#include "kernels/portable.h"
#include "kernels/refine/candidates.h"
#include "kernels/refine/plan.h"
#include "kernels/scan/bound.h"
#include "kernels/scan/code.h"
#include "kernels/team.h"

namespace vernier::kernels {

inline constexpr int kTileQueries = 64;

// A kernel that finds a promising product hands over those of this many neighbouring slots.
inline constexpr int kRunRows = 8;

// Both sides are whole tiles, of `pitch` bytes a row, in the order of Backend::ScanLayout.
struct ScanJob {
  Code code = Code::kHalf;
  int pitch = 0;
  int32_t parts = 1;

  const std::byte* points = nullptr;
  const TileHeader* headers = nullptr;
  const float* biases = nullptr;  // For each slot of each tile,
  const int32_t* rows = nullptr;  // and the row that it holds.
  int32_t first_tile = 0;
  int32_t end_tile = 0;

  const std::byte* queries = nullptr;  // [part][tile of members]
  const QueryTerms* terms = nullptr;   // [part][member]
  int32_t members = 0;

  Sample sample;         // The sweep bounds if this has levels to fill in,
  CandidateLists lists;  // and else collects.

  VERNIER_INLINE bool bounds() const { return sample.best != nullptr; }
  VERNIER_INLINE int32_t query_tiles() const { return (members + kTileQueries - 1) / kTileQueries; }

  VERNIER_INLINE const std::byte* PointTile(int64_t tile) const {
    return points + tile * kTileRows * pitch;
  }
  VERNIER_INLINE const std::byte* QueryTile(int64_t part, int32_t tile) const {
    return queries + (part * query_tiles() + tile) * kTileQueries * pitch;
  }
  VERNIER_INLINE QueryTerms TermsOf(int64_t part, int32_t member) const {
    return terms[part * members + member];
  }

  // Records the greatest product among a group's live rows. `header` is the tile's.
  VERNIER_INLINE void Bound(int32_t member, int32_t tile, const TileHeader& header,
                            const QueryTerms& query, int group, bool any_live, float most) const {
    sample.best[int64_t{member} * sample.groups + tile * kGroupsPerTile + group] =
        any_live ? query.Levels(header, header.most_bias, most).high : kFloatInfinity;
  }

  // Lists the live rows of a tile's `run`-th run whose levels may be under the member's ceiling.
  template <typename Products>
  VERNIER_INLINE void Collect(int32_t member, int32_t tile, int run,
                              const Products& product) const {
    const TileHeader header = headers[tile];
    const uint32_t live = headers[tile].live[run * kRunRows / 32] >> (run * kRunRows % 32);
    const QueryTerms query = TermsOf(parts > 1 ? header.part : 0, member);
    const float ceiling = lists.ceilings[member];
    const int64_t first = int64_t{tile} * kTileRows + run * kRunRows;
    const auto levels = [&](int i) { return query.Levels(header, biases[first + i], product(i)); };

    uint32_t wanted = 0;
    VERNIER_UNROLL(4)
    for (int i = 0; i < kRunRows; ++i) wanted |= (levels(i).low <= ceiling ? 1U : 0U) << i;
    wanted &= live;
    if (wanted == 0) return;

    auto place = AtomicAdd<uint32_t>(lists.counts[member], CountBits(wanted));
    for (; wanted != 0; wanted &= wanted - 1) {
      const int i = LowestBit(wanted);
      const Interval<float> level = levels(i);
      lists.Put(member, place++, {rows[first + i], level.low, level.high});
    }
  }
};

}  // namespace vernier::kernels
