#include "kernels/cpu/product.h"

#include "kernels/scan/job.h"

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

HWY_INLINE hn::Vec<Floats> Load(const Half* halves) {
  const hn::Rebind<hwy::float16_t, Floats> narrow;
  return hn::PromoteTo(Floats(),
                       hn::LoadU(narrow, reinterpret_cast<const hwy::float16_t*>(halves)));
}

HWY_INLINE hn::Vec<Floats> Load(const Byte* bytes) {
  const auto narrow = hn::LoadU(hn::Rebind<int8_t, Floats>(), &bytes->value);
  return hn::ConvertTo(Floats(), hn::PromoteTo(hn::Rebind<int32_t, Floats>(), narrow));
}

void Widen(Code code, const std::byte* codes, int64_t count, float* out) {
  const Floats floats;
  const auto lanes = static_cast<int64_t>(hn::Lanes(floats));
  for (int64_t i = 0; i < count; i += lanes) {
    hn::StoreU(code == Code::kByte ? Load(reinterpret_cast<const Byte*>(codes) + i)
                                   : Load(reinterpret_cast<const Half*>(codes) + i),
               floats, out + i);
  }
}

// Four queries by two vectors of rows: eight sums, enough to keep both multipliers busy. They are
// named because a scalable vector cannot be in an array.
template <typename Element>
void Multiply(const float* queries, int count, const Element* rows, int width, float* products) {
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
        const auto first = Load(rows + axis * kTileRows + slot);
        const auto second = Load(rows + axis * kTileRows + slot + lanes);
        const auto add = [&](int i, auto& sum0, auto& sum1) HWY_ATTR {
          const auto value = hn::Set(floats, queries[axis * kTileQueries + query + i]);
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

void MultiplyTiles(Code code, const float* queries, int count, const std::byte* rows, int width,
                   float* products) {
  if (code == Code::kByte) {
    Multiply(queries, count, reinterpret_cast<const Byte*>(rows), width, products);
  } else {
    Multiply(queries, count, reinterpret_cast<const Half*>(rows), width, products);
  }
}

float GreatestOfTile(const float* products) {
  const Floats floats;
  auto most = hn::LoadU(floats, products);
  for (size_t i = hn::Lanes(floats); i < kTileRows; i += hn::Lanes(floats)) {
    most = hn::Max(most, hn::LoadU(floats, products + i));
  }
  return hn::GetLane(hn::MaxOfLanes(floats, most));
}

}  // namespace
}  // namespace vernier::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vernier::kernels {

HWY_EXPORT(Widen);
HWY_EXPORT(MultiplyTiles);
HWY_EXPORT(GreatestOfTile);

void Widen(Code code, const std::byte* codes, int64_t count, float* out) {
  HWY_DYNAMIC_DISPATCH(Widen)(code, codes, count, out);
}

void MultiplyTiles(Code code, const float* queries, int count, const std::byte* rows, int width,
                   float* products) {
  HWY_DYNAMIC_DISPATCH(MultiplyTiles)(code, queries, count, rows, width, products);
}

float GreatestOfTile(const float* products) {
  return HWY_DYNAMIC_DISPATCH(GreatestOfTile)(products);
}

}  // namespace vernier::kernels
#endif
