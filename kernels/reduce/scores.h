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
#include "kernels/reduce/split_sum.h"
#include "kernels/reduce/tally.h"
#include "kernels/team.h"

namespace vernier::kernels {

constexpr int64_t ScoredChunkRows(int dim) {
  return dim <= kShortRow ? 16 * kLanes : Clamp(16'384 / dim, 1, 64);
}

// How a target is cut up. Given rough tallies of the chunks and of the queries, it leaves out the
// chunks that cannot hold a query's farthest point.
struct Chunks {
  VERNIER_INLINE bool Skips(int64_t query, int64_t place) const {
    if (rough_chunks == nullptr) return false;
    const double most = Min(rough_queries[query].most, 0x1p1023);
    return rough_chunks[place].most < most * (1 - 4 * error) - 0x1p-1060;
  }

  int64_t rows;
  const Tally* rough_chunks = nullptr;
  const Tally* rough_queries = nullptr;
  double error = 0;  // Of those, as a share.
};

// A lane scores a short row, and the whole team a long one.
template <typename T, bool kShort, typename Backend>
void ScoreChunks(Backend& device, TallyJob job, Chunks chunks, const Array<Tally>& tallies) {
  const int64_t across = tallies.size() / job.queries.points.rows;
  Tally* out = tallies.data();
  ForEachTeam(device, tallies.size(), [=] VERNIER_KERNEL(auto team, int64_t i) {
    const Target& target = job.target;
    const int64_t query = i % job.queries.points.rows;
    const int64_t chunk = i / job.queries.points.rows;
    const int64_t first = chunk * chunks.rows;
    const int64_t count = chunks.Skips(query, query * across + chunk)
                              ? 0
                              : Min(chunks.rows, target.points.rows - first);
    const int32_t excluded = job.queries.ExcludedRow(query, target);
    const auto tally = [&](auto scorer, int64_t place) -> Tally {
      const auto row = static_cast<int32_t>(first + place);
      if (row == excluded || !target.IsLive(row)) return {};
      return Tally::Of(Score(scorer, job.formula, job.queries.points.Row<double>(query),
                             target.points.Row<T>(row), target.points.dim),
                       row);
    };
    Tally whole;
    if constexpr (kShort) {
      if (count > 0) {
        whole = JoinEach(team, count, [&](int64_t place) { return tally(Solo{}, place); });
      }
    } else {
      for (int64_t place = 0; place < count; ++place) whole = whole + tally(team, place);
    }
    team.Once([&] { out[query * across + chunk] = whole; });
  });
}

// A tally for each query and chunk.
template <typename Backend>
Array<Tally> ScoreChunks(Backend& device, const TallyJob& job, const Chunks& chunks) {
  const PointsView points = job.target.points;
  Array<Tally> tallies(device, job.queries.points.rows * CeilDiv(points.rows, chunks.rows));
  WithType(points.type, [&]<typename T>(T) {
    if (points.dim <= kShortRow) return ScoreChunks<T, true>(device, job, chunks, tallies);
    ScoreChunks<T, false>(device, job, chunks, tallies);
  });
  return tallies;
}

// A tally for each query. A backend's TallyQueries is this, or a faster way to the same.
template <typename Backend>
Array<Tally> ScoreQueries(Backend& device, const TallyJob& job) {
  return JoinRows(device, ScoreChunks(device, job, {ScoredChunkRows(job.target.points.dim)}),
                  job.queries.points.rows);
}

// Takes the job's target into each query's sum, and into its farthest point if the job is exact.
template <typename Backend>
void AddTallies(Backend& device, const TallyJob& job, QuerySums sums, Neighbor* farthest) {
  // A pass takes whole tiles of queries, and so only a panel of the rows if those are many.
  constexpr int64_t kSide = 64;
  const Target whole = job.target;
  const int64_t chunk_rows = Min(ScoredChunkRows(whole.points.dim), kSide);
  const int64_t panel_rows = RoundUp(kMaxPartials<Backend> / kSide * chunk_rows, 32);
  const int64_t chunks = CeilDiv(Min(panel_rows, whole.points.rows), chunk_rows);
  const int64_t pass = RoundUp(CeilDiv(kMaxPartials<Backend>, chunks), kSide);
  TallyJob part = job;
  for (int64_t row = 0; row < whole.points.rows; row += panel_rows) {
    part.target =
        PartOf(whole, row, whole.points.Slice(row, Min(panel_rows, whole.points.rows - row)));
    for (int64_t first = 0; first < job.queries.points.rows; first += pass) {
      part.queries = job.queries.Slice(first, Min(pass, job.queries.points.rows - first));
      const Array<Tally> joined = TallyQueries(device, part);
      const Tally* tallies = joined.data();
      const Target target = part.target;
      ForEach(device, joined.size(), [=] VERNIER_KERNEL(int64_t i) {
        sums.Add(first + i, tallies[i].sum);
        if (farthest == nullptr || tallies[i].row == Tally::kNone) return;
        const Neighbor offer{tallies[i].most, target.first_id + tallies[i].row};
        Neighbor& best = farthest[first + i];
        if (best.id == kNoId || offer.distance > best.distance ||
            (offer.distance == best.distance && offer.id < best.id)) {
          best = offer;
        }
      });
    }
  }
}

}  // namespace vernier::kernels
