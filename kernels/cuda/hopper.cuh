// The sm_90a instructions that the scan uses and CCCL does not wrap. Addresses are in shared
// memory.
#pragma once

#include <cstdint>

#include "kernels/cuda/scan_sieve.cuh"

namespace vernier::kernels::hopper {

// Describes a tile of kLines in CudaDevice::ScanLayout, from the step that begins at `address`.
template <int kLines>
__device__ uint64_t Describe(uint32_t address) {
  constexpr uint64_t kToNextEightLines = uint64_t{128 / 16} << 32;
  constexpr uint32_t kToNextPiece = kLines << 16;
  return kToNextEightLines | (kToNextPiece + address / 16);
}

#define VERNIER_RUN(c, i) c(p.at[i][0][0]), c(p.at[i][0][1]), c(p.at[i][1][0]), c(p.at[i][1][1])
#define VERNIER_PRODUCTS(c)                                                                      \
  VERNIER_RUN(c, 0), VERNIER_RUN(c, 1), VERNIER_RUN(c, 2), VERNIER_RUN(c, 3), VERNIER_RUN(c, 4), \
      VERNIER_RUN(c, 5), VERNIER_RUN(c, 6), VERNIER_RUN(c, 7), VERNIER_RUN(c, 8),                \
      VERNIER_RUN(c, 9), VERNIER_RUN(c, 10), VERNIER_RUN(c, 11), VERNIER_RUN(c, 12),             \
      VERNIER_RUN(c, 13), VERNIER_RUN(c, 14), VERNIER_RUN(c, 15)
#define VERNIER_WGMMA(types, options, c)                                                        \
  asm volatile(                                                                                 \
      "{ .reg .pred adds; setp.ne.b32 adds, %66, 0; wgmma.mma_async.sync.aligned." types        \
      " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, " \
      "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "   \
      "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, "   \
      "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63}, %64, %65, adds" options "; }"    \
      : VERNIER_PRODUCTS(c)                                                                     \
      : "l"(queries), "l"(rows), "r"(adds))

// These start the product of 64 queries and 128 rows over 32 bytes. It replaces `p` unless it
// `adds`.
__device__ __forceinline__ void Multiply(uint64_t queries, uint64_t rows, int adds,
                                         Products<float>& p) {
  VERNIER_WGMMA("m64n128k16.f32.f16.f16", ", 1, 1, 0, 0", "+f");
}

__device__ __forceinline__ void Multiply(uint64_t queries, uint64_t rows, int adds,
                                         Products<int32_t>& p) {
  VERNIER_WGMMA("m64n128k32.s32.s8.s8", "", "+r");
}

// These wait for all products. Naming `p` keeps the compiler from reading it any sooner.
__device__ __forceinline__ void WaitForAll(Products<float>& p) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" : VERNIER_PRODUCTS("+f") : : "memory");
}

__device__ __forceinline__ void WaitForAll(Products<int32_t>& p) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" : VERNIER_PRODUCTS("+r") : : "memory");
}

#undef VERNIER_WGMMA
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

// One lane of the warp arrives, with no branch for the same reason.
__device__ inline void ArriveOnce(uint64_t& barrier) {
  asm volatile(
      "{ .reg .pred chosen; elect.sync _|chosen, 0xffffffff; "
      "@chosen mbarrier.arrive.shared::cta.b64 _, [%0]; }"
      :
      : "r"(static_cast<uint32_t>(__cvta_generic_to_shared(&barrier)))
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
