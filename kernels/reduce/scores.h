// Reductions for any metric: every pair is scored.
//
// A team takes one query and one chunk of rows, so a single query fills the device too. Teams that
// run side by side share their chunk through the cache.
#pragma once

#include <cstdint>

#include "kernels/batch.h"
#include "kernels/memory.h"
#include "kernels/metric/score.h"
#include "kernels/reduce/job.h"
#include "kernels/reduce/partials.h"
#include "kernels/team.h"

namespace vernier::kernels {

// The sum and the greatest of some rows' scores. Beside the scoring, keeping both costs nothing.
struct Tally {
  static constexpr uint32_t kNone = UINT32_MAX;

  double sum = 0;
  double most = -kInfinity;
  uint32_t row = kNone;  // The least that scores `most`.

  VERNIER_INLINE friend Tally operator+(const Tally& a, const Tally& b) {
    const bool second = b.most > a.most || (b.most == a.most && b.row < a.row);
    return {a.sum + b.sum, second ? b.most : a.most, second ? b.row : a.row};
  }
};

template <typename Team, typename Values>
VERNIER_INLINE Tally JoinLanes(Team team, const Values& tallies, Tally /*overload*/) {
  const double most = team.Reduce([&](int lane) { return tallies[lane].most; }, Greater{});
  return {team.Reduce([&](int lane) { return tallies[lane].sum; }, Add{}), most,
          team.Least([&](int lane) {
            return tallies[lane].most == most ? tallies[lane].row : Tally::kNone;
          })};
}

constexpr int64_t ScoredChunkRows(int dim) {
  return dim <= kShortRow ? 16 * kLanes : Clamp(16'384 / dim, 1, 64);
}

// A tally for each query and chunk. A lane scores a short row, and the whole team a long one.
template <typename T, bool kShort, typename Backend>
Array<Tally> TallyChunks(Backend& device, Formula formula, ReduceQueries queries, Target target) {
  const int dim = target.points.dim;
  const int64_t chunk_rows = ScoredChunkRows(dim);
  const int64_t chunks = CeilDiv(target.points.rows, chunk_rows);
  Array<Tally> tallies(device, queries.points.rows * chunks);
  Tally* out = tallies.data();
  ForEachTeam(device, tallies.size(), [=] VERNIER_KERNEL(auto team, int64_t i) {
    const int64_t query = i % queries.points.rows;
    const int64_t chunk = i / queries.points.rows;
    const int64_t count = Min(chunk_rows, target.points.rows - chunk * chunk_rows);
    const int32_t excluded = queries.ExcludedRow(query, target);
    const auto tally = [&](auto scorer, int64_t place) -> Tally {
      const auto row = static_cast<int32_t>(chunk * chunk_rows + place);
      if (row == excluded || !target.IsLive(row)) return {};
      const double score =
          Score(scorer, formula, queries.points.Row<double>(query), target.points.Row<T>(row), dim);
      return {score, score, static_cast<uint32_t>(row)};
    };
    Tally whole;
    if constexpr (kShort) {
      whole = JoinEach(team, count, [&](int64_t place) { return tally(Solo{}, place); });
    } else {
      for (int64_t place = 0; place < count; ++place) whole = whole + tally(team, place);
    }
    team.Once([&] { out[query * chunks + chunk] = whole; });
  });
  return tallies;
}

// Takes `target` into each query's sum, and into its farthest point unless `farthest` is null. The
// queries have been transformed.
template <typename Backend>
void AddScores(Backend& device, const Formula& formula, const ReduceQueries& queries,
               const Target& target, double* sums, Neighbor* farthest) {
  const int dim = target.points.dim;
  const int64_t first_id = target.first_id;
  const int64_t chunks = CeilDiv(target.points.rows, ScoredChunkRows(dim));
  const int64_t pass = CeilDiv(kMaxPartials<Backend>, chunks);
  for (int64_t first = 0; first < queries.points.rows; first += pass) {
    const ReduceQueries some = queries.Slice(first, Min(pass, queries.points.rows - first));
    const auto tally = [&]<typename T>(T) {
      return dim <= kShortRow ? TallyChunks<T, true>(device, formula, some, target)
                              : TallyChunks<T, false>(device, formula, some, target);
    };
    const Array<Tally> joined =
        JoinRows(device, WithType(target.points.type, tally), some.points.rows);
    const Tally* tallies = joined.data();
    ForEach(device, joined.size(), [=] VERNIER_KERNEL(int64_t i) {
      sums[first + i] += tallies[i].sum;
      if (farthest == nullptr || tallies[i].row == Tally::kNone) return;
      const Neighbor offer{tallies[i].most, first_id + tallies[i].row};
      Neighbor& best = farthest[first + i];
      if (best.id == kNoId || offer.distance > best.distance ||
          (offer.distance == best.distance && offer.id < best.id)) {
        best = offer;
      }
    });
  }
}

}  // namespace vernier::kernels
