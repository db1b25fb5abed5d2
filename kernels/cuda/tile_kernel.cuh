// The register-tiled kernel for folds that have Steps.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/cuda/columns.cuh"
#include "kernels/refine/candidates.h"
#include "kernels/tile/step.h"

namespace vernier::kernels {

struct TileShape {
  static constexpr int kSide = 64;
  static constexpr int kEach = 4;               // A thread has kEach x kEach pairs,
  static constexpr int kApart = kSide / kEach;  // this far apart.
  static constexpr int kDepth = 16;
  static constexpr int kMaxSingleWidth = 12 * kDepth;  // For a float32 Total.
  static constexpr int kThreads = kApart * kApart;
  static_assert(kDepth == kApart, "a thread's column is also the axis that it stages");
};

// A block owns 64 x 64 pairs and stages 16 axes of both sides at a time in shared memory, while it
// fetches the next 16. Each thread keeps 4 x 4 sums in registers. With Real = float, which needs
// both sides to be float32, each 16 axes are folded into a Total, so the error stays within
// kRoughError: 17 roundings, and one more for each fold if the Total is float32 too.
//
// Roofline: two instructions for each axis of each pair. An H100 has 16.7e12 such pairs of float32
// instructions a second, and half as many of float64.
template <typename Steps, typename Real, typename Total, typename Sink>
__global__ void __launch_bounds__(TileShape::kThreads, 2)
    TileKernel(const __grid_constant__ Columns columns, const __grid_constant__ Sink sink) {
  constexpr int kEach = TileShape::kEach;
  constexpr int kApart = TileShape::kApart;
  constexpr int kDepth = TileShape::kDepth;
  constexpr bool kSingle = std::is_same_v<Real, float>;
  constexpr int kAtOnce = 16 / sizeof(Real);
  struct alignas(16) Axes {
    Real at[kAtOnce];
  };
  // The odd length of a row spreads a column over the banks.
  __shared__ Axes stages[2][2][TileShape::kSide][kDepth / kAtOnce + 1];

  const PairBlock& block = columns.block;
  const int width = block.batch.width;
  const auto column_count = block.columns();
  const auto across = static_cast<uint32_t>(CeilDiv(block.members.size, TileShape::kSide));
  const int32_t first_member = blockIdx.x % across * TileShape::kSide;
  const int32_t first_column = blockIdx.x / across * TileShape::kSide;
  const int x = threadIdx.x % kApart;
  const int y = threadIdx.x / kApart;

  // Past an edge a thread stages the last row again, and past the last axis zeros.
  const double* queries[kEach];
  int32_t own_columns[kEach];
  const float* singles[kEach];
  for (int i = 0; i < kEach; ++i) {
    queries[i] = block.Query(Min(first_member + y + i * kApart, block.members.size - 1));
    own_columns[i] = Min(first_column + y + i * kApart, column_count - 1);
    singles[i] = block.points.Row<float>(own_columns[i] * block.stride);
  }
  double next_queries[kEach];
  Real next_columns[kEach];
  const auto fetch = [&](int axis) {
    axis = Min(axis, width - 1);
    for (int i = 0; i < kEach; ++i) {
      next_queries[i] = queries[i][axis];
      if constexpr (kSingle) {
        next_columns[i] = singles[i][axis];
      } else {
        next_columns[i] = columns(own_columns[i], axis);
      }
    }
  };

  Real sums[kEach][kEach] = {};
  Total folded[kEach][kEach] = {};
  fetch(x);
  for (int first_axis = 0; first_axis < width; first_axis += kDepth) {
    auto& staged = stages[first_axis / kDepth % 2];  // Two in turn need only one barrier.
    for (int i = 0; i < kEach; ++i) {
      const bool real = first_axis + x < width;
      staged[0][y + i * kApart][x / kAtOnce].at[x % kAtOnce] =
          real ? static_cast<Real>(next_queries[i]) : 0;
      staged[1][y + i * kApart][x / kAtOnce].at[x % kAtOnce] = real ? next_columns[i] : 0;
    }
    fetch(first_axis + kDepth + x);  // Before the barrier, or the compiler puts it after the sums.
    __syncthreads();

    // float32 runs over the padding too: with no loop to end, its loads are hoisted.
    const int steps =
        kSingle ? kDepth / kAtOnce : CeilDiv(Min(width - first_axis, kDepth), kAtOnce);
#pragma unroll 4
    for (int k = 0; k < steps; ++k) {
#pragma unroll
      for (int i = 0; i < kEach * kEach; ++i) {
        const Axes a = staged[0][y + i / kEach * kApart][k];
        const Axes b = staged[1][x + i % kEach * kApart][k];
        Real& sum = sums[i / kEach][i % kEach];
        for (int axis = 0; axis < kAtOnce; ++axis) sum = Steps::Step(sum, a.at[axis], b.at[axis]);
      }
    }
    if constexpr (kSingle) {
#pragma unroll
      for (int i = 0; i < kEach * kEach; ++i) {
        Total& total = folded[i / kEach][i % kEach];
        total = Steps{}(total, Total{sums[i / kEach][i % kEach]});
        sums[i / kEach][i % kEach] = 0;
      }
    }
  }

  const auto locate = [&](int lane, int i) {
    const int row = y / 2 * 2 + lane / kApart;
    return Pair{first_member + row + i / kEach * kApart,
                first_column + lane % kApart + i % kEach * kApart};
  };
  uint32_t undone = 0;
#pragma unroll
  for (int i = 0; i < kEach * kEach; ++i) {
    const auto [member, column] = locate(Warp::Current().lane, i);
    if (member >= block.members.size || column >= column_count) continue;
    const double sum = kSingle ? folded[i / kEach][i % kEach] : sums[i / kEach][i % kEach];
    if (Steps::IsSound(sum)) {
      sink(member, column, Steps::Finished(block.batch.formula.finish, sum));
    } else {
      undone |= 1U << i;
    }
  }
  FinishUndone<Steps>(columns, undone, locate, sink);
}

}  // namespace vernier::kernels
