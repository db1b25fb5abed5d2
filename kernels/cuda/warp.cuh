// A team on the GPU: one warp.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/team.h"

namespace vernier::kernels {

inline constexpr uint32_t kAllLanes = 0xFFFFFFFF;

// The value that lane `source` % 32 has.
template <typename T>
__device__ __forceinline__ T Shuffle(const T& value, int source) {
  struct Words {
    uint32_t at[sizeof(T) / 4];
  };
  auto words = BitCast<Words>(value);
  for (uint32_t& word : words.at) word = __shfl_sync(kAllLanes, word, source);
  return BitCast<T>(words);
}

struct Warp {
  template <typename T>
  struct Lanes {
    T mine;
    __device__ T& operator[](int /*lane*/) { return mine; }
    __device__ const T& operator[](int /*lane*/) const { return mine; }
  };

  int lane;

  __device__ static Warp Current() { return {static_cast<int>(threadIdx.x % kLanes)}; }

  template <typename Body>
  __device__ __forceinline__ void ForEachLane(const Body& body) const {
    body(lane);
  }

  template <typename Values>
  __device__ __forceinline__ auto Map(int count, const Values& value) const {
    return Lanes<decltype(value(0))>{value(Min(lane, count - 1))};
  }

  template <typename T>
  __device__ __forceinline__ T From(const Lanes<T>& values, int source) const {
    return Shuffle(values.mine, source);
  }

  template <typename Body>
  __device__ __forceinline__ void ForEach(int64_t count, const Body& body) const {
    for (int64_t i = lane; i < count; i += kLanes) body(i);
  }

  template <typename Body>
  __device__ __forceinline__ auto Once(const Body& body) const {
    using Result = decltype(body());
    if constexpr (std::is_void_v<Result>) {
      if (lane == 0) body();
    } else {
      return __shfl_sync(kAllLanes, lane == 0 ? body() : Result{}, 0);
    }
  }

  template <typename Test>
  __device__ __forceinline__ uint32_t Vote(const Test& test) const {
    return __ballot_sync(kAllLanes, test(lane));
  }

  template <typename Values, typename Join>
  __device__ __forceinline__ auto Reduce(const Values& value, const Join& join) const {
    auto sum = value(lane);
    for (int apart = kLanes / 2; apart > 0; apart /= 2) {
      sum = join(sum, __shfl_xor_sync(kAllLanes, sum, apart));
    }
    return sum;
  }

  template <typename Values>
  __device__ __forceinline__ uint32_t Least(const Values& value) const {
    const uint32_t mine = value(lane);
#if __CUDA_ARCH__ >= 800
    return __reduce_min_sync(kAllLanes, mine);
#else
    return Reduce([&](int) { return mine; }, Lesser{});
#endif
  }

  template <typename Step, typename Join>
  __device__ __forceinline__ double Fold(int count, const Step& step, const Join& join) const {
    double total = 0;
    for (int block = 0; block < count; block += kFoldBlock) {
      const int end = Min(count, block + kFoldBlock);
      double sum = 0;
#pragma unroll 4
      for (int i = block + lane; i < end; i += kLanes) sum = step(sum, i);
      total = join(total, sum);
    }
    return Reduce([&](int) { return total; }, join);
  }
};

// A quarter of a warp that folds as a whole one does: each thread stands for four lanes, 8 apart.
// Four rows then share each instruction that is not a step, and load at once.
struct Squad {
  static constexpr int kThreads = 8;

  __device__ static int Thread() { return static_cast<int>(threadIdx.x % kThreads); }

  template <typename Body>
  __device__ __forceinline__ void ForEach(int64_t count, const Body& body) const {
    for (int64_t i = Thread(); i < count; i += kThreads) body(i);
  }

  template <typename Body>
  __device__ __forceinline__ void Once(const Body& body) const {
    if (Thread() == 0) body();
  }

  template <typename Step, typename Join>
  __device__ __forceinline__ double Fold(int count, const Step& step, const Join& join) const {
    double totals[4] = {};
    for (int block = 0; block < count; block += kFoldBlock) {
      const int end = Min(count, block + kFoldBlock);
      double sums[4] = {};
      int i = block + Thread();
#pragma unroll 2
      for (; i + 3 * kThreads < end; i += kLanes) {
        for (int j = 0; j < 4; ++j) sums[j] = step(sums[j], i + j * kThreads);
      }
      for (int j = 0; j < 3; ++j) {
        if (i + j * kThreads < end) sums[j] = step(sums[j], i + j * kThreads);
      }
      for (int j = 0; j < 4; ++j) totals[j] = join(totals[j], sums[j]);
    }
    double total = join(join(totals[0], totals[2]), join(totals[1], totals[3]));
    const uint32_t squad = 0xFFU << (threadIdx.x % kLanes - Thread());
    for (int apart = kThreads / 2; apart > 0; apart /= 2) {
      total = join(total, __shfl_xor_sync(squad, total, apart));
    }
    return total;
  }
};

}  // namespace vernier::kernels
