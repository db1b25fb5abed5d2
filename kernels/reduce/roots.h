// Sums of Euclidean distances between float32 rows in few dimensions, in float32 arithmetic.
//
// A team takes a group of queries, which every lane keeps in registers, and a chunk of rows, which
// the lanes share out. The order of a query's additions does not depend on the size of its group.
//
// Roofline per pair in 3 dimensions: 3 subtracts, 3 multiply-adds, a root and an add are 8 issue
// slots of a warp scheduler, and the root also holds its unit for 8 cycles.
//
// In units of 2^-24, a distance is within 5: 1 from the gaps, 2 from the squares and 2 from the
// root. Chains of 16 and then 8 additions bring a sum to 27, which is 1.61e-6.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/batch.h"
#include "kernels/memory.h"
#include "kernels/portable.h"
#include "kernels/reduce/job.h"
#include "kernels/reduce/partials.h"
#include "kernels/team.h"

namespace vernier::kernels {

inline constexpr int kRootGroup = 16;
inline constexpr int kRootPass = 64;  // A multiple of every size of group.
inline constexpr int kRootChain = 16;
inline constexpr int kRootChunk = 8 * kRootChain * kLanes;

// Within 2^-23, but may take a subnormal for zero.
VERNIER_INLINE float QuickRoot(float square) {
#ifdef __CUDA_ARCH__
  float root;
  asm("sqrt.approx.ftz.f32 %0, %1;" : "=f"(root) : "f"(square));
  return root;
#else
  return std::sqrt(square);
#endif
}

// Whether a float32 sum of this many distances can be trusted. A square that overflows spoils the
// sum visibly, and one that underflows takes less than 2^-63 from it.
VERNIER_INLINE bool IsSafeRootSum(double sum, int64_t pairs) {
  return sum >= static_cast<double>(pairs) * 0x1p-36 && sum < kInfinity;
}

// The distance in float64, where the squares of float32 gaps are always in range.
VERNIER_INLINE double WideDistance(const float* a, const float* b, int dim) {
  double square = 0;
  for (int axis = 0; axis < dim; ++axis) {
    const double gap = double{a[axis]} - b[axis];
    square = fma(gap, gap, square);
  }
  return sqrt(square);
}

// A value for each query of a group, or for each axis of a point.
template <int kSize>
struct Floats {
  VERNIER_INLINE static Floats From(const float* values) {
    Floats copy;
    for (int i = 0; i < kSize; ++i) copy.of[i] = values[i];
    return copy;
  }

  VERNIER_INLINE void Add(const Floats& other) {
    VERNIER_UNROLL(kSize)
    for (int i = 0; i < kSize; ++i) of[i] += other.of[i];
  }

  // `weight` is 0 or 1.
  VERNIER_INLINE void AddRoots(const Floats& squares, float weight = 1) {
    VERNIER_UNROLL(kSize)
    for (int i = 0; i < kSize; ++i) of[i] = fmaf(weight, QuickRoot(squares.of[i]), of[i]);
  }

  float of[kSize] = {};
};

// Queries in registers. Those from `count` on repeat the last.
template <int kDim, int kSize>
class RootGroup {
 public:
  VERNIER_INLINE RootGroup(const float* rows, int count) {
    VERNIER_UNROLL(kSize)
    for (int i = 0; i < kSize; ++i) {
      for (int axis = 0; axis < kDim; ++axis) at_[axis][i] = rows[Min(i, count - 1) * kDim + axis];
    }
  }

  VERNIER_INLINE Floats<kSize> SquaresTo(const Floats<kDim>& point) const {
    Floats<kSize> squares;
    VERNIER_UNROLL(kSize)
    for (int i = 0; i < kSize; ++i) {
      squares.of[i] = (at_[0][i] - point.of[0]) * (at_[0][i] - point.of[0]);
      for (int axis = 1; axis < kDim; ++axis) {
        const float gap = at_[axis][i] - point.of[axis];
        squares.of[i] = fmaf(gap, gap, squares.of[i]);
      }
    }
    return squares;
  }

  VERNIER_INLINE Floats<kSize> SquaresTo(const float* row) const {
    return SquaresTo(Floats<kDim>::From(row));
  }

 private:
  float at_[kDim][kSize];
};

// The rows of a segment from `first` to `first + count`.
struct RootChunk {
  Target target;
  int32_t first;
  int count;

  // One lane's sums.
  template <int kDim, int kSize>
  VERNIER_INLINE Floats<kSize> Sum(const RootGroup<kDim, kSize>& group, int lane) const {
    const auto* rows = target.points.Row<float>(first);
    Floats<kSize> sums;
    VERNIER_UNROLL(1)
    for (int start = 0; start < count; start += kRootChain * kLanes) {
      Floats<kSize> chain;
      VERNIER_UNROLL(kSize == 1 ? 8 : 2)
      for (int step = 0; step < kRootChain; ++step) {
        const int wanted = start + step * kLanes + lane;
        const int place = Min(wanted, count - 1);
        const bool live = target.IsLive(first + place);
        chain.AddRoots(group.SquaresTo(rows + place * kDim), live && place == wanted ? 1 : 0);
      }
      sums.Add(chain);
    }
    return sums;
  }

  // The same bits for a full chunk with no dead row, as a pipeline: a step loads a point for later,
  // squares the gaps to another, and takes the roots of the step before. So nothing waits for a
  // load, and the roots spread evenly among the other instructions. Reads past the chunk's end.
  template <int kAhead, int kDim, int kSize>
  VERNIER_INLINE Floats<kSize> SumAhead(const RootGroup<kDim, kSize>& group, int lane) const {
    const auto* next = target.points.Row<float>(first + lane);
    const auto load = [&] {
      next += kLanes * kDim;
      return Floats<kDim>::From(next);
    };
    Floats<kSize> squares = group.SquaresTo(next);
    Floats<kDim> ahead[kAhead];
    for (Floats<kDim>& point : ahead) point = load();
    Floats<kSize> sums;
    VERNIER_UNROLL(1)
    for (int start = 0; start < kRootChunk; start += kRootChain * kLanes) {
      Floats<kSize> chain;
      VERNIER_UNROLL(1)
      for (int step = 0; step < kRootChain; step += kAhead) {
        Floats<kDim> points[kAhead];
        for (int i = 0; i < kAhead; ++i) {
          points[i] = ahead[i];
          ahead[i] = load();
        }
        VERNIER_UNROLL(kAhead)
        for (const Floats<kDim>& point : points) {
          chain.AddRoots(squares);
          squares = group.SquaresTo(point);
        }
      }
      sums.Add(chain);
    }
    return sums;
  }

  // Whether leaving out row `excluded` changes the sum of `query`. Leaving out itself does not.
  VERNIER_INLINE bool Loses(const float* query, int32_t excluded) const {
    return excluded >= first && excluded < first + count &&
           WideDistance(query, target.points.Row<float>(excluded), target.points.dim) != 0;
  }

  template <typename Team>
  VERNIER_INLINE double WideSum(Team team, const float* query, int32_t excluded) const {
    return JoinEach(team, count, [&](int64_t place) {
      const auto row = static_cast<int32_t>(first + place);
      if (row == excluded || !target.IsLive(row)) return 0.0;
      return WideDistance(query, target.points.Row<float>(row), target.points.dim);
    });
  }
};

VERNIER_INLINE int64_t CountRootChunks(const Target& target) {
  return CeilDiv(target.points.rows, kRootChunk);
}

// The `size` queries from `first` on, against one chunk.
struct RootTask {
  int64_t first;
  int size;
  RootChunk chunk;
};

// The work of filling in a sum for each query and chunk.
struct RootTasks {
  ReduceQueries queries;
  Target target;
  double* out;

  VERNIER_INLINE int64_t Count(int group) const {
    return CeilDiv(queries.points.rows, group) * CountRootChunks(target);
  }

  VERNIER_INLINE RootTask At(int64_t number, int group) const {
    const int64_t groups = CeilDiv(queries.points.rows, group);
    const int64_t first = number % groups * group;
    const auto row = static_cast<int32_t>(number / groups * kRootChunk);
    return {first,
            static_cast<int>(Min<int64_t>(group, queries.points.rows - first)),
            {target, row, Min(kRootChunk, static_cast<int>(target.points.rows - row))}};
  }

  // Lane i has the sum of the task's i-th query. Those in doubt are taken again in float64.
  template <typename Team, typename Sums>
  VERNIER_INLINE void Finish(Team team, const RootTask& task, Sums sums) const {
    const RootChunk& chunk = task.chunk;
    const auto query = [&](int i) { return queries.points.Row<float>(task.first + i); };
    const auto excluded = [&](int i) { return queries.ExcludedRow(task.first + i, target); };
    uint32_t doubtful = team.Vote([&](int i) {
      return i < task.size &&
             (!IsSafeRootSum(sums[i], chunk.count) || chunk.Loses(query(i), excluded(i)));
    });
    for (; doubtful != 0; doubtful &= doubtful - 1) {
      const int i = LowestBit(doubtful);
      const double sum = chunk.WideSum(team, query(i), excluded(i));
      team.ForEachLane([&](int lane) { sums[lane] = lane == i ? sum : sums[lane]; });
    }
    team.ForEach(task.size, [&](int64_t i) {
      out[(task.first + i) * CountRootChunks(target) + chunk.first / kRootChunk] = sums[i];
    });
  }
};

template <int kDim, int kSize, typename Backend>
void RunRootTasks(Backend& device, RootTasks tasks) {
  ForEachTeam(device, tasks.Count(kSize), [=] VERNIER_KERNEL(auto team, int64_t number) {
    const RootTask task = tasks.At(number, kSize);
    const RootGroup<kDim, kSize> group(tasks.queries.points.Row<float>(task.first), task.size);
    constexpr int kAhead = kSize == 1 ? 8 : 2;
    const bool plain =
        tasks.target.live == nullptr &&
        tasks.target.points.rows - task.chunk.first >= kRootChunk + (kAhead + 1) * kLanes;
    const auto lanes = team.Map(kLanes, [&](int lane) {
      return plain ? task.chunk.SumAhead<kAhead>(group, lane) : task.chunk.Sum(group, lane);
    });

    auto sums = team.Map(kLanes, [](int) { return 0.0; });
    VERNIER_UNROLL(kSize)
    for (int i = 0; i < kSize; ++i) {
      const double sum = team.Reduce([&](int lane) { return double{lanes[lane].of[i]}; }, Add{});
      team.ForEachLane([&](int lane) { sums[lane] = lane == i ? sum : sums[lane]; });
    }
    tasks.Finish(team, task, sums);
  });
}

// A sum for each query and chunk. A backend's SumRoots is this, or a faster way to the same.
template <int kDim = kMaxRootsDim, typename Backend>
Array<double> SumRootsDirectly(Backend& device, const ReduceQueries& queries,
                               const Target& target) {
  if constexpr (kDim > 1) {
    if (target.points.dim < kDim) return SumRootsDirectly<kDim - 1>(device, queries, target);
  }
  Array<double> partials(device, queries.points.rows * CountRootChunks(target));
  const RootTasks tasks{queries, target, partials.data()};
  if (queries.points.rows < kRootGroup / 4) {
    RunRootTasks<kDim, 1>(device, tasks);
  } else {
    RunRootTasks<kDim, kRootGroup>(device, tasks);
  }
  return partials;
}

// Adds each query's distances from `target` to its sum.
template <typename Backend>
void AddRoots(Backend& device, const ReduceQueries& queries, const Target& target, double* sums) {
  const int64_t pass = RoundUp(CeilDiv(kMaxPartials<Backend>, CountRootChunks(target)), kRootPass);
  for (int64_t first = 0; first < queries.points.rows; first += pass) {
    const int64_t count = Min(pass, queries.points.rows - first);
    AddRows(device, SumRoots(device, queries.Slice(first, count), target), count, sums + first);
  }
}

}  // namespace vernier::kernels
