// About a centre c, one step of a product gives the squares of 16 x 8 distances:
//
//   |q - x|^2  =  (-2 q, |q|^2) . (x, 1)  +  |x|^2.
//
// That errs by less than 2^-50 (|q| + |x|)^2, and so a distance by 2^-24 |q| and 2^-25 of itself.
// A sum stands if the mean of its distances is at least |q| / 16. Then, in units of 2^-24, it is
// within 27: 16.5 from the product, 1 from narrowing the square, 2 from the root and 7 from a chain
// of 8 in float32.
#include "kernels/cuda/product_roots.h"

#include <cmath>
#include <cstdint>

#include "kernels/cuda/launch.cuh"
#include "kernels/reduce/roots.h"

namespace vernier::kernels {
namespace {

constexpr int kDim = kProductRootsDim;
constexpr int kMmaQueries = 16;
constexpr int kTilePoints = 8;
constexpr int kWarps = kBlockThreads / kLanes;

// A conversion would take a turn of the unit that takes the roots. But a float64 that is scaled by
// this has the exponent bits of the float32, so a shift converts it.
constexpr double kRebias = 0x1p-896;
constexpr double kMostSquare = 0x1p120;  // From the centre, if the exponent is to fit.

__device__ double Widened(float value) {
  const int bits = __float_as_int(value);
  return __hiloint2double((bits >> 3) & 0x8FFFFFFF, bits << 29);
}

// Rounds towards zero, and drops the sign.
__device__ float Narrowed(double rebiased) {
  return __uint_as_float(__funnelshift_l(__double2loint(rebiased), __double2hiint(rebiased), 3));
}

// Lane 4g + t brings axis t of queries g and g + 8 and of point g. It has the squared lengths
// of points 2t and 2t + 1, and gets their squared distances from those queries.
__device__ void MultiplyAdd(const double (&queries)[2], double point, const double2 (&lengths)[2],
                            double (&squares)[4]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
      "{%7, %8, %9, %10};"
      : "=d"(squares[0]), "=d"(squares[1]), "=d"(squares[2]), "=d"(squares[3])
      : "d"(queries[0]), "d"(queries[1]), "d"(point), "d"(lengths[0].x), "d"(lengths[0].y),
        "d"(lengths[1].x), "d"(lengths[1].y));
#else
  __trap();
#endif
}

struct alignas(16) Lifted {
  double at[kDim];
  double square;
};

// The median of three of a chunk's rows, which one outlier does not move.
class Centre {
 public:
  __device__ Centre(const float* rows, int count) {
    for (int axis = 0; axis < kDim; ++axis) {
      const float first = rows[axis];
      const float last = rows[(count - 1) * kDim + axis];
      at_[axis] = Clamp(rows[count / 2 * kDim + axis], Min(first, last), Max(first, last));
    }
  }

  __device__ Lifted Lift(const Floats<kDim>& row) const {
    Lifted lifted{};
    for (int axis = 0; axis < kDim; ++axis) {
      lifted.at[axis] = fma(Widened(row.of[axis]), 1 / kRebias, -at_[axis]);
      lifted.square = fma(lifted.at[axis], lifted.at[axis], lifted.square);
    }
    return lifted;
  }

 private:
  double at_[kDim];
};

// A warp takes kTiles x 16 queries, which stay in registers, through a chunk of rows. It lifts 32
// rows at a time into shared memory.
//
// Roofline per pair, in cycles of a warp scheduler: the root holds its unit for 8 and the product
// its own for 4, and a shift, the root and an add take 3 issue slots.
template <int kTiles>
__global__ void __launch_bounds__(kBlockThreads, 2)
    ProductRootsKernel(const __grid_constant__ RootTasks tasks) {
  constexpr int kGroup = kTiles * kMmaQueries;
  __shared__ Lifted staged[kWarps][kLanes];
  // Twice, or the compiler copies registers for every product.
  alignas(16) __shared__ double lengths[kWarps][2][kLanes];
  __shared__ double finished[kWarps][kGroup];

  const Warp warp = Warp::Current();
  const uint32_t slot = WarpInBlock();
  const int64_t number = int64_t{blockIdx.x} * kWarps + slot;
  if (number >= tasks.Count(kGroup)) return;
  const RootTask task = tasks.At(number, kGroup);
  const RootChunk chunk = task.chunk;
  const float* rows = chunk.target.points.Row<float>(chunk.first);
  const Centre centre(rows, chunk.count);
  const int g = warp.lane / 4;
  const int t = warp.lane % 4;

  double queries[kTiles][2];
#pragma unroll
  for (int i = 0; i < 2 * kTiles; ++i) {
    const int64_t query = task.first + Min(8 * i + g, task.size - 1);
    const Lifted q = centre.Lift(Floats<kDim>::From(tasks.queries.points.Row<float>(query)));
    const double value = t == 0 ? q.at[0] : t == 1 ? q.at[1] : q.at[2];
    queries[i / 2][i % 2] = (t < kDim ? -2 * value : q.square) * kRebias;
  }

  const auto load = [&](int start) {
    return Floats<kDim>::From(rows + Min(start + warp.lane, chunk.count - 1) * kDim);
  };
  double sums[2 * kTiles] = {};
  int measured = 0;
  bool wide = false;
  Floats<kDim> next = load(0);
#pragma unroll 1
  for (int start = 0; start < chunk.count; start += kLanes) {
    const Lifted point = centre.Lift(next);
    next = load(start + kLanes);
    wide |= point.square >= kMostSquare;
    const uint32_t live = warp.Vote([&](int lane) {
      return start + lane < chunk.count && chunk.target.IsLive(chunk.first + start + lane);
    });
    measured += CountBits(live);
    __syncwarp();
    staged[slot][warp.lane] = {{point.at[0], point.at[1], point.at[2]}, 1};
    for (auto& copy : lengths[slot]) copy[warp.lane] = point.square * kRebias;
    __syncwarp();

    Floats<2 * kTiles> chains;
#pragma unroll
    for (int first = 0; first < kLanes; first += kTilePoints) {
      const double value = reinterpret_cast<const double*>(&staged[slot][first])[warp.lane];
      const double2 two[2] = {reinterpret_cast<const double2*>(&lengths[slot][0][first])[t],
                              reinterpret_cast<const double2*>(&lengths[slot][1][first])[t]};
      const float weights[2] = {(live >> 2 * t & 1U << first) != 0 ? 1.0F : 0.0F,
                                (live >> 2 * t & 2U << first) != 0 ? 1.0F : 0.0F};
#pragma unroll
      for (int tile = 0; tile < kTiles; ++tile) {
        double squares[4];
        MultiplyAdd(queries[tile], value, two, squares);
        for (int i = 0; i < 4; ++i) {
          float& chain = chains.of[2 * tile + i / 2];
          chain = fmaf(weights[i % 2], QuickRoot(Narrowed(squares[i])), chain);
        }
      }
    }
    for (int i = 0; i < 2 * kTiles; ++i) sums[i] += Widened(chains.of[i]);
  }

  wide = __any_sync(kAllLanes, wide);
#pragma unroll
  for (int i = 0; i < 2 * kTiles; ++i) {
    double sum = sums[i] + __shfl_xor_sync(kAllLanes, sums[i], 1);
    sum = (sum + __shfl_xor_sync(kAllLanes, sum, 2)) * (1 / kRebias);
    const double square = queries[i / 2][i % 2] * (1 / kRebias);  // If t is kDim.
    const bool sound =
        !wide && square < kMostSquare && 256 * sum * sum >= square * (measured * measured);
    if (t == kDim) finished[slot][8 * i + g] = sound ? sum : NAN;
  }
  __syncwarp();
  for (int first = 0; first < task.size; first += kLanes) {
    const RootTask some{task.first + first, Min(task.size - first, kLanes), chunk};
    tasks.Finish(warp, some, warp.Map(some.size, [&](int i) { return finished[slot][first + i]; }));
  }
}

}  // namespace

Array<double> SumProductRoots(CudaDevice& device, const ReduceQueries& queries,
                              const Target& target) {
  constexpr int kMostTiles = kRootPass / kMmaQueries;
  Array<double> partials(device, queries.points.rows * CountRootChunks(target));
  const RootTasks tasks{queries, target, partials.data()};
  const bool few = queries.points.rows <= 2 * kMmaQueries;
  Launch(device, few ? ProductRootsKernel<1> : ProductRootsKernel<kMostTiles>,
         {CeilDiv(tasks.Count(few ? kMmaQueries : kRootPass), kWarps), kBlockThreads}, tasks);
  return partials;
}

}  // namespace vernier::kernels
