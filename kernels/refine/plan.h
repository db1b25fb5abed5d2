// The cost model of a filtered search: how large a sample bounds it, how often its bounds tighten,
// and how many candidates to expect.
#pragma once

#include <cstdint>

#include "kernels/batch.h"
#include "kernels/points.h"
#include "kernels/portable.h"
#include "kernels/refine/candidates.h"
#include "kernels/team.h"

namespace vernier::kernels {

// A filter walks its rows in tiles of this many, and samples whole tiles.
inline constexpr int kTileRows = 128;
inline constexpr int kGroupsPerTile = kTileRows / Sample::kGroupRows;

inline constexpr int kProbeRank = 16;

struct FilterPlan {
  // Where a round begins. Each multiplies the rows that have been covered by `growth`.
  int32_t TilesBefore(int round, int32_t tiles) const;

  bool unfiltered = false;  // Whether to score every row instead.
  int stride = 1;
  int groups = 0;  // Of the sample; 0 if there is none.
  int rounds = 1;
  double growth = 1;
  bool sharpens = false;  // Whether each round scores its best rows, for a lower ceiling.
  int64_t scores = 0;     // How many candidates a query should end with.
  int64_t capacity = 0;   // Of each query's list.
  int64_t scratch = 0;    // What else a query takes, in candidates.
  int variant = 0;        // For the filter's own use.
  double nanoseconds = kInfinity;
};

struct FilterCosts {
  int64_t tiles = 0;
  double row = 0;  // Nanoseconds to filter one row for all the queries.
  // How many more rows than kProbeRank the best bound on that rank lets through.
  double surplus = 0;
  int32_t parts = 1;       // A query's neighbours may all lie in one of this many, of whole tiles.
  bool in_rounds = false;  // Whether any prefix of the tiles is a fair sample.
};

// A backend's rates past the filter, by the nanosecond.
struct RefineSpeeds {
  double rounds;
  double candidates;
  double scored_bytes;
  int queries_at_once;  // Fewer cannot share out their candidates among all the processors.
  int64_t scratch;      // How many candidates one pass may have room for.
  int patch_gain =
      1;  // How many times faster SuitsPatches rows are scored all at once than listed.
};

// Whether one loop over the axes can score many pairs.
inline bool SuitsPatches(const Formula& formula, int dim) {
  return formula.IsProduct() && formula.transform == Transform::kNone && dim > kShortRow &&
         dim <= kFoldBlock;
}

// The quickest plan for `queries` of the batch.
FilterPlan PlanFilter(const FilterCosts& filter, const RefineSpeeds& speeds, PointsView points,
                      const Batch& batch, int64_t queries);

}  // namespace vernier::kernels
