// Scores long lists on the GPU, many pairs to a warp.
//
// A warp takes a patch of queries and rows. Each lane adds its own axes of every pair, as it would
// for one, so a value that it loads serves a whole line of the patch and the bits are Score's. The
// lanes are then joined for all the pairs at once, which leaves each lane with one pair to finish.
//
// Roofline for each axis of a pair, on an H100:
//   listed rows  4 bytes from L2 at 5.5 TB/s, or from memory at 3      1.4 or 0.75 T/s
//   all rows     a subtraction and a multiply-add at 16.7 T/s          8.3 T/s
#include <algorithm>
#include <cstdint>

#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/refine/score.h"

namespace vernier::kernels {
namespace {

constexpr int kPatchRows = 8;

// Joins each of the sums over the lanes, as Warp::Reduce would. At each step a lane keeps half of
// its sums and hands over the rest, so lane l ends with sum l * kSums / 32.
template <int kSums, int kApart = kLanes / 2>
__device__ __forceinline__ double JoinAll(double (&sums)[kSums]) {
  constexpr int kHalf = kSums * kApart / kLanes;
  const bool upper = (Warp::Current().lane & kApart) != 0;
  if constexpr (kHalf == 0) sums[0] += __shfl_xor_sync(kAllLanes, sums[0], kApart);
#pragma unroll
  for (int i = 0; i < kHalf; ++i) {
    const double low = sums[i];
    const double high = sums[i + kHalf];
    sums[i] = (upper ? high : low) + __shfl_xor_sync(kAllLanes, upper ? low : high, kApart);
  }
  if constexpr (kApart > 1) return JoinAll<kSums, kApart / 2>(sums);
  return sums[0];
}

template <typename T>
__device__ __noinline__ double ScoreAlone(const ScoreJob& job, int32_t member, int32_t row) {
  const PointsView& points = job.target.points;
  return ScoreProduct(Warp::Current(), job.batch.formula, job.batch.Query(job.members[member]),
                      points.Row<T>(row), points.dim);
}

// kQueries members from `first_member` on, whose lists hold the same rows.
template <typename T, bool kDot, int kQueries>
class Patch {
 public:
  __device__ Patch(const ScoreJob& job, int32_t first_member)
      : job_(job), first_member_(first_member), count_(job.CountOf(first_member)) {}

  // Scores the `turns` candidates from `first` on, and again after each `stride`.
  __device__ __forceinline__ void Run(uint32_t first, uint32_t turns, uint32_t stride) {
    uint32_t reached = 0;
    for (; first < count_; first += stride) {
      const uint32_t end = Min(first + turns, count_);
      int32_t row = RowOf(first);
      for (uint32_t turn = first; turn < end; turn += kPatchRows) {
        const int32_t next = RowOf(turn + kPatchRows);
        const double distance = Finish(row, Sum(row));
        if (Pair() * kLanesEach == Warp::Current().lane && turn + Pair() % kPatchRows < end &&
            Member() < job_.members.size) {
          reached += job_.Record(Member(), turn + Pair() % kPatchRows, row, distance) ? 1 : 0;
        }
        row = next;
      }
    }
    for (int apart = 1; apart < kLanes / kQueries; apart *= 2) {
      reached += __shfl_xor_sync(kAllLanes, reached, apart);
    }
    if (reached > 0 && Warp::Current().lane % (kLanes / kQueries) == 0) {
      AtomicAdd(job_.admitted[Member()], reached);
    }
  }

 private:
  static constexpr int kPairs = kQueries * kPatchRows;
  static constexpr int kLanesEach = kLanes / kPairs;

  // The one that this lane finishes.
  __device__ static int Pair() { return Warp::Current().lane / kLanesEach; }
  __device__ int32_t Member() const { return first_member_ + Pair() / kPatchRows; }

  // A patch that overhangs the lists repeats their last row and the last member.
  __device__ int32_t RowOf(uint32_t turn) const {
    return job_.RowOf(first_member_, Min(turn + Pair() % kPatchRows, count_ - 1));
  }
  __device__ int32_t Held(int32_t member) const { return Min(member, job_.members.size - 1); }

  // Of one axis.
  struct Values {
    double queries[kQueries];
    T rows[kPatchRows];
  };

  __device__ __forceinline__ static void Step(const Values& values, double (&sums)[kPairs]) {
#pragma unroll
    for (int pair = 0; pair < kPairs; ++pair) {
      const double query = values.queries[pair / kPatchRows];
      const double value = values.rows[pair % kPatchRows];
      const double gap = query - value;
      sums[pair] = kDot ? fma(query, value, sums[pair]) : fma(gap, gap, sums[pair]);
    }
  }

  __device__ __forceinline__ double Sum(int32_t row) const {
    const PointsView& points = job_.target.points;
    const int lane = Warp::Current().lane;
    const double* queries[kQueries];
    const T* rows[kPatchRows];
#pragma unroll
    for (int q = 0; q < kQueries; ++q) {
      queries[q] = job_.batch.Query(job_.members[Held(first_member_ + q)]) + lane;
    }
#pragma unroll
    for (int r = 0; r < kPatchRows; ++r)
      rows[r] = points.Row<T>(Shuffle(row, r * kLanesEach)) + lane;

    // Each step's values are loaded while the step before is added.
    const auto load = [&] {
      Values values;
#pragma unroll
      for (int q = 0; q < kQueries; ++q)
        values.queries[q] = __ldg(queries[q]), queries[q] += kLanes;
#pragma unroll
      for (int r = 0; r < kPatchRows; ++r) values.rows[r] = __ldg(rows[r]), rows[r] += kLanes;
      return values;
    };
    double sums[kPairs] = {};
    Values now = load();
#pragma unroll 2
    for (int axis = lane + kLanes; axis < points.dim; axis += kLanes) {
      const Values next = load();
      Step(now, sums);
      now = next;
    }
    Step(now, sums);
    return JoinAll(sums);
  }

  // A sum that Score would take again at another scale is left to it.
  __device__ __forceinline__ double Finish(int32_t row, double sum) const {
    const bool safe = kDot ? fabs(sum) < kInfinity : IsSafeSquare(sum);
    double distance = kDot ? 0 - sum : FinishSquares(job_.batch.formula.finish, sum);
    uint32_t unsafe = __ballot_sync(kAllLanes, !safe && Warp::Current().lane % kLanesEach == 0);
    for (; unsafe != 0; unsafe &= unsafe - 1) {
      const int lane = LowestBit(unsafe);
      const double again = ScoreAlone<T>(job_, Held(Shuffle(Member(), lane)), Shuffle(row, lane));
      if (lane == Warp::Current().lane) distance = again;
    }
    return distance;
  }

  const ScoreJob& job_;
  int32_t first_member_;
  uint32_t count_;
};

constexpr int kRunWarps = 4;  // That take one run of a list between them.

// A block takes a run of one list. Lists hold their rows in about the same order, so the blocks
// that are resident together take the same run of many lists, and find most rows in L2.
template <typename T, bool kDot>
__global__ void __launch_bounds__(kRunWarps* kLanes, sizeof(T) == 4 ? 6 : 4)
    ListedRowsKernel(const __grid_constant__ ScoreJob job, uint32_t turns, uint32_t runs) {
  const uint32_t run = blockIdx.x / job.members.size;
  Patch<T, kDot, 1>(job, blockIdx.x % job.members.size)
      .Run((run * kRunWarps + WarpInBlock()) * turns, turns, runs * kRunWarps * turns);
}

constexpr int kPatchQueries = 4;
constexpr int kBlockPatches = 3;  // Side by side. Any more would not have the registers.
constexpr int kAllRowsThreads = kBlockPatches * kRunWarps * kLanes;

// A block's patches share their loads through L1. A band of `band` blocks takes the same run of
// rows, so that it is fetched to L2 once.
template <typename T, bool kDot>
__global__ void __launch_bounds__(kAllRowsThreads)
    AllRowsKernel(const __grid_constant__ ScoreJob job, uint32_t turns, uint32_t runs,
                  uint32_t band) {
  const uint32_t warp = WarpInBlock();
  const uint32_t run = blockIdx.x / band % runs;
  const uint32_t group = blockIdx.x / band / runs * band + blockIdx.x % band;
  const auto member =
      static_cast<int32_t>((group * kBlockPatches + warp / kRunWarps) * kPatchQueries);
  if (member >= job.members.size) return;
  Patch<T, kDot, kPatchQueries>(job, member)
      .Run((run * kRunWarps + warp % kRunWarps) * turns, turns, runs * kRunWarps * turns);
}

// How many candidates a warp takes: enough to repay its start, if that leaves enough warps.
uint32_t TurnsFor(const ScoreJob& job, int patch_queries) {
  constexpr int64_t kBusyWarps = 16384;
  constexpr int kRepayingAxes = 2048;
  const int64_t patches = CeilDiv(job.members.size, patch_queries) * job.expected / kPatchRows;
  return kPatchRows * std::clamp<int64_t>(patches / kBusyWarps, 1,
                                          CeilDiv(kRepayingAxes, job.target.points.dim));
}

template <typename T, bool kDot>
void ScoreListedRows(CudaDevice& device, const ScoreJob& job) {
  constexpr int64_t kMostRunsEach = 16;
  const uint32_t turns = TurnsFor(job, 1);
  const int64_t covered =
      std::clamp(job.expected * 3 / 2, job.Longest() / kMostRunsEach, job.Longest());
  const auto runs = static_cast<uint32_t>(CeilDiv(covered, turns * kRunWarps));
  Launch(device, ListedRowsKernel<T, kDot>, {int64_t{job.members.size} * runs, kRunWarps * kLanes},
         job, turns, runs);
}

template <typename T, bool kDot>
void ScoreAllRows(CudaDevice& device, const ScoreJob& job) {
  constexpr int64_t kWidestBand = 12;
  const int64_t groups = CeilDiv(job.members.size, kPatchQueries * kBlockPatches);
  const int64_t bands = CeilDiv(groups, kWidestBand);
  const auto band = static_cast<uint32_t>(CeilDiv(groups, bands));
  const uint32_t turns = TurnsFor(job, kPatchQueries);
  const auto runs = static_cast<uint32_t>(CeilDiv(job.expected, turns * kRunWarps));
  Launch(device, AllRowsKernel<T, kDot>, {bands * band * runs, kAllRowsThreads}, job, turns, runs,
         band);
}

}  // namespace

void ScoreCandidates(CudaDevice& device, const ScoreJob& job) {
  // Fewer are done sooner by a warp each.
  constexpr int64_t kFewestPairs = 8192;
  constexpr int64_t kShortestList = 32;
  const Formula& formula = job.batch.formula;
  if (!SuitsPatches(formula, job.target.points.dim) || job.expected < kShortestList ||
      job.members.size * job.expected < kFewestPairs) {
    return ScoreSingly(device, job);
  }
  WithType(job.target.points.type, [&]<typename T>(T) {
    const bool dot = formula.fold == Fold::kProducts;
    if (job.unfiltered && job.members.size > 1) {
      (dot ? ScoreAllRows<T, true> : ScoreAllRows<T, false>)(device, job);
    } else {
      (dot ? ScoreListedRows<T, true> : ScoreListedRows<T, false>)(device, job);
    }
  });
}

}  // namespace vernier::kernels
