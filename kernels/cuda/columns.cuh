// A block's columns as the tile kernels read them: transformed on the way in.
#pragma once

#include <cstdint>

#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/metric/transform.h"
#include "kernels/tile/pairs.h"

namespace vernier::kernels {

struct Columns {
  PairBlock block;
  const Frame* frames;  // Null if the formula has no transform.

  __device__ double Transformed(int64_t column, double value) const {
    return frames != nullptr ? frames[column](value) : value;
  }

  __device__ double operator()(int64_t column, int axis) const {
    return Transformed(column, block.points.At(column * block.stride, axis));
  }

  // The pair's distance from its rows, for when a faster way has failed.
  template <typename Steps, typename Team>
  __device__ double Rescaled(const Steps& steps, Team team, int64_t member, int64_t column) const {
    const double* query = block.Query(member);
    return steps.Rescaled(
        team, block.batch.formula.finish, block.batch.width, [&](int i) { return query[i]; },
        [&](int i) { return (*this)(column, i); });
  }
};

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

// Each lane has some pairs left undone, as the bits of `undone`. The whole warp runs
// body(lane, bit) for each.
template <typename Body>
__device__ void ForEachUndone(uint32_t undone, const Body& body) {
  for (uint32_t lanes = __ballot_sync(kAllLanes, undone != 0); lanes != 0; lanes &= lanes - 1) {
    const int lane = LowestBit(lanes);
    for (uint32_t bits = Shuffle(undone, lane); bits != 0; bits &= bits - 1) {
      body(lane, LowestBit(bits));
    }
  }
}

}  // namespace vernier::kernels
