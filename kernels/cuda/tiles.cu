#include "kernels/cuda/tiles.h"

#include <cstdint>

#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/product_matrix.h"
#include "kernels/cuda/tile_job.cuh"

namespace vernier::kernels {
namespace {

constexpr int kQuad = Quad<float>::kAxes;
constexpr int kLines = 4;  // For a thread of a tile.

// Whether a search can pass over all the pairs that a warp holds, as it nearly always can.
template <typename Job>
__device__ bool IsUnwanted(const Job& job, int32_t first_member,
                           const float (&sums)[kLines][kLineEach]) {
  const auto* collect = cuda::std::get_if<CollectSink>(&job.sink);
  if (collect == nullptr) return false;
  bool wanted = false;
#pragma unroll
  for (int i = 0; i < kLines; ++i) {
    const float least = fminf(fminf(sums[i][0], sums[i][1]), fminf(sums[i][2], sums[i][3]));
    wanted |= collect->Wants(Min(first_member + 2 * i, job.block.members.size - 1), least);
  }
  return !__any_sync(kAllLanes, wanted);
}

// A block owns 64 x 64 pairs and stages 16 axes of both sides at a time in shared memory, while it
// fetches the next 16. A warp has 8 of the lines, and each thread 4 x 4 sums in registers. Each
// staged value is read by lanes 1 or 2 apart, which halves the cycles that its load takes.
//
// Roofline, for a norm: two instructions for each axis of each pair. An H100 has 16.7e12 such pairs
// of float32 instructions a second, and half as many of float64.
template <typename Job>
__global__ void __launch_bounds__(kBlockThreads, 2) TileKernel(const __grid_constant__ Job job) {
  using Real = typename Job::Real;
  using Total = typename Job::Total;
  constexpr int kAtOnce = 16 / sizeof(Real);
  constexpr int kSteps = Job::kChain / kAtOnce;
  static_assert(kBlockThreads * kQuad == kTileSide * Job::kChain, "a thread stages one quad");
  struct alignas(16) Axes {
    Real at[kAtOnce];
  };
  // The odd length of a row spreads a column over the banks.
  __shared__ Axes stages[2][2][kTileSide][kSteps + 1];

  const int32_t members = job.block.members.size;
  const int width = job.block.batch.width;
  const uint32_t across = (members + kTileSide - 1) / kTileSide;
  const int32_t first_member = blockIdx.x % across * kTileSide;
  const int32_t first_column = job.first_column() + blockIdx.x / across * kTileSide;
  const int lane = Warp::Current().lane;
  const int first_line = WarpInBlock() * 2 * kLines;
  const bool busy = first_member + first_line < members;

  // Past an edge a thread stages the last row again.
  const int place = threadIdx.x / kQuad;
  const int offset = threadIdx.x % kQuad * kQuad;
  const int32_t member = Min(first_member + place, members - 1);
  const int32_t column = Min(first_column + place, job.columns - 1);
  const double* query = job.Query(member);
  const void* row = job.Row(column);
  auto next_query = job.FetchQuery(query, offset);
  auto next_column = job.FetchColumn(row, offset);

  Total sums[kLines][kLineEach] = {};
  for (uint32_t first_axis = 0; first_axis < width; first_axis += Job::kChain) {
    auto& staged = stages[first_axis / Job::kChain % 2];  // Two in turn need only one barrier.
    const int axis = first_axis + offset;
    reinterpret_cast<Quad<Real>&>(staged[0][place][offset / kAtOnce]) =
        job.StageQuery(member, next_query);
    reinterpret_cast<Quad<Real>&>(staged[1][place][offset / kAtOnce]) =
        job.StageColumn(column, axis, next_column);
    // Before the barrier, or the compiler puts them after the sums.
    next_query = job.FetchQuery(query, axis + Job::kChain);
    next_column = job.FetchColumn(row, axis + Job::kChain);
    __syncthreads();
    if (!busy) continue;

    const auto step = [&](auto& into, int k) {
#pragma unroll
      for (int i = 0; i < kLines * kLineEach; ++i) {
        const Axes a = staged[0][first_line + lane % 2 + i / kLineEach * 2][k];
        const Axes b = staged[1][lane / 2 + i % kLineEach * kLineLanes][k];
        auto& sum = into[i / kLineEach][i % kLineEach];
        for (int j = 0; j < kAtOnce; ++j)
          sum = job.Step(sum, a.at[j], b.at[j], first_axis + k * kAtOnce + j);
      }
    };
    if constexpr (Job::kSingle) {
      float chains[kLines][kLineEach];
      // Adding to -0, unlike to 0, takes no instruction.
      for (int i = 0; i < kLines * kLineEach; ++i) chains[i / kLineEach][i % kLineEach] = -0.0F;
#pragma unroll(std::is_same_v<typename Job::Steps, SinglePowerSteps> ? 1 : kSteps)
      for (int k = 0; k < kSteps; ++k) step(chains, k);
      for (int i = 0; i < kLines * kLineEach; ++i) {
        sums[i / kLineEach][i % kLineEach] += chains[i / kLineEach][i % kLineEach];
      }
    } else {
      const int steps = Min<int>(kSteps, (width - first_axis + kAtOnce - 1) / kAtOnce);
#pragma unroll(Job::Steps::kCheap ? 2 : 1)
      for (int k = 0; k < steps; ++k) step(sums, k);
    }
  }

  if (!busy) return;
  const int32_t own = first_member + first_line + lane % 2;
  if constexpr (std::is_same_v<Total, float>) {
    if (IsUnwanted(job, own, sums)) return;
  }
  // The lines move up through the registers, so that one copy of the code finishes them all.
#pragma unroll 1
  for (int line = 0; line < kLines; ++line) {
    job.Finish({own + 2 * line, first_column}, sums[0]);
    for (int i = 0; i < (kLines - 1) * kLineEach; ++i) {
      sums[i / kLineEach][i % kLineEach] = sums[i / kLineEach + 1][i % kLineEach];
    }
  }
}

// The same bits with no staging, for when too few members would share it. A warp takes two lines of
// one member.
template <typename Job>
__global__ void __launch_bounds__(kBlockThreads, 2) LineKernel(const __grid_constant__ Job job) {
  using Total = typename Job::Total;
  const int lane = Warp::Current().lane;
  const int64_t task = int64_t{blockIdx.x} * (kBlockThreads / kLanes) + WarpInBlock();
  const int64_t first_column = job.first_column() + task / job.block.members.size * 2 * kTileSide;
  if (first_column >= job.end_column()) return;
  const Line line{static_cast<int32_t>(task % job.block.members.size),
                  static_cast<int32_t>(first_column) + lane % 2 * kTileSide};
  const double* query = job.Query(line.member);

  Total sums[kLineEach] = {};
#pragma unroll 1
  for (int i = 0; i < kLineEach; ++i) {
    const int32_t column = Min(line.ColumnAt(lane, i), job.columns - 1);
    const void* row = job.Row(column);
    Total total = {};
    for (int first_axis = 0; first_axis < job.block.batch.width; first_axis += Job::kChain) {
      const auto run = [&](auto sum) {
        constexpr int kQuads = Job::kChain / kQuad;
        constexpr int kAhead = Job::Steps::kCheap || Job::kSingle ? kQuads : 1;
#pragma unroll 1
        for (int first = first_axis; first < Min(first_axis + Job::kChain, job.block.batch.width);
             first += kAhead * kQuad) {
          typename Job::Fetched fetched[kAhead];
#pragma unroll
          for (int k = 0; k < kAhead; ++k) fetched[k] = job.FetchColumn(row, first + k * kQuad);
#pragma unroll
          for (int k = 0; k < kAhead; ++k) {
            const auto a = job.StageQuery(line.member, job.FetchQuery(query, first + k * kQuad));
            const auto b = job.StageColumn(column, first + k * kQuad, fetched[k]);
            for (int j = 0; j < kQuad; ++j)
              sum = job.Step(sum, a.at[j], b.at[j], first + k * kQuad + j);
          }
        }
        return sum;
      };
      if constexpr (Job::kSingle) {
        total += run(0.0F);
      } else {
        total = run(total);
      }
    }
    for (int j = 0; j < kLineEach; ++j) sums[j] = j == i ? total : sums[j];
  }
  job.Finish(line, sums);
}

struct TileLauncher {
  static constexpr int kMaxLineMembers = 4;

  template <typename Real, typename Total, typename Steps>
  void Run(Steps steps) const {
    using Job = TileJob<Steps, Real, Total>;
    const auto is_aligned = [](const void* data) {
      return reinterpret_cast<uintptr_t>(data) % alignof(Quad<float>) == 0;
    };
    const bool aligned = block.batch.width % kQuad == 0 && is_aligned(block.batch.queries) &&
                         is_aligned(block.points.data);
    const Job job{steps,        block, block.columns(), aligned, frames,
                  query_frames, sink,  stand_ins,       panel};
    const int64_t members = block.members.size;
    const int64_t columns = job.end_column() - job.first_column();
    if (members > kMaxLineMembers) {
      return Launch(device, TileKernel<Job>,
                    {CeilDiv(members, kTileSide) * CeilDiv(columns, kTileSide), kBlockThreads},
                    job);
    }
    const int64_t warps = members * CeilDiv(columns, 2 * kTileSide);
    Launch(device, LineKernel<Job>, {CeilDiv(warps * kLanes, kBlockThreads), kBlockThreads}, job);
  }

  CudaDevice& device;
  const PairBlock& block;
  const TileSink& sink;
  const Frame* frames = nullptr;
  const Frame* query_frames = nullptr;
  StandIns stand_ins = {};
  StandIns panel = {};
};

void TileStandIns(TileLauncher launcher, bool single) {
  constexpr int64_t kPanelValues = int64_t{1} << 25;
  CudaDevice& device = launcher.device;
  const PairBlock& block = launcher.block;
  const Formula& formula = block.batch.formula;
  const Array<double> origin =
      RobustCentre(device, block.around.rows > 0 ? block.around : block.points, formula);
  const Whitener whitener{block, origin.data(), single ? 1e-6 : 9e-13};
  Array<double> members;
  Array<double> columns;
  launcher.stand_ins = whitener.Run(device, true, 0, block.members.size, members);
  const int64_t step = RoundUp(kPanelValues / block.batch.width, 2 * kTileSide);
  for (int32_t first = 0; first < block.columns(); first = launcher.panel.end) {
    const auto end = static_cast<int32_t>(Min<int64_t>(first + step, block.columns()));
    launcher.panel = whitener.Run(device, false, first, end, columns);
    launcher.Run<double, double>(WhitenedSteps{.fold = formula.fold, .weights = formula.weights});
  }
}

}  // namespace

// The ShareFrame of each member, and then of each column.
Array<Frame> ShareFrames(CudaDevice& device, PairBlock block) {
  Array<Frame> frames(device, int64_t{block.members.size} + block.columns());
  Frame* out = frames.data();
  ForEachRow(device, frames.size(), block.points.dim, [=] VERNIER_KERNEL(auto team, int64_t i) {
    const int64_t column = i - block.members.size;
    const Frame frame = ShareFrame(team, block.points.dim, [&](int axis) {
      return column < 0 ? block.Query(i)[axis] : block.points.At(column * block.stride, axis);
    });
    team.Once([&] { out[i] = frame; });
  });
  return frames;
}

void TilePairs(CudaDevice& device, const PairBlock& block, const TileSink& sink) {
  // A float32 Total stays within kRoughError: 16 roundings in a chain, and one for each chain.
  constexpr int kMaxSingleWidth = 192;
  const Formula& formula = block.batch.formula;
  const bool single = block.single();
  const TileLauncher launcher{device, block, sink};
  switch (formula.fold) {
    case Fold::kCanberra:
      return single ? launcher.Run<float, double>(CanberraSteps{})
                    : launcher.Run<double, double>(CanberraSteps{});
    case Fold::kBrayCurtis:
      return launcher.Run<double, BrayCurtisSteps::Sums>(BrayCurtisSteps{});
    case Fold::kHamming:
      return launcher.Run<double, int>(HammingSteps{.dim = block.batch.width});
    case Fold::kJaccard:
    case Fold::kDice:
      return launcher.Run<double, double>(SetSteps{.fold = formula.fold});
    case Fold::kJensenShannon: {
      const Array<Frame> frames = ShareFrames(device, block);
      const TileLauncher shares{device, block, sink, frames.data() + block.members.size,
                                frames.data()};
      return single ? shares.Run<double, double>(SingleJensenShannonSteps{})
                    : shares.Run<double, double>(JensenShannonSteps{});
    }
    case Fold::kPowers:
      return single && SinglePowerSteps::Suits(formula.p)
                 ? launcher.Run<float, double>(SinglePowerSteps(formula.p))
                 : launcher.Run<double, double>(PowerSteps{.p = formula.p});
    case Fold::kScaled:
      return launcher.Run<double, double>(ScaledSteps(formula.weights));
    case Fold::kWhitened:
      return TileStandIns(launcher, single);
    default:
      break;
  }
  if (formula.transform == Transform::kSphere)
    return launcher.Run<double, ArcSteps::Sums>(ArcSteps{});
  if (formula.transform == Transform::kWrap) {
    return launcher.Run<double, double>(PeriodicSteps{.of_axes = formula.half_box});
  }
  if (single && formula.fold == Fold::kSum) {
    return block.batch.width <= kMaxSingleWidth ? launcher.Run<float, float>(Steps<Fold::kSum>{})
                                                : launcher.Run<float, double>(Steps<Fold::kSum>{});
  }
  const Array<Frame> frames =
      WithType(block.points.type, [&]<typename T>(T) { return FramesOfColumns<T>(device, block); });
  WithSteps(formula, [&](auto steps) {
    TileLauncher{device, block, sink, frames.data()}.Run<double, double>(steps);
  });
}

}  // namespace vernier::kernels
