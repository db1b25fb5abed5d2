#include "kernels/cpu/product.h"

#include "kernels/refine/plan.h"

// Highway compiles this file once for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/product.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace vernier::kernels::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::CappedTag<float, 16>;

HWY_INLINE hn::Vec<Floats> LoadHalves(const Half* halves) {
  const hn::Rebind<hwy::float16_t, Floats> narrow;
  return hn::PromoteTo(Floats(),
                       hn::LoadU(narrow, reinterpret_cast<const hwy::float16_t*>(halves)));
}

void Widen(const Half* halves, int64_t count, float* out) {
  const Floats floats;
  const auto lanes = static_cast<int64_t>(hn::Lanes(floats));
  for (int64_t i = 0; i < count; i += lanes) hn::StoreU(LoadHalves(halves + i), floats, out + i);
}

// Four queries by two vectors of rows: eight sums, enough to keep both multipliers busy. They are
// named because a scalable vector cannot be in an array.
void MultiplyTiles(const float* queries, int count, const Half* rows, int width, float* products) {
  const Floats floats;
  const auto lanes = static_cast<int>(hn::Lanes(floats));
  for (int slot = 0; slot < kTileRows; slot += 2 * lanes) {
    for (int query = 0; query < count; query += 4) {
      auto a0 = hn::Zero(floats);
      auto a1 = a0;
      auto b0 = a0;
      auto b1 = a0;
      auto c0 = a0;
      auto c1 = a0;
      auto d0 = a0;
      auto d1 = a0;
      for (int axis = 0; axis < width; ++axis) {
        const auto first = LoadHalves(rows + axis * kTileRows + slot);
        const auto second = LoadHalves(rows + axis * kTileRows + slot + lanes);
        const auto add = [&](int i, auto& sum0, auto& sum1) HWY_ATTR {
          const auto value = hn::Set(floats, queries[axis * kTileRows + query + i]);
          sum0 = hn::MulAdd(value, first, sum0);
          sum1 = hn::MulAdd(value, second, sum1);
        };
        add(0, a0, a1);
        add(1, b0, b1);
        add(2, c0, c1);
        add(3, d0, d1);
      }
      const auto store = [&](int i, const auto& sum0, const auto& sum1) HWY_ATTR {
        hn::StoreU(sum0, floats, products + (query + i) * kTileRows + slot);
        hn::StoreU(sum1, floats, products + (query + i) * kTileRows + slot + lanes);
      };
      store(0, a0, a1);
      store(1, b0, b1);
      store(2, c0, c1);
      store(3, d0, d1);
    }
  }
}

void LevelsOfTile(const float* biases, float weight, const float* products, float* levels,
                  float* least) {
  const Floats floats;
  const auto lanes = static_cast<int>(hn::Lanes(floats));
  for (int group = 0; group < kGroupsPerTile; ++group) {
    auto best = hn::Set(floats, kFloatInfinity);
    for (int i = group * Sample::kGroupRows; i < (group + 1) * Sample::kGroupRows; i += lanes) {
      const auto level = hn::MulSub(hn::LoadU(floats, biases + i), hn::Set(floats, weight),
                                    hn::LoadU(floats, products + i));
      hn::StoreU(level, floats, levels + i);
      best = hn::Min(best, level);
    }
    least[group] = hn::GetLane(hn::MinOfLanes(floats, best));
  }
}

}  // namespace
}  // namespace vernier::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vernier::kernels {

HWY_EXPORT(Widen);
HWY_EXPORT(MultiplyTiles);
HWY_EXPORT(LevelsOfTile);

void Widen(const Half* halves, int64_t count, float* out) {
  HWY_DYNAMIC_DISPATCH(Widen)(halves, count, out);
}

void MultiplyTiles(const float* queries, int count, const Half* rows, int width, float* products) {
  HWY_DYNAMIC_DISPATCH(MultiplyTiles)(queries, count, rows, width, products);
}

void LevelsOfTile(const float* biases, float weight, const float* products, float* levels,
                  float* least) {
  HWY_DYNAMIC_DISPATCH(LevelsOfTile)(biases, weight, products, levels, least);
}

}  // namespace vernier::kernels
#endif
