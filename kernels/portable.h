// What lets one definition compile for the host and for the GPU.
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>

// VERNIER_INLINE marks a function for both sides, and VERNIER_KERNEL a lambda that a backend runs.
// VERNIER_OUTLINE is for a long and rare function, whose copies would swell every kernel.
#ifdef __CUDACC__
#define VERNIER_INLINE __host__ __device__ __forceinline__
#define VERNIER_OUTLINE inline __host__ __device__ __noinline__
#define VERNIER_KERNEL __device__
#else
#define VERNIER_INLINE inline
#define VERNIER_OUTLINE inline
#define VERNIER_KERNEL
#endif

// Unrolls the next loop `times` times on the GPU, where an array indexed by it needs that to stay
// in registers.
#ifdef __CUDA_ARCH__
#define VERNIER_PRAGMA(text) _Pragma(#text)
#define VERNIER_UNROLL(times) VERNIER_PRAGMA(unroll(times))
#else
#define VERNIER_UNROLL(times)
#endif

namespace vernier::kernels {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr float kFloatInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kFloatMax = std::numeric_limits<float>::max();

template <typename To, typename From>
VERNIER_INLINE To BitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

// These take values where std's take references, which device code cannot bind to a constant.
template <typename T>
VERNIER_INLINE constexpr T Min(T a, T b) {
  return b < a ? b : a;
}

template <typename T>
VERNIER_INLINE constexpr T Max(T a, T b) {
  return b > a ? b : a;
}

template <typename T>
VERNIER_INLINE constexpr T Clamp(T value, T low, T high) {
  return Min(Max(low, value), high);  // NaN gives `low`.
}

// The first index in [0, count) at which `before` is false, given that it is true on a prefix.
template <typename Index, typename Before>
VERNIER_INLINE Index PartitionPoint(Index count, const Before& before) {
  Index low = 0;
  while (low < count) {
    const Index middle = low + ((count - low) >> 1);
    if (before(middle)) {
      low = middle + 1;
    } else {
      count = middle;
    }
  }
  return low;
}

VERNIER_INLINE constexpr int64_t CeilDiv(int64_t count, int64_t unit) {
  return (count + unit - 1) / unit;
}

VERNIER_INLINE constexpr int64_t RoundUp(int64_t count, int64_t unit) {
  return CeilDiv(count, unit) * unit;
}

}  // namespace vernier::kernels
