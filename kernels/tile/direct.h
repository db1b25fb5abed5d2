// The filter that needs no index: it measures every pair, and its levels are distances.
#pragma once

#include <cstdint>

#include "kernels/atomic.h"
#include "kernels/batch.h"
#include "kernels/refine/candidates.h"
#include "kernels/refine/filtered_search.h"
#include "kernels/tile/pairs.h"

namespace vernier::kernels {

VERNIER_INLINE Interval<float> LevelOfRough(double distance) {
  return FloatsAround(distance, 2 * kRoughError);
}

struct DistanceLevels {
  VERNIER_INLINE Interval<float> operator()(int64_t /*member*/, double distance) const {
    return FloatsAround(distance);
  }
};

struct BoundSink {
  Target target;
  Sample sample;

  VERNIER_INLINE void operator()(int64_t member, int32_t column, double distance) const {
    if (!target.IsLive(column * sample.stride)) return;
    AtomicMin(sample.best[member * sample.groups + column % sample.groups],
              LevelOfRough(distance).high);
  }
};

struct CollectSink {
  Target target;
  CandidateLists lists;

  VERNIER_INLINE bool Wants(int64_t member, double distance) const {
    return LevelOfRough(distance).low <= lists.ceilings[member];
  }

  VERNIER_INLINE void operator()(int64_t member, int32_t row, double distance) const {
    if (!Wants(member, distance) || !target.IsLive(row)) return;
    const Interval<float> level = LevelOfRough(distance);
    lists.Append(member, {row, level.low, level.high});
  }
};

template <typename Backend>
struct DirectPass {
  // Rough tiles pay off when several queries share each row that they load.
  static constexpr int kMinRoughQueries = 8;

  Backend& device;
  Target target;
  Batch batch;
  Members members;

  DistanceLevels levels() const { return {}; }

  void Bound(Sample sample) const {
    ForEach(device, int64_t{members.size} * sample.groups,
            [=] VERNIER_KERNEL(int64_t i) { sample.best[i] = kFloatInfinity; });
    ForEachPair(device, Block(sample.stride), BoundSink{target, sample});
  }

  void Collect(const CandidateLists& lists, int /*round*/) const {
    ForEachPair(device, Block(1), CollectSink{target, lists});
  }

  PairBlock Block(int stride) const {
    // LevelOfRough covers a relative error, which a rough dot product's is not.
    const bool rough = batch.formula.fold != Fold::kProducts && members.size >= kMinRoughQueries;
    return {.batch = batch,
            .members = members,
            .points = target.points,
            .stride = stride,
            .rough = rough};
  }
};

template <typename Backend>
struct DirectFilter {
  Backend& device;
  const Target& target;
  const Batch& batch;

  FilterPlan Plan(int64_t queries, bool /*again*/) const {
    const double row = static_cast<double>(queries * batch.width) / Backend::kSpeeds.direct_terms;
    return PlanFilter({.tiles = CeilDiv(target.points.rows, kTileRows), .row = row},
                      Backend::kSpeeds.refine, target.points, batch, queries);
  }

  DirectPass<Backend> Begin(const Members& members, const FilterPlan& /*plan*/) const {
    return {device, target, batch, members};
  }
};

// Answers `only` those queries, or all if it is empty.
template <typename Backend>
Answers SearchDirectly(Backend& device, const Target& target, const Batch& batch,
                       std::span<const int32_t> only) {
  const DirectFilter<Backend> filter{device, target, batch};
  return FilteredSearch(device, target, batch, filter, only).Run();
}

}  // namespace vernier::kernels
