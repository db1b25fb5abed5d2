// Whitened rows, which stand in for a Mahalanobis block's own so that a pair takes d steps.
//
// Whitening x - origin errs by at most E = (d + 2) 2^-53 |abs(W) abs(x - origin)|, and a pair's
// score by no more than its two rows do. So the distance between two stand-ins stands if
// 2 (E + E') is within the tolerance, and the few that are nearer than that are scored.
#pragma once

#include <cstdint>

#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/tile/pairs.h"

namespace vernier::kernels {

// Of some members, or of the columns from `first` to `end`.
struct StandIns {
  __device__ const double* Row(int32_t i) const { return values + int64_t{i - first} * width; }
  // Two rows' floors add up to the least distance that stands between them.
  __device__ double Floor(int32_t i) const { return floors[Min(i, end - 1) - first]; }

  double* values = nullptr;
  double* floors = nullptr;
  int32_t first = 0;
  int32_t end = 0;
  int width = 0;
};

struct Whitener {
  // The result lies in `room`.
  StandIns Run(CudaDevice& device, bool members, int32_t first, int32_t end,
               Array<double>& room) const;

  template <typename Team>
  __device__ void WhitenRow(Team team, bool members, const StandIns& out, int64_t i) const {
    const int dim = out.width;
    const int64_t own = out.first + i;
    const PointsView row = {members ? block.Query(own) : block.points.data,
                            members ? DataType::kFloat64 : block.points.type, 0, dim};
    const int64_t place = members ? 0 : own * block.stride;
    const double square = SumOfSquares(team, dim, [&](int axis) {
      double sum = 0;
      double magnitude = 0;
      for (int j = dim - 1; j >= axis; --j) {
        const double weight = block.batch.formula.weights[j * dim + axis];
        const double gap = row.At(place, j) - origin[j];
        sum = fma(weight, gap, sum);
        magnitude = fma(fabs(weight), fabs(gap), magnitude);
      }
      out.values[i * dim + axis] = sum;
      return magnitude;
    });
    team.Once([&] { out.floors[i] = sqrt(square) * (dim + 2) * 0x1p-52 / tolerance; });
  }

  PairBlock block;
  const double* origin;
  double tolerance;
};

inline void WhitenAll(CudaDevice& device, Whitener whitener, bool members, StandIns out) {
  ForEachRow(device, out.end - out.first, out.width, [=] VERNIER_KERNEL(auto team, int64_t i) {
    whitener.WhitenRow(team, members, out, i);
  });
}

inline StandIns Whitener::Run(CudaDevice& device, bool members, int32_t first, int32_t end,
                              Array<double>& room) const {
  const int width = block.batch.width;
  const int64_t count = end - first;
  room = {};
  room = {device, count * (width + 1)};
  const StandIns out{room.data(), room.data() + count * width, first, end, width};
  WhitenAll(device, *this, members, out);
  return out;
}

}  // namespace vernier::kernels
