#include "kernels/cpu/few.h"

#include <algorithm>
#include <cstdint>
#include <span>

#include "kernels/cpu/targets.h"
#include "kernels/portable.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/few.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace vernier::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A vector of the list takes in each key, and passes on whichever that pushes out of its end.
void KeepLeast(std::span<const double> keys, int count, LeastFew& least) {
  const hn::ScalableTag<int32_t> ints;
  constexpr int kStep = hn::MaxLanes(ints);
  const auto previous =
      hn::IndicesFromVec(ints, hn::And(hn::Iota(ints, -1), hn::Set(ints, kStep - 1)));
  const auto last = hn::IndicesFromVec(ints, hn::Set(ints, kStep - 1));
  const auto is_first = hn::FirstN(ints, 1);
  const auto insert = [&](auto& held, auto key) HWY_ATTR {
    const auto out = hn::Max(hn::TableLookupLanes(held, last), key);
    const auto before = hn::IfThenZeroElse(is_first, hn::TableLookupLanes(held, previous));
    held = hn::Min(held, hn::Max(before, key));
    return out;
  };
  auto front = hn::Load(ints, least.of);
  for (const double next : keys) {
    auto key = insert(front, hn::Set(ints, static_cast<int32_t>(BitCast<uint64_t>(next) >> 32)));
    for (int i = kStep; i < count; i += kStep) {
      auto held = hn::Load(ints, least.of + i);
      key = insert(held, key);
      hn::Store(held, ints, least.of + i);
    }
  }
  hn::Store(front, ints, least.of);
}

// A neighbour's place is the number that come before it.
void SortFew(std::span<const Neighbor> neighbors, Neighbor* sorted) {
  const hn::ScalableTag<double> doubles;
  const hn::RebindToSigned<decltype(doubles)> counts;
  constexpr int kStep = hn::MaxLanes(doubles);
  const auto count = static_cast<int>(neighbors.size());
  HWY_ALIGN double distances[kFew];
  HWY_ALIGN double ids[kFew];
  HWY_ALIGN int64_t places[kFew];
  for (int i = 0; i < RoundUp(count, kStep); ++i) {
    distances[i] = neighbors[std::min(i, count - 1)].distance;
    ids[i] = static_cast<double>(neighbors[std::min(i, count - 1)].id);
  }
  for (int i = 0; i < count; i += kStep) {
    const auto distance = hn::Load(doubles, distances + i);
    const auto id = hn::Load(doubles, ids + i);
    auto place = hn::Zero(counts);
    for (int other = 0; other < count; ++other) {
      const auto rival = hn::Set(doubles, distances[other]);
      const auto wins_tie =
          hn::And(hn::Eq(rival, distance), hn::Lt(hn::Set(doubles, ids[other]), id));
      const auto is_before = hn::RebindMask(counts, hn::Or(hn::Lt(rival, distance), wins_tie));
      place = hn::Sub(place, hn::VecFromMask(counts, is_before));
    }
    hn::Store(place, counts, places + i);
  }
  for (int i = 0; i < count; ++i) sorted[places[i]] = neighbors[i];
}

}  // namespace
}  // namespace vernier::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vernier::kernels {

HWY_EXPORT(KeepLeast);
HWY_EXPORT(SortFew);

void KeepLeast(std::span<const double> keys, int count, LeastFew& least) {
  HWY_DYNAMIC_DISPATCH(KeepLeast)(keys, count, least);
}

void SortFew(std::span<const Neighbor> neighbors, Neighbor* sorted) {
  HWY_DYNAMIC_DISPATCH(SortFew)(neighbors, sorted);
}

}  // namespace vernier::kernels
#endif
