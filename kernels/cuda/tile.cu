// Direct tiles on the GPU.
#include <cstdint>

#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/metric/score.h"
#include "kernels/tile/direct.h"
#include "kernels/tile/matrix.h"
#include "kernels/tile/pairs.h"

namespace vernier::kernels {
namespace {

constexpr int kSide = 64;
constexpr int kEach = 4;               // A thread has kEach x kEach pairs,
constexpr int kApart = kSide / kEach;  // this far apart.
constexpr int kDepth = 16;

// A sum in order over this many axes errs by at most 4.6e-13.
constexpr int kMaxRoughWidth = 4096;

// A block's columns, transformed.
struct Columns {
  PairBlock block;
  const Frame* frames;  // Null if the formula has no transform.

  __device__ double operator()(int64_t column, int axis) const {
    const double value = block.points.At(column * block.stride, axis);
    return frames != nullptr ? frames[column](value) : value;
  }
};

template <Fold kFold>
__device__ double Step(double sum, double a, double b) {
  if constexpr (kFold == Fold::kSquares) return fma(a - b, a - b, sum);
  if constexpr (kFold == Fold::kSum) return sum + fabs(a - b);
  if constexpr (kFold == Fold::kMax) return Max(sum, fabs(a - b));
  return fma(-a, b, sum);
}

// For the rare pair whose plain sum left the range of float64, or is zero and may have.
__device__ __noinline__ double Rescaled(const Columns& columns, int64_t member, int64_t column) {
  const Batch& batch = columns.block.batch;
  const double* query = columns.block.Query(member);
  if (batch.formula.fold == Fold::kProducts) {
    return NegativeDot(
        Solo{}, batch.width, [&](int i) { return query[i]; },
        [&](int i) { return columns(column, i); });
  }
  return Length(Solo{}, batch.formula.finish, batch.width,
                [&](int i) { return query[i] - columns(column, i); });
}

// A block owns 64 x 64 pairs and stages 16 axes of both sides at a time in shared memory. Each of
// its 256 threads keeps 4 x 4 sums in registers.
//
// Roofline: two float64 instructions for each axis of each pair, which on an H100 allows 7.4e12.
template <Fold kFold, typename Sink>
__global__ void __launch_bounds__(kApart* kApart)
    TileKernel(const __grid_constant__ Columns columns, const __grid_constant__ Sink sink) {
  __shared__ double queries[kDepth][kSide + 1];
  __shared__ double rows[kDepth][kSide + 1];

  const PairBlock& block = columns.block;
  const int64_t column_count = block.columns();
  const int64_t across = CeilDiv(block.members.size, kSide);
  const int64_t first_member = blockIdx.x % across * kSide;
  const int64_t first_column = blockIdx.x / across * kSide;
  const int x = threadIdx.x % kApart;
  const int y = threadIdx.x / kApart;
  static_assert(kDepth == kApart, "x is also the axis that a thread stages");

  double sums[kEach][kEach] = {};
  for (int first_axis = 0; first_axis < block.batch.width; first_axis += kDepth) {
    const int axis = first_axis + x;
    __syncthreads();
#pragma unroll
    for (int i = y; i < kSide; i += kApart) {
      const bool real = axis < block.batch.width;
      queries[x][i] =
          real && first_member + i < block.members.size ? block.Query(first_member + i)[axis] : 0;
      rows[x][i] = real && first_column + i < column_count ? columns(first_column + i, axis) : 0;
    }
    __syncthreads();
    const int depth = Min(block.batch.width - first_axis, kDepth);
#pragma unroll 4
    for (int k = 0; k < depth; ++k) {
#pragma unroll
      for (int i = 0; i < kEach; ++i) {
#pragma unroll
        for (int j = 0; j < kEach; ++j) {
          sums[i][j] = Step<kFold>(sums[i][j], queries[k][y + i * kApart], rows[k][x + j * kApart]);
        }
      }
    }
  }

#pragma unroll
  for (int i = 0; i < kEach; ++i) {
#pragma unroll
    for (int j = 0; j < kEach; ++j) {
      const int64_t member = first_member + y + i * kApart;
      const int64_t column = first_column + x + j * kApart;
      if (member >= block.members.size || column >= column_count) continue;
      double distance = sums[i][j];
      if constexpr (kFold == Fold::kSquares) {
        distance = IsSafeSquare(distance) ? FinishSquares(block.batch.formula.finish, distance)
                                          : Rescaled(columns, member, column);
      } else if constexpr (kFold == Fold::kProducts) {
        if (!(fabs(distance) < kInfinity)) distance = Rescaled(columns, member, column);
      }
      sink(member, static_cast<int32_t>(column), distance);
    }
  }
}

bool HasTileKernel(const Batch& batch) {
  return batch.width <= kMaxRoughWidth && batch.formula.fold != Fold::kPowers &&
         batch.formula.fold <= Fold::kProducts && batch.formula.transform != Transform::kWrap &&
         batch.formula.finish != Finish::kArc;
}

}  // namespace

template <typename T>
Array<Frame> FramesOfColumns(CudaDevice& device, PairBlock block) {
  const Transform transform = block.batch.formula.transform;
  Array<Frame> frames(device, transform == Transform::kNone ? 0 : block.columns());
  Frame* out = frames.data();
  ForEachRow(device, frames.size(), block.points.dim, [=] VERNIER_KERNEL(auto team, int64_t i) {
    const Frame frame =
        FrameOf(team, transform, block.points.Row<T>(i * block.stride), block.points.dim);
    team.Once([&] { out[i] = frame; });
  });
  return frames;
}

// Scores pairs `first` and on, counting row by row, with one team for each.
template <typename T>
void ScoreRange(CudaDevice& device, PairBlock block, int64_t first, const Array<double>& scores) {
  const int64_t columns = block.columns();
  double* out = scores.data();
  ForEachRow(device, scores.size(), block.points.dim, [=] VERNIER_KERNEL(auto team, int64_t i) {
    const T* row = block.points.Row<T>((first + i) % columns * block.stride);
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
  if (!block.rough || !HasTileKernel(block.batch)) return ScoreEachPair(device, block, sink);
  const Array<Frame> frames =
      WithType(block.points.type, [&]<typename T>(T) { return FramesOfColumns<T>(device, block); });
  const Fold fold = block.batch.formula.fold;
  const auto kernel = fold == Fold::kSquares ? TileKernel<Fold::kSquares, Sink>
                      : fold == Fold::kSum   ? TileKernel<Fold::kSum, Sink>
                      : fold == Fold::kMax   ? TileKernel<Fold::kMax, Sink>
                                             : TileKernel<Fold::kProducts, Sink>;
  Launch(device, kernel, CeilDiv(block.members.size, kSide) * CeilDiv(block.columns(), kSide),
         kApart * kApart, Columns{block, frames.data()}, sink);
}

Answers CudaDevice::SearchDirect(const Target& target, const Batch& batch,
                                 std::span<const int32_t> only) {
  return SearchDirectly(*this, target, batch, only);
}

bool CudaDevice::Matrix(const Batch& batch, PointsView columns, DataType type, std::byte* out) {
  return WriteMatrix(*this, batch, columns, type, out);
}

}  // namespace vernier::kernels
