// The two number formats that tensor cores multiply. The scan measures what rounding to one loses,
// so the rounding need not be IEEE's.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "kernels/portable.h"

namespace vernier::kernels {

// IEEE binary16, restricted to the values that every tensor core treats alike: never subnormal,
// infinite or NaN.
struct Half {
  using Product = float;
  static constexpr float kPeak = 0x1p15F;

  uint16_t bits;

  // The nearest Half to a value of at most about kPeak.
  VERNIER_INLINE static float Round(double value) {
    const auto single = static_cast<float>(value);
    if (fabsf(single) < 0x1p-14F) return 0;
    return BitCast<float>((BitCast<uint32_t>(single) + 0x1000) & ~0x1FFFU);
  }

  // Takes a result of Round.
  VERNIER_INLINE static Half Of(float rounded) {
    constexpr uint32_t kRebias = (127 - 15) << 10;
    if (rounded == 0) return {0};
    const auto single = BitCast<uint32_t>(rounded);
    const uint32_t magnitude = ((single & 0x7FFFFFFF) >> 13) - kRebias;
    return {static_cast<uint16_t>((single >> 16 & 0x8000) | magnitude)};
  }
};

// Half the bytes of a Half and twice its rate, for some 40 times the residual.
struct Byte {
  using Product = int32_t;
  static constexpr float kPeak = 127;

  int8_t value;

  VERNIER_INLINE static float Round(double value) { return rintf(static_cast<float>(value)); }
  VERNIER_INLINE static Byte Of(float rounded) { return {static_cast<int8_t>(rounded)}; }
};

enum class Code : uint8_t { kByte, kHalf };

VERNIER_INLINE constexpr int SizeOf(Code code) { return code == Code::kByte ? 1 : 2; }

// The factor that takes a largest magnitude of `peak` to the top of the code's range.
VERNIER_INLINE float ZoomFor(Code code, float peak) {
  return (code == Code::kByte ? Byte::kPeak : Half::kPeak) / Max(peak, 0x1p-30F);
}

// Writes the nearest code to `value` at `out`, and returns what that code stands for.
template <typename Element>
VERNIER_INLINE float Store(double value, std::byte* out) {
  const float rounded = Element::Round(value);
  *reinterpret_cast<Element*>(out) = Element::Of(rounded);
  return rounded;
}

// Calls `body` with a Byte or a Half, whichever `code` names.
template <typename Body>
decltype(auto) WithCode(Code code, const Body& body) {
  return code == Code::kByte ? body(Byte{}) : body(Half{});
}

}  // namespace vernier::kernels
