// Functions of a float that a GPU has as one instruction. Each takes and gives a normal number.
#pragma once

#include <cmath>

#include "kernels/portable.h"

namespace vernier::kernels {

// Within 2^-22 for a value from 0.5 to 2, and otherwise within that share of the result.
VERNIER_INLINE float RoughLog2(float value) {
#ifdef __CUDA_ARCH__
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return log2f(value);
#endif
}

// Within 2^-22 of the result.
VERNIER_INLINE float RoughExp2(float value) {
#ifdef __CUDA_ARCH__
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(value));
  return value;
#else
  return exp2f(value);
#endif
}

}  // namespace vernier::kernels
