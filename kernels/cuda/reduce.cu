// Reductions on the GPU.
#include <utility>

#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/product_roots.h"
#include "kernels/cuda/tile_tally.cuh"
#include "kernels/cuda/tiles.h"
#include "kernels/reduce/reduce.h"
#include "kernels/tile/tiled.h"

namespace vernier::kernels {

Array<double> SumRoots(CudaDevice& device, const ReduceQueries& queries, const Target& target) {
  return device.hopper() && target.points.dim == kProductRootsDim
             ? SumProductRoots(device, queries, target)
             : SumRootsDirectly(device, queries, target);
}

// Tiles are rough, so those that may hold a query's farthest point are then scored.
Array<Tally> TallyQueries(CudaDevice& device, const TallyJob& job) {
  const PointsView queries = job.queries.points;
  const bool plain = HasStep(job.formula) && job.formula.transform == Transform::kNone;
  if (plain && queries.dim <= kMaxShortTally) {
    return JoinRows(device, TallyShortRows(device, job), queries.rows);
  }

  const auto count = static_cast<int32_t>(queries.rows);
  const PairBlock block{.batch = {.queries = queries.Row<double>(0),
                                  .size = count,
                                  .width = queries.dim,
                                  .single = job.single,
                                  .formula = job.formula},
                        .members = {.size = count},
                        .points = job.target.points,
                        .rough = true};
  // The error of a rough dot product is no share of it.
  if (!HasTile(job.formula, queries.dim, block.single()) ||
      (job.exact && job.formula.fold == Fold::kProducts)) {
    return ScoreQueries(device, job);
  }
  Array<Tally> tiles(device, count * CeilDiv(job.target.points.rows, kTileSide));
  TilePairs(device, block, TallySink{job.queries, job.target, tiles.data(), job.exact});
  if (job.exact && !IsTileExact(job.formula)) {
    const Array<Tally> rough = JoinRows(device, tiles.data(), tiles.size() / count, count);
    // Squares are always added in float64.
    const bool precise = !block.single() || job.formula.fold == Fold::kSquares;
    tiles = ScoreChunks(device, job,
                        {kTileSide, tiles.data(), rough.data(), precise ? 1e-11 : kRoughError});
  }
  return JoinRows(device, std::move(tiles), count);
}

ReduceResult CudaDevice::Reduce(const ReduceJob& job) { return RunReduction(*this, job); }

}  // namespace vernier::kernels
