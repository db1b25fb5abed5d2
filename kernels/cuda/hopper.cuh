// The sm_90a instructions that the scan uses and CCCL does not wrap.
#pragma once

#include <cstdint>

#include "kernels/cuda/scan_sieve.cuh"
#include "kernels/scan/half.h"

namespace vernier::kernels::hopper {

// Describes rows of 64 halves in shared memory, in CudaDevice::ScanLayout, which is the hardware's
// 128-byte swizzle. `chunk` is aligned to 1,024 bytes. Adding 2 moves on by 16 axes.
__device__ inline uint64_t Describe(const Half* chunk) {
  constexpr uint64_t kSwizzle128 = uint64_t{1} << 62;
  constexpr uint64_t kBytesPerEightRows = uint64_t{1024 / 16} << 32;
  return kSwizzle128 | kBytesPerEightRows | (__cvta_generic_to_shared(chunk) & 0x3FFFF) / 16;
}

#define VERNIER_RUN(i) \
  "+f"(p.at[i][0][0]), "+f"(p.at[i][0][1]), "+f"(p.at[i][1][0]), "+f"(p.at[i][1][1])
#define VERNIER_PRODUCTS                                                                          \
  VERNIER_RUN(0), VERNIER_RUN(1), VERNIER_RUN(2), VERNIER_RUN(3), VERNIER_RUN(4), VERNIER_RUN(5), \
      VERNIER_RUN(6), VERNIER_RUN(7), VERNIER_RUN(8), VERNIER_RUN(9), VERNIER_RUN(10),            \
      VERNIER_RUN(11), VERNIER_RUN(12), VERNIER_RUN(13), VERNIER_RUN(14), VERNIER_RUN(15)

// Starts the product of 64 queries and 128 rows over 16 axes. It replaces `p` unless it `adds`.
__device__ __forceinline__ void Multiply(uint64_t queries, uint64_t rows, bool adds, Products& p) {
  asm volatile(
      "{ .reg .pred adds; setp.ne.b32 adds, %66, 0; "
      "wgmma.mma_async.sync.aligned.m64n128k16.f32.f16.f16 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "
      "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "
      "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, "
      "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, "
      "%64, %65, adds, 1, 1, 0, 0; }"
      : VERNIER_PRODUCTS
      : "l"(queries), "l"(rows), "r"(static_cast<int>(adds)));
}

// Waits for all products. Naming `p` keeps the compiler from reading it any sooner.
__device__ __forceinline__ void WaitForAll(Products& p) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" : VERNIER_PRODUCTS : : "memory");
}

#undef VERNIER_PRODUCTS
#undef VERNIER_RUN

// Waits for the end of the barrier's phase of parity `lap`. A loop in C++ would look divergent, and
// push the caller's addresses out of the uniform registers that wgmma takes them from.
__device__ inline void WaitFor(uint64_t& barrier, uint32_t lap) {
  asm volatile(
      "{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; "
      "@!done bra.uni again; }"
      :
      : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(&barrier))), "r"(lap)
      : "memory");
}

__device__ inline void BeginGroup() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }
__device__ inline void EndGroup() { asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory"); }

__device__ inline void WaitForAllButLastGroup() {
  asm volatile("wgmma.wait_group.sync.aligned 1;" ::: "memory");
}

template <int kRegisters>
__device__ void ShrinkRegistersTo() {
  asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" : : "n"(kRegisters));
}

template <int kRegisters>
__device__ void GrowRegistersTo() {
  asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" : : "n"(kRegisters));
}

}  // namespace vernier::kernels::hopper
