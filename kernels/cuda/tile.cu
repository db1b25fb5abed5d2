// Direct tiles on the GPU.
#include <cstdint>

#include "kernels/cuda/columns.cuh"
#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/product_matrix.h"
#include "kernels/cuda/tile_kernel.cuh"
#include "kernels/metric/score.h"
#include "kernels/tile/direct.h"
#include "kernels/tile/entries.h"
#include "kernels/tile/long_rows.h"
#include "kernels/tile/pairs.h"
#include "kernels/tile/step.h"

namespace vernier::kernels {

// Up to this many axes, a tile would spend more on staging than on arithmetic.
constexpr int kNarrow = 4;

// A thread keeps a few columns in registers and takes them through many queries. One query is then
// bound by reading the columns, and many by writing the distances. These are the score's own bits.
template <typename T, typename Sink>
void StreamNarrowPairs(CudaDevice& device, PairBlock block, Sink sink) {
  static constexpr int kEach = 4;
  static constexpr int kQueries = 32;
  const int64_t columns = block.columns();
  const int64_t threads = RoundUp(CeilDiv(columns, kEach), kLanes);
  const int64_t across = CeilDiv(block.members.size, kQueries);
  ForEach(device, threads * across, [=] VERNIER_KERNEL(int64_t i) {
    const int dim = block.points.dim;
    const int64_t first_member = across > 1 ? i / threads * kQueries : 0;
    const int64_t first = i - first_member / kQueries * threads;
    T held[kEach][kNarrow];
#pragma unroll
    for (int j = 0; j < kEach; ++j) {
      const T* row = block.points.Row<T>(Min(first + j * threads, columns - 1) * block.stride);
      for (int axis = 0; axis < kNarrow; ++axis) held[j][axis] = axis < dim ? row[axis] : 0;
    }
    const Formula& given = block.batch.formula;
    const Formula formula{.fold = given.fold == Fold::kSquares ? Fold::kSquares
                                  : given.fold == Fold::kSum   ? Fold::kSum
                                                               : Fold::kMax,
                          .finish = given.finish};
#pragma unroll 1
    for (int64_t member = first_member;
         member < Min<int64_t>(first_member + kQueries, block.members.size); ++member) {
      double query[kNarrow];
      for (int axis = 0; axis < kNarrow; ++axis)
        query[axis] = axis < dim ? block.Query(member)[axis] : 0;
#pragma unroll
      for (int j = 0; j < kEach; ++j) {
        if (first + j * threads >= columns) break;
        const auto gap = [&](int axis) { return query[axis] - held[j][axis]; };
        sink(member, static_cast<int32_t>(first + j * threads),
             Norm(Solo{}, formula, kNarrow, gap));
      }
    }
  });
}

// Scores pairs `first` and on, counting row by row, with one team for each.
template <typename T>
void ScoreRange(CudaDevice& device, PairBlock block, int64_t first, const Array<double>& scores) {
  const int64_t columns = block.columns();
  double* out = scores.data();
  ForEachRow(device, scores.size(), block.points.dim, [=] VERNIER_KERNEL(auto team, int64_t i) {
    const T* row = block.points.Row<T>(block.RowAt((first + i) / columns, (first + i) % columns));
    const double* query = block.Query((first + i) / columns);
    const double score = Score(team, block.batch.formula, query, row, block.points.dim);
    team.Once([&] { out[i] = score; });
  });
}

// The scores pass through the cache, so that scoring is compiled once for all the sinks.
template <typename Sink>
void ScoreEachPair(CudaDevice& device, const PairBlock& block, Sink sink) {
  constexpr int64_t kPairsAtOnce = int64_t{1} << 22;
  const int64_t columns = block.columns();
  const int64_t pairs = block.members.size * columns;
  for (int64_t first = 0; first < pairs; first += kPairsAtOnce) {
    const Array<double> scores(device, Min(pairs - first, kPairsAtOnce));
    WithType(block.points.type,
             [&]<typename T>(T) { ScoreRange<T>(device, block, first, scores); });
    const double* score = scores.data();
    ForEach(device, scores.size(), [=] VERNIER_KERNEL(int64_t i) {
      sink((first + i) / columns, static_cast<int32_t>((first + i) % columns), score[i]);
    });
  }
}

template <typename Sink>
void TilePairs(CudaDevice& device, const PairBlock& block, const Sink& sink) {
  const Array<Frame> frames =
      WithType(block.points.type, [&]<typename T>(T) { return FramesOfColumns<T>(device, block); });
  const int64_t tiles =
      CeilDiv(block.members.size, TileShape::kSide) * CeilDiv(block.columns(), TileShape::kSide);
  const auto launch = [&](auto kernel) {
    Launch(device, kernel, tiles, TileShape::kThreads, Columns{block, frames.data()}, sink);
  };
  const bool single = block.batch.single && block.points.type == DataType::kFloat32;
  if (single && block.batch.formula.fold == Fold::kSum) {
    return launch(TileKernel<Steps<Fold::kSum>, float, Sink>);
  }
  WithSteps(block.batch.formula,
            [&]<typename Steps>(Steps) { launch(TileKernel<Steps, double, Sink>); });
}

template <typename Sink>
void ForEachPair(CudaDevice& device, const PairBlock& block, const Sink& sink) {
  const Formula& formula = block.batch.formula;
  const bool steps = HasStep(formula) && !block.paired;
  if (steps && formula.IsNorm() && formula.transform == Transform::kNone &&
      block.batch.width <= kNarrow) {
    WithType(block.points.type, [&]<typename T>(T) { StreamNarrowPairs<T>(device, block, sink); });
  } else if (steps && block.rough && block.batch.width <= kMaxTileWidth) {
    TilePairs(device, block, sink);
  } else {
    ScoreEachPair(device, block, sink);
  }
}

Answers CudaDevice::SearchDirect(const Target& target, const Batch& batch,
                                 std::span<const int32_t> only) {
  return SearchDirectly(*this, target, batch, only);
}

void CudaDevice::WriteBlock(const PairBlock& block, PointsView origin, const Entries& entries) {
  const Formula& formula = block.batch.formula;
  const bool product = hopper_ && block.rough && HasStep(formula) &&
                       formula.fold == Fold::kSquares && entries.form.type == DataType::kFloat32 &&
                       block.batch.width > kNarrow && block.batch.width <= kMaxTileWidth;
  if (product) return WriteProductMatrix(*this, block, origin, entries);
  ForEachPair(*this, block, entries);
}

void CudaDevice::WriteLongRows(PointsView rows, PointsView columns, const Formula& formula,
                               const Entries& entries) {
  kernels::WriteLongRows(*this, rows, columns, formula, entries);
}

}  // namespace vernier::kernels
