// Relaxed atomic updates of plain memory, on either backend.
#pragma once

#ifdef __CUDACC__
#include <cuda/atomic>
#else
#include <atomic>
#endif

#include "kernels/portable.h"

namespace vernier::kernels {

#ifdef __CUDACC__
template <typename T>
using AtomicRef = cuda::atomic_ref<T, cuda::thread_scope_device>;
inline constexpr auto kRelaxed = cuda::memory_order_relaxed;
#else
template <typename T>
using AtomicRef = std::atomic_ref<T>;
inline constexpr auto kRelaxed = std::memory_order_relaxed;
#endif

// Returns the value before.
template <typename T>
VERNIER_INLINE T AtomicAdd(T& total, T amount) {
  return AtomicRef<T>(total).fetch_add(amount, kRelaxed);
}

VERNIER_INLINE void AtomicOr(uint32_t& word, uint32_t bits) {
  AtomicRef<uint32_t>(word).fetch_or(bits, kRelaxed);
}

VERNIER_INLINE void AtomicSetBit(uint32_t* words, int32_t bit) {
  AtomicOr(words[bit / 32], 1U << (bit % 32));
}

// These two read first, since most offers lose and a read does not contend.
VERNIER_INLINE void AtomicMin(float& least, float offer) {
  const AtomicRef<float> cell(least);
  float seen = cell.load(kRelaxed);
  while (offer < seen && !cell.compare_exchange_weak(seen, offer, kRelaxed)) {
  }
}

VERNIER_INLINE void AtomicMax(float& most, float offer) {
  const AtomicRef<float> cell(most);
  float seen = cell.load(kRelaxed);
  while (offer > seen && !cell.compare_exchange_weak(seen, offer, kRelaxed)) {
  }
}

}  // namespace vernier::kernels
