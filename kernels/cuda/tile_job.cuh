// What the two tile kernels share: how values come in, and how distances go out.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/cuda/columns.cuh"
#include "kernels/cuda/tile_stand_ins.cuh"
#include "kernels/cuda/tiles.h"
#include "kernels/tile/norm_steps.h"
#include "kernels/tile/ratio_steps.h"

namespace vernier::kernels {

// Four axes of a row.
template <typename T>
struct alignas(16) Quad {
  static constexpr int kAxes = 4;

  // Zeros past the row's end. If `aligned`, so is every quad of every row, and none is partial.
  __device__ static Quad Load(const T* row, int axis, int width, bool aligned) {
    Quad quad{};
    if (aligned) {
      if (axis < width) quad = *reinterpret_cast<const Quad*>(row + axis);
    } else {
      for (int i = 0; i < kAxes; ++i) quad.at[i] = axis + i < width ? row[axis + i] : 0;
    }
    return quad;
  }

  T at[kAxes];
};

// A line is one member's kTileSide pairs in a tile. The even lanes of a warp hold one line and the
// odd lanes another, kLineEach pairs to a lane.
inline constexpr int kLineLanes = kLanes / 2;
inline constexpr int kLineEach = kTileSide / kLineLanes;

struct Line {
  __device__ int32_t ColumnAt(int lane, int i) const {
    return first_column + lane / 2 + i * kLineLanes;
  }

  int32_t member;
  int32_t first_column;
};

// With Real = float, which needs both sides to be float32, chains of kChain axes are added to a
// Total. Otherwise a Total takes all the axes in order.
template <typename StepsType, typename RealType, typename TotalType>
struct TileJob {
  using Steps = StepsType;
  using Real = RealType;
  using Total = TotalType;
  static constexpr bool kSingle = std::is_same_v<Real, float>;
  static constexpr bool kShares = std::is_base_of_v<JensenShannonSteps, Steps>;
  static constexpr bool kStandIns = std::is_same_v<Steps, WhitenedSteps>;
  static constexpr int kChain = 16;

  // A column's quad as it arrives, so that nothing waits for it until it is staged.
  struct Fetched {
    Quad<float> narrow;
    Quad<double> wide;
  };

  __device__ bool narrow() const {
    return !kStandIns && (kSingle || block.points.type == DataType::kFloat32);
  }

  // The columns that this launch takes.
  __host__ __device__ int32_t first_column() const { return kStandIns ? panel.first : 0; }
  __host__ __device__ int32_t end_column() const { return kStandIns ? panel.end : columns; }

  __device__ const double* Query(int32_t member) const {
    return kStandIns ? members.Row(member) : block.Query(member);
  }

  __device__ const void* Row(int32_t column) const {
    if (kStandIns) return panel.Row(column);
    const int32_t row = column * block.stride;
    if (narrow()) return block.points.Row<float>(row);
    return block.points.Row<double>(row);
  }

  __device__ Quad<double> FetchQuery(const double* query, int axis) const {
    return Quad<double>::Load(query, axis, block.batch.width, aligned);
  }

  __device__ Fetched FetchColumn(const void* row, int axis) const {
    const int width = block.points.dim;
    if (narrow()) return {Quad<float>::Load(static_cast<const float*>(row), axis, width, aligned)};
    return {{}, Quad<double>::Load(static_cast<const double*>(row), axis, width, aligned)};
  }

  __device__ Quad<Real> StageQuery(int32_t member, const Quad<double>& fetched) const {
    Quad<Real> quad;
    for (int i = 0; i < quad.kAxes; ++i) {
      const double value = kShares ? query_frames[member](fetched.at[i]) : fetched.at[i];
      quad.at[i] = Steps::Staged(static_cast<Real>(value));
    }
    return quad;
  }

  __device__ Quad<Real> StageColumn(int32_t column, int axis, const Fetched& fetched) const {
    Quad<Real> quad;
    for (int i = 0; i < quad.kAxes; ++i) {
      quad.at[i] = narrow() ? Real{fetched.narrow.at[i]} : static_cast<Real>(fetched.wide.at[i]);
    }
    if (!kSingle && frames != nullptr) {
      const Frame frame = frames[column];
      for (int i = 0; i < quad.kAxes; ++i) {
        quad.at[i] = axis + i < block.batch.width ? frame(quad.at[i]) : 0;
      }
    }
    if constexpr (std::is_same_v<Steps, PeriodicSteps>) {
      for (int i = 0; i < quad.kAxes; ++i) quad.at[i] = Wrap(quad.at[i], OfAxis(axis + i));
    } else if constexpr (std::is_same_v<Steps, ArcSteps>) {
      const UnitVector point = axis == 0 ? OnSphere(quad.at[0], quad.at[1]) : UnitVector{};
      quad = {{point.x, point.y, point.z, 0}};
    }
    for (Real& value : quad.at) value = Steps::Staged(value);
    return quad;
  }

  __device__ double OfAxis(int axis) const {
    return __ldg(steps.of_axes + Min(axis, block.batch.width - 1));
  }

  template <typename Sum>
  __device__ Sum Step(Sum sum, Real a, Real b, int axis) const {
    if constexpr (requires { steps.of_axes; }) {
      return steps.Step(sum, a, b, OfAxis(axis));
    } else {
      return steps.Step(sum, a, b);
    }
  }

  // The whole warp calls it. A line may lie past either edge of the block.
  __device__ void Finish(Line line, const Total (&sums)[kLineEach]) const {
    const int lane = Warp::Current().lane;
    const int32_t end = line.member < block.members.size ? columns : 0;
    double distances[kLineEach];
    uint32_t unsound = 0;
#pragma unroll
    for (int i = 0; i < kLineEach; ++i) {
      distances[i] = steps.Finished(block.batch.formula.finish, sums[i]);
      const int32_t column = line.ColumnAt(lane, i);
      const bool sound =
          Steps::IsSound(sums[i]) &&
          (!kStandIns || distances[i] > members.Floor(line.member) + panel.Floor(column));
      if (column < end && !sound) unsound |= 1U << i;
    }
    if constexpr (std::is_same_v<Steps, kernels::Steps<Fold::kSquares>>) {
      // Float32 gaps have no squares that underflow, and those of unit vectors none that matter.
      if (unsound != 0 && (block.single() || frames != nullptr)) {
        for (int i = 0; i < kLineEach; ++i) unsound &= ~(uint32_t{sums[i] == 0} << i);
      }
    }
    if constexpr (requires { steps.Rescaled(Solo{}, {}, 0, Frame{}, Frame{}); }) {
      ForEachUndone(unsound, [&](int owner, int which) {
        const Line theirs = Shuffle(line, owner);
        const double distance = Columns{block, kShares ? nullptr : frames}.Rescaled(
            steps, Warp::Current(), theirs.member, theirs.ColumnAt(owner, which));
        for (int i = 0; i < kLineEach; ++i) {
          distances[i] = lane == owner && i == which ? distance : distances[i];
        }
      });
    }
    if (Deliver<Entries>(line, end, distances) || Deliver<CollectSink>(line, end, distances) ||
        Deliver<BoundSink>(line, end, distances)) {
      return;
    }
    TallyLine(*cuda::std::get_if<TallySink>(&sink), line, end, distances);
  }

  template <typename Sink>
  __device__ bool Deliver(Line line, int32_t end, const double (&distances)[kLineEach]) const {
    const Sink* chosen = cuda::std::get_if<Sink>(&sink);
    if (chosen == nullptr) return false;
#pragma unroll
    for (int i = 0; i < kLineEach; ++i) {
      const int32_t column = line.ColumnAt(Warp::Current().lane, i);
      if (column < end) (*chosen)(line.member, column, distances[i]);
    }
    return true;
  }

  __device__ void TallyLine(const TallySink& tallies, Line line, int32_t end,
                            const double (&distances)[kLineEach]) const {
    const int lane = Warp::Current().lane;
    const bool inside = line.first_column < end;
    const int32_t excluded =
        inside ? tallies.queries.ExcludedRow(line.member, tallies.target) : kNoRow;
    Tally tally;
#pragma unroll
    for (int i = 0; i < kLineEach; ++i) {
      const int32_t row = line.ColumnAt(lane, i);
      if (row < end && row != excluded && tallies.target.IsLive(row)) {
        tally = tally + Tally::Of(distances[i], row);
      }
    }
    if (tallies.exact) {
      for (int apart = kLanes / 2; apart > 1; apart /= 2) {
        tally = tally + Shuffle(tally, lane ^ apart);
      }
    } else {
      for (int apart = kLanes / 2; apart > 1; apart /= 2) {
        tally.sum = tally.sum + Shuffle(tally.sum, lane ^ apart);
      }
    }
    if (inside && lane < 2) {
      tallies.out[line.member * CeilDiv(columns, kTileSide) + line.first_column / kTileSide] =
          tally;
    }
  }

  Steps steps;
  PairBlock block;
  int32_t columns;
  bool aligned;
  const Frame* frames;        // Of the columns, or null.
  const Frame* query_frames;  // If kShares.
  TileSink sink;
  StandIns members;  // If kStandIns.
  StandIns panel;
};

}  // namespace vernier::kernels
