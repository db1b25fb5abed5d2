// |a - b|^2 = |a|^2 + |b|^2 - 2 a.b, with both sides moved to a nearby origin. In d dimensions that
// errs by less than (d + 8) 2^-52 (|a|^2 + |b|^2), so it stands only where that is under 2^-22 of
// the result. The few entries that cancel further, equal rows among them, are measured directly.
#include <cstdint>

#include "kernels/cuda/columns.cuh"
#include "kernels/cuda/product_matrix.h"
#include "kernels/refine/candidates.h"
#include "kernels/tile/step.h"

namespace vernier::kernels {

struct ProductJob {
  Columns columns;
  const double* origin;
  const double* squares;  // Of each moved query's length, then of each moved column's.
  Entries entries;
};

namespace {

constexpr int kRows = 128;
constexpr int kColumns = 64;
constexpr int kDepth = 16;
constexpr int kThreads = 256;
constexpr int kStaging = kThreads / kDepth;  // Rows at a time.
constexpr int kPitch = kDepth + 8;           // Puts two rows' fragments in different banks.

// Adds the product of 16 x 8 and 8 x 8 fragments. Any order of the axes gives a product, so a lane
// takes two neighbouring ones, in one load, for the two that the instruction assigns it.
__device__ void MultiplyAdd(double2 upper, double2 lower, double2 column, double (&sums)[4]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
      : "d"(upper.x), "d"(lower.x), "d"(upper.y), "d"(lower.y), "d"(column.x), "d"(column.y));
#else
  __trap();
#endif
}

// A block owns 128 x 64 entries, and each of its 8 warps 32 x 32. Two blocks share a
// multiprocessor, so one multiplies while the other stages or stores.
//
// Roofline: 2d operations an entry at an H100's 63e12 a second, or 4 bytes at 3e12, so the product
// bounds it above 42 dimensions.
template <typename T>
__global__ void __launch_bounds__(kThreads, 2)
    ProductKernel(const __grid_constant__ ProductJob job) {
  __shared__ __align__(16) double staged[kRows + kColumns][kPitch];

  const PairBlock& block = job.columns.block;
  const int width = block.batch.width;
  const int32_t rows = block.members.size;
  const auto columns = static_cast<int32_t>(block.points.rows);
  const auto across = static_cast<uint32_t>(CeilDiv(rows, kRows));
  const int32_t first_row = blockIdx.x % across * kRows;
  const int32_t first_column = blockIdx.x / across * kColumns;
  const int lane = Warp::Current().lane;
  const int warp_row = WarpInBlock() / 2 * 32;
  const int warp_column = WarpInBlock() % 2 * 32;

  double sums[2][4][4] = {};  // [16 rows][8 columns][fragment]
  for (int first_axis = 0; first_axis < width; first_axis += kDepth) {
    // Past an edge a thread stages the last row again, and past the last axis zeros.
    const int x = threadIdx.x % kDepth;
    const int y = threadIdx.x / kDepth;
    const int axis = Min(first_axis + x, width - 1);
    const double origin = job.origin[axis];
    double values[(kRows + kColumns) / kStaging];
#pragma unroll
    for (int i = 0; i < kRows / kStaging; ++i) {
      values[i] = block.batch.Query(Min(first_row + y + i * kStaging, rows - 1))[axis];
    }
#pragma unroll
    for (int i = 0; i < kColumns / kStaging; ++i) {
      values[kRows / kStaging + i] =
          block.points.Row<T>(Min(first_column + y + i * kStaging, columns - 1))[axis];
    }
    if (job.columns.frames != nullptr) {
#pragma unroll
      for (int i = 0; i < kColumns / kStaging; ++i) {
        double& value = values[kRows / kStaging + i];
        value = job.columns.frames[Min(first_column + y + i * kStaging, columns - 1)](value);
      }
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < (kRows + kColumns) / kStaging; ++i) {
      staged[y + i * kStaging][x] = first_axis + x < width ? values[i] - origin : 0;
    }
    __syncthreads();

#pragma unroll
    for (int k = 0; k < kDepth; k += 8) {
      const auto fragment = [&](int row) {
        return *reinterpret_cast<const double2*>(&staged[row + lane / 4][k + lane % 4 * 2]);
      };
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        const int row = warp_row + i / 4 * 16;
        MultiplyAdd(fragment(row), fragment(row + 8), fragment(kRows + warp_column + i % 4 * 8),
                    sums[i / 4][i % 4]);
      }
    }
  }

  // Entry i of a lane is sums[i / 16][i / 4 % 4][i % 4].
  const auto locate = [&](int owner, int i) {
    return Pair{first_row + warp_row + i / 16 * 16 + i / 2 % 2 * 8 + owner / 4,
                first_column + warp_column + i / 4 % 4 * 8 + owner % 4 * 2 + i % 2};
  };
  const double least_share = (width + 8) * 0x1p-30;
  const Finish finish = block.batch.formula.finish;
  uint32_t undone = 0;
#pragma unroll
  for (int i = 0; i < 32; ++i) {
    const auto [row, column] = locate(lane, i);
    const double lengths = __ldg(&job.squares[Min(row, rows - 1)]) +
                           __ldg(&job.squares[rows + Min(column, columns - 1)]);
    const double sum = fma(-2.0, sums[i / 16][i / 4 % 4][i % 4], lengths);
    const auto square = static_cast<float>(sum);
    const float distance = finish == Finish::kRoot    ? sqrtf(square)
                           : finish == Finish::kHalve ? square / 2
                                                      : square;
    const bool inside = (row < rows) & (column < columns);
    const bool sound = (sum > least_share * lengths) & (square > 0x1p-100F) & (square < 0x1p100F);
    if (inside & sound) {
      reinterpret_cast<float*>(job.entries.out)[int64_t{row} * columns + column] =
          job.entries.form.similarity ? __fdividef(1, 1 + distance) : distance;
    }
    undone |= static_cast<uint32_t>(inside & !sound) << i;
  }
  FinishUndone<Steps<Fold::kSquares>>(job.columns, undone, locate, job.entries);
}

}  // namespace

void MeasureFromOrigin(CudaDevice& device, Columns columns, const double* origin,
                       const Array<double>& squares) {
  double* out = squares.data();
  const Batch batch = columns.block.batch;
  ForEachRow(device, squares.size(), batch.width, [=] VERNIER_KERNEL(auto team, int64_t i) {
    const double square = SumOfSquares(team, batch.width, [&](int axis) {
      return (i < batch.size ? batch.Query(i)[axis] : columns(i - batch.size, axis)) - origin[axis];
    });
    team.Once([&] { out[i] = square; });
  });
}

void WriteProductMatrix(CudaDevice& device, const PairBlock& block, PointsView origin,
                        const Entries& entries) {
  const Array<double> transformed_origin(device, block.batch.width);
  device.Prepare(origin, block.batch.formula, transformed_origin.data());
  const Array<double> squares(device, block.members.size + block.points.rows);
  WithType(block.points.type, [&]<typename T>(T) {
    const Array<Frame> frames = FramesOfColumns<T>(device, block);
    const ProductJob job{
        {block, frames.data()}, transformed_origin.data(), squares.data(), entries};
    MeasureFromOrigin(device, job.columns, job.origin, squares);
    Launch(device, ProductKernel<T>,
           CeilDiv(block.members.size, kRows) * CeilDiv(block.points.rows, kColumns), kThreads,
           job);
  });
}

}  // namespace vernier::kernels
