// What lets one definition compile for the host and for the GPU.
#pragma once

#include <cstdint>
#include <limits>

#ifdef __CUDACC__
#define VERNIER_HOST_DEVICE __host__ __device__
#define VERNIER_INLINE __host__ __device__ __forceinline__
#else
#define VERNIER_HOST_DEVICE
#define VERNIER_INLINE inline
#endif

#ifdef __CUDA_ARCH__
#define VERNIER_UNROLL _Pragma("unroll")
#else
#define VERNIER_UNROLL
#endif

namespace vernier::kernels {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr float kFloatInfinity = std::numeric_limits<float>::infinity();

// These take values where std's take references, which device code cannot bind to a constant.
template <typename T>
VERNIER_INLINE constexpr T Min(T a, T b) {
  return b < a ? b : a;
}

template <typename T>
VERNIER_INLINE constexpr T Max(T a, T b) {
  return b > a ? b : a;
}

VERNIER_INLINE constexpr int64_t CeilDiv(int64_t count, int64_t unit) {
  return (count + unit - 1) / unit;
}

VERNIER_INLINE constexpr int64_t RoundUp(int64_t count, int64_t unit) {
  return CeilDiv(count, unit) * unit;
}

}  // namespace vernier::kernels
