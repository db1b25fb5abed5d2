// |a - b|^2 = |a|^2 + |b|^2 - 2 a.b, with both sides moved to a nearby origin. In d dimensions that
// errs by less than (d + 8) 2^-52 (|a|^2 + |b|^2), so it stands only where that is under 2^-22 of
// the result. The few entries that cancel further, equal rows among them, are measured directly.
#include "kernels/cuda/product_matrix.h"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "kernels/cuda/columns.cuh"
#include "kernels/tile/step.h"

namespace vernier::kernels {

constexpr int kProductRows = 128;
constexpr int kProductColumns = 64;

// One side, moved to the origin and laid out as mma takes it, so that a warp reads a fragment of
// kHeight rows by 8 axes straight into registers. Padded with zeros to whole blocks.
template <int kHeight>
struct Fragments {
  double* values;
  double* squares;  // Of each row's length.
  int steps;        // Of 8 axes.

  // A lane holds axes t and t + 4 of row g, where lane = 4g + t, and of row g + 8 if there is one.
  __device__ double& At(int64_t row, int axis) const {
    const int lane = row % 8 * 4 + axis % 4;
    const int held = axis % 8 / 4 * (kHeight / 8) + row % kHeight / 8;
    return values[(row / kHeight * steps + axis / 8) * kHeight * 8 + held / 2 * 64 + lane * 2 +
                  held % 2];
  }

  // This lane's first pair of values in the fragments of the rows from `row`.
  __device__ const double2* From(int64_t row) const {
    return reinterpret_cast<const double2*>(values + row * steps * 8) + Warp::Current().lane;
  }
};

// The columns that one launch takes.
struct Panel {
  int32_t first;
  int32_t count;
};

struct ProductJob {
  Columns columns;
  Panel panel;
  Fragments<16> left;
  Fragments<8> right;
  Entries entries;
};

namespace {

__device__ void MultiplyAdd(double2 near, double2 far, double2 column, double (&sums)[4]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
      : "d"(near.x), "d"(near.y), "d"(far.x), "d"(far.y), "d"(column.x), "d"(column.y));
#else
  __trap();
#endif
}

// For a square well inside the range of float32, where sqrtf's other branch is not needed.
__device__ float EntryOf(float square, Finish finish, bool similarity) {
  const float inverse = rsqrtf(square);
  const float rough = square * inverse;
  const float root = fmaf(fmaf(-rough, rough, square), inverse / 2, rough);
  const float distance =
      finish == Finish::kRoot ? root : square * (finish == Finish::kHalve ? 0.5F : 1.0F);
  return similarity ? __fdividef(1, 1 + distance) : distance;
}

// A block owns 128 x 64 entries, and each of its 8 warps 32 x 32. They share their operands through
// the L1 cache and never wait for each other, so some multiply while others load or store.
//
// Roofline: 2d operations an entry at an H100's 63e12 a second, or 4 bytes at 3e12, so the product
// bounds it above 42 dimensions.
__global__ void __launch_bounds__(256, 2) ProductKernel(const __grid_constant__ ProductJob job) {
  const Batch& batch = job.columns.block.batch;
  const auto across = static_cast<uint32_t>(CeilDiv(batch.size, kProductRows));
  const int32_t first_row = blockIdx.x % across * kProductRows + WarpInBlock() / 2 * 32;
  const int32_t first_column = blockIdx.x / across * kProductColumns + WarpInBlock() % 2 * 32;
  if (first_row >= batch.size) return;

  double sums[2][4][4] = {};  // [16 rows][8 columns][row / 8, column % 2]
  const int steps = job.left.steps;
  const double2* left = job.left.From(first_row);
  const double2* right = job.right.From(first_column);
#pragma unroll 1
  for (int step = 0; step < steps; ++step, left += 2 * kLanes, right += kLanes) {
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const double2* rows = left + i / 4 * steps * 2 * kLanes;
      MultiplyAdd(__ldg(rows), __ldg(rows + kLanes), __ldg(right + i % 4 * steps * kLanes),
                  sums[i / 4][i % 4]);
    }
  }

  // Pair i of a lane is sums[i / 8][i % 4][i / 4 % 2 * 2] and the next.
  const auto row_of = [&](int lane, int i) { return first_row + i / 4 * 8 + lane / 4; };
  const auto column_of = [&](int lane, int i) { return first_column + i % 4 * 8 + lane % 4 * 2; };
  const int lane = Warp::Current().lane;
  const double least_share = (batch.width + 8) * 0x1p-30;
  const bool aligned = job.entries.columns % 2 == 0;
  const int32_t room = job.panel.count - column_of(lane, 0);
  uint32_t undone = 0;
#pragma unroll
  for (int line = 0; line < 4; ++line) {
    const int32_t row = row_of(lane, 4 * line);
    if (row >= batch.size) break;
    const double own = __ldg(&job.left.squares[row]);
    const auto* others = reinterpret_cast<const double2*>(&job.right.squares[column_of(lane, 0)]);
    float* out = reinterpret_cast<float*>(job.entries.out) + row * job.entries.columns +
                 job.panel.first + column_of(lane, 0);
#pragma unroll
    for (int run = 0; run < 4; ++run) {
      const auto entry = [&](int second, double other) {
        const double sum = fma(-2.0, sums[line / 2][run][line % 2 * 2 + second], own + other);
        const auto square = static_cast<float>(sum);
        const bool sound =
            (sum > least_share * (own + other)) & (square > 0x1p-100F) & (square < 0x1p100F);
        if (!sound & (8 * run + second < room)) undone |= 1U << (8 * line + 2 * run + second);
        return EntryOf(square, batch.formula.finish, job.entries.form.similarity);
      };
      const double2 other = __ldg(others + 4 * run);
      const float2 pair{entry(0, other.x), entry(1, other.y)};
      if (aligned & (8 * run + 1 < room)) {
        *reinterpret_cast<float2*>(out + 8 * run) = pair;
      } else {
        if (8 * run < room) out[8 * run] = pair.x;
        if (8 * run + 1 < room) out[8 * run + 1] = pair.y;
      }
    }
  }
  __syncwarp();  // The undone are written again.
  ForEachUndone(undone, [&](int owner, int i) {
    const Warp warp = Warp::Current();
    const int32_t row = row_of(owner, i / 2);
    const int32_t column = job.panel.first + column_of(owner, i / 2) + i % 2;
    const double distance = job.columns.Rescaled(Steps<Fold::kSquares>{}, warp, row, column);
    warp.Once([&] { job.entries(row, column, distance); });
  });
}

}  // namespace

// Lays out `count` rows, whose values are value(row, axis), in `room`.
template <int kHeight, typename Values>
Fragments<kHeight> LayOut(CudaDevice& device, int64_t count, int width, Values value,
                          const double* origin, Array<double>& room) {
  const int64_t padded = RoundUp(count, kProductRows);
  const auto steps = static_cast<int>(CeilDiv(width, 8));
  room = Array<double>::Zeros(device, padded * (steps * 8 + 1));
  const Fragments<kHeight> side{room.data(), room.data() + padded * steps * 8, steps};
  ForEachRow(device, count, width, [=] VERNIER_KERNEL(auto team, int64_t row) {
    const double square = SumOfSquares(team, width, [&](int axis) {
      return side.At(row, axis) = value(row, axis) - origin[axis];
    });
    team.Once([&] { side.squares[row] = square; });
  });
  return side;
}

struct QueryValues {
  Batch batch;
  __device__ double operator()(int64_t row, int axis) const { return batch.Query(row)[axis]; }
};

struct PanelValues {
  Columns columns;
  int32_t first;
  __device__ double operator()(int64_t row, int axis) const { return columns(first + row, axis); }
};

Array<double> RobustCentre(CudaDevice& device, PointsView points, const Formula& formula) {
  constexpr int64_t kMostSamples = 15;
  const int64_t count = Min(points.rows, kMostSamples);
  std::vector<int64_t> rows(count);
  for (int64_t i = 0; i < count; ++i) rows[i] = (2 * i + 1) * points.rows / (2 * count);
  const Array<std::byte> given(device, points.Slice(0, count).bytes());
  device.Gather(points, Array<int64_t>::CopyOf(device, rows), given.data());
  const int width = points.dim;
  const Array<double> samples(device, count * width);
  device.Prepare({given.data(), points.type, count, width}, formula, samples.data());

  Array<double> centre(device, width);
  const double* values = samples.data();
  double* out = centre.data();
  ForEach(device, samples.size(), [=] VERNIER_KERNEL(int64_t i) {
    int rank = 0;
    for (int64_t j = i % width; j < count * width; j += width) {
      rank += values[j] < values[i] || (values[j] == values[i] && j < i) ? 1 : 0;
    }
    if (rank == count / 2) out[i % width] = values[i];
  });
  return centre;
}

void WriteProductMatrix(CudaDevice& device, const PairBlock& block, PointsView around,
                        const Entries& entries) {
  constexpr int64_t kPanelValues = int64_t{1} << 25;
  const Batch& batch = block.batch;
  const Array<double> centre = RobustCentre(device, around, batch.formula);
  const Array<Frame> frames =
      WithType(block.points.type, [&]<typename T>(T) { return FramesOfColumns<T>(device, block); });
  Array<double> left;
  Array<double> right;
  ProductJob job{
      .columns = {block, frames.data()},
      .left = LayOut<16>(device, batch.size, batch.width, QueryValues{batch}, centre.data(), left),
      .entries = entries};
  for (int64_t first = 0; first < block.points.rows; first += job.panel.count) {
    job.panel = {static_cast<int32_t>(first),
                 static_cast<int32_t>(Min(block.points.rows - first,
                                          RoundUp(kPanelValues / batch.width, kProductColumns)))};
    job.right = LayOut<8>(device, job.panel.count, batch.width,
                          PanelValues{job.columns, job.panel.first}, centre.data(), right);
    Launch(device, ProductKernel,
           {CeilDiv(batch.size, kProductRows) * CeilDiv(job.panel.count, kProductColumns), 256},
           job);
  }
}

}  // namespace vernier::kernels
