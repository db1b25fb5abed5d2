// Direct tiles on the GPU.
#include <cstdint>

#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/product_matrix.h"
#include "kernels/cuda/tiles.h"
#include "kernels/metric/score.h"
#include "kernels/tile/direct.h"
#include "kernels/tile/entries.h"
#include "kernels/tile/long_rows.h"
#include "kernels/tile/pairs.h"
#include "kernels/tile/step.h"
#include "kernels/tile/tiled.h"

namespace vernier::kernels {

template <typename Steps, typename T>
__device__ __noinline__ double RescaledPair(const double* query, const T* row, int dim,
                                            Finish finish) {
  return Steps::Rescaled(
      Solo{}, finish, dim, [&](int i) { return query[i]; }, [&](int i) { return double{row[i]}; });
}

constexpr int kNarrowColumns = 4;   // For a thread.
constexpr int kNarrowQueries = 32;  // For a block.

// A thread keeps a few columns in registers and takes them through many queries. One query is then
// bound by reading the columns, and many by writing the distances. These are the score's own bits.
template <typename Steps, typename T, int kAxes, typename Sink>
__global__ void __launch_bounds__(kBlockThreads, kAxes == kNarrow ? 2 : 4)
    NarrowKernel(const __grid_constant__ PairBlock block, const __grid_constant__ Sink sink) {
  const int dim = block.points.dim;
  const int32_t columns = block.columns();
  const uint32_t across = (block.members.size + kNarrowQueries - 1) / kNarrowQueries;
  const int32_t first_member = blockIdx.x % across * kNarrowQueries;
  const int32_t first = blockIdx.x / across * kNarrowColumns * kBlockThreads + threadIdx.x;
  const auto row = [&](int j) {
    return block.points.Row<T>(Min(first + j * kBlockThreads, columns - 1) * block.stride);
  };
  T held[kNarrowColumns][kAxes];
#pragma unroll
  for (int j = 0; j < kNarrowColumns; ++j) {
    for (int axis = 0; axis < kAxes; ++axis) held[j][axis] = axis < dim ? row(j)[axis] : 0;
  }
  const Finish finish = block.batch.formula.finish;
#pragma unroll 1
  for (int32_t member = first_member;
       member < Min(first_member + kNarrowQueries, block.members.size); ++member) {
    const double* query = block.Query(member);
    double sums[kNarrowColumns] = {};
#pragma unroll
    for (int axis = 0; axis < kAxes; ++axis) {
      if (axis >= dim) break;
      for (int j = 0; j < kNarrowColumns; ++j)
        sums[j] = Steps::Step(sums[j], query[axis], double{held[j][axis]});
    }
#pragma unroll
    for (int j = 0; j < kNarrowColumns; ++j) {
      if (first + j * kBlockThreads >= columns) break;
      // The squares of float32 gaps cannot underflow, so their zero needs no second look.
      const bool sound = Steps::IsSound(sums[j]) || (block.single() && sums[j] == 0);
      sink(member, first + j * kBlockThreads,
           sound ? Steps::Finished(finish, sums[j])
                 : RescaledPair<Steps>(query, row(j), dim, finish));
    }
  }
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
void ForEachPair(CudaDevice& device, const PairBlock& block, const Sink& sink) {
  const Formula& formula = block.batch.formula;
  const bool steps = HasStep(formula) && !block.paired;
  if (steps && formula.transform == Transform::kNone && block.batch.width <= kNarrow) {
    const int64_t blocks = CeilDiv(block.members.size, kNarrowQueries) *
                           CeilDiv(block.columns(), kNarrowColumns * kBlockThreads);
    WithSteps(formula, [&]<typename Steps>(Steps) {
      WithType(block.points.type, [&]<typename T>(T) {
        const auto kernel = block.batch.width <= 2 ? NarrowKernel<Steps, T, 2, Sink>
                                                   : NarrowKernel<Steps, T, kNarrow, Sink>;
        Launch(device, kernel, {blocks, kBlockThreads}, block, sink);
      });
    });
  } else if (block.rough && HasTile(formula, block.batch.width, block.single())) {
    TilePairs(device, block, sink);
  } else {
    ScoreEachPair(device, block, sink);
  }
}

Answers CudaDevice::SearchDirect(const Target& target, const Batch& batch,
                                 std::span<const int32_t> only) {
  return SearchDirectly(*this, target, batch, only);
}

void CudaDevice::WriteBlock(const PairBlock& block, PointsView around, const Entries& entries) {
  const Formula& formula = block.batch.formula;
  const bool product = hopper_ && block.rough && HasStep(formula) &&
                       formula.fold == Fold::kSquares && entries.form.type == DataType::kFloat32 &&
                       block.batch.width > kNarrow && block.batch.width <= kMaxSingleTileWidth;
  if (product) return WriteProductMatrix(*this, block, around, entries);
  PairBlock slice = block;
  slice.around = around;
  ForEachPair(*this, slice, entries);
}

void CudaDevice::WriteLongRows(PointsView rows, PointsView columns, const Formula& formula,
                               const Entries& entries) {
  kernels::WriteLongRows(*this, rows, columns, formula, entries);
}

}  // namespace vernier::kernels
