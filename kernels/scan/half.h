// IEEE binary16 values, restricted to the ones that every tensor core treats alike.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/portable.h"

namespace vernier::kernels {

// Never subnormal, infinite or NaN. The scan measures what rounding loses, so it need not be
// IEEE's.
struct Half {
  static constexpr double kMax = 65504;
  static constexpr uint32_t kRebias = (127 - 15) << 10;

  uint16_t bits;

  // The nearest Half, as a float.
  VERNIER_INLINE static float Round(double value) {
    const auto single = static_cast<float>(Clamp(value, -kMax, kMax));
    if (fabsf(single) < 0x1p-14F) return 0;
    return BitCast<float>((BitCast<uint32_t>(single) + 0x1000) & ~0x1FFFU);
  }

  // Takes a result of Round.
  VERNIER_INLINE static Half Of(float rounded) {
    if (rounded == 0) return {0};
    const auto single = BitCast<uint32_t>(rounded);
    const uint32_t magnitude = ((single & 0x7FFFFFFF) >> 13) - kRebias;
    return {static_cast<uint16_t>((single >> 16 & 0x8000) | magnitude)};
  }
};

}  // namespace vernier::kernels
