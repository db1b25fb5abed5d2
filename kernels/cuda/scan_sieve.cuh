// What a warp does with the products of 16 queries and one tile, while they are in its registers.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "kernels/cuda/warp.cuh"
#include "kernels/scan/job.h"

namespace vernier::kernels {

inline constexpr int kWarpQueries = 16;

// mma and wgmma leave the same layout. Lane l has queries l / 4 and l / 4 + 8, and of every 8 lines
// it has 2 * (l % 4) and the next. ScanLayout::LineOf makes those the 32 slots of group l % 4.
template <typename T>
struct Products {
  __device__ T At(int query, int slot) const { return at[slot / 2][query][slot % 2]; }

  T at[kTileRows / 8][2][2];
};

// A warp's shared memory. Promising runs wait in it, so that the warp pays for the round trip to
// their lists once in many.
template <typename T>
struct SieveStore {
  struct alignas(8) Pair {
    T at[2];
  };
  struct alignas(8) Place {
    int32_t tile;
    uint32_t member_and_run;
  };

  Gate gates[kWarpQueries];
  Pair pairs[kRunRows / 2][kLanes];
  Place places[kLanes];
};

__device__ inline float Most(float a, float b) { return fmaxf(a, b); }
__device__ inline float Most(float a, float b, float c) { return fmaxf(fmaxf(a, b), c); }
__device__ inline int32_t Most(int32_t a, int32_t b) { return max(a, b); }
__device__ inline int32_t Most(int32_t a, int32_t b, int32_t c) { return __vimax3_s32(a, b, c); }

// In C++ these become a comparison and a selection, which is twice the instructions.
__device__ inline void RaiseIf(uint32_t bits, float value, float& most) {
  asm("{ .reg .pred on; setp.ne.u32 on, %1, 0; @on max.f32 %0, %0, %2; }"
      : "+f"(most)
      : "r"(bits), "f"(value));
}

__device__ inline void RaiseIf(uint32_t bits, int32_t value, int32_t& most) {
  asm("{ .reg .pred on; setp.ne.u32 on, %1, 0; @on max.s32 %0, %0, %2; }"
      : "+r"(most)
      : "r"(bits), "r"(value));
}

// Bounds or collects, as `kBounds` says. All of a warp's lanes make every call together.
template <typename T, bool kBounds>
class Sieve {
 public:
  __device__ Sieve(const ScanJob& job, SieveStore<T>& store) : job_(job), store_(store) {}

  // Takes up the 16 members from `first` on.
  __device__ __forceinline__ void Serve(int32_t first) {
    first_ = first;
    part_ = -1;
  }

  // Takes what Sift needs from a tile's header. Best called while its products are being made.
  __device__ __forceinline__ void Expect(const TileHeader& header) {
    live_ = header.live[Group()];
    if constexpr (kBounds) {
      header_ = header;
      for (int query = 0; query < 2; ++query) {
        terms_[query] = job_.TermsOf(header.part, Min(MemberOf(query), job_.members - 1));
      }
    } else {
      if (__any_sync(kAllLanes, header.part != part_)) LoadGates(header.part);
      for (int query = 0; query < 2; ++query) {
        const Gate gate = store_.gates[MemberOf(query) - first_];
        const float least = fmaxf(gate.LeastProduct(header), kUnderAnyProduct);
        least_[query] = std::is_integral_v<T> ? T(__float2int_rd(least)) : T(least);
      }
    }
  }

  __device__ __forceinline__ void Sift(int32_t tile, const Products<T>& products) {
    T most[2][kRuns];
    if (__all_sync(kAllLanes, live_ == UINT32_MAX)) {
      FindGreatest(products, most);
    } else {
      FindGreatestLive(products, most);
    }
    T best[2];
#pragma unroll
    for (int query = 0; query < 2; ++query) {
      best[query] = Most(Most(most[query][0], most[query][1], most[query][2]), most[query][3]);
      if constexpr (kBounds) {
        if (MemberOf(query) >= job_.members) continue;
        job_.Bound(MemberOf(query), tile, header_, terms_[query], Group(), live_ != 0,
                   static_cast<float>(best[query]));
      }
    }
    if constexpr (!kBounds) {
      if (!__any_sync(kAllLanes, best[0] >= least_[0] || best[1] >= least_[1])) return;
      uint32_t promising = 0;
#pragma unroll
      for (int i = 0; i < 2 * kRuns; ++i) {
        if (most[i / kRuns][i % kRuns] >= least_[i / kRuns]) promising |= 1U << i;
      }
      Enqueue(tile, products, promising);
    }
  }

  // Call once after the last tile.
  __device__ __forceinline__ void Flush() {
    const int lane = Warp::Current().lane;
    __syncwarp();
    const auto place = store_.places[lane];
    const auto member = static_cast<int32_t>(place.member_and_run / kTileRuns);
    if (lane < queued_ && member < job_.members) {
      job_.Collect(member, place.tile, place.member_and_run % kTileRuns,
                   [&](int i) { return static_cast<float>(store_.pairs[i / 2][lane].at[i % 2]); });
    }
    queued_ = 0;
    __syncwarp();
  }

 private:
  static constexpr int kRuns = Sample::kGroupRows / kRunRows;  // Of one lane and one query.
  // But over what a run with no live row is given.
  static constexpr float kUnderAnyProduct = std::numeric_limits<T>::lowest() / 2;
  static constexpr int kTileRuns = kTileRows / kRunRows;

  __device__ static int Group() { return Warp::Current().lane % 4; }
  __device__ int32_t MemberOf(int query) const {
    return first_ + Warp::Current().lane / 4 + 8 * query;
  }

  // The places past the last member get a ceiling that nothing is under.
  __device__ __forceinline__ void LoadGates(int32_t part) {
    part_ = part;
    const int32_t member = first_ + Warp::Current().lane;
    __syncwarp();
    if (member < first_ + kWarpQueries) {
      store_.gates[member - first_] =
          Gate::Of(job_.TermsOf(part, Min(member, job_.members - 1)),
                   member < job_.members ? job_.lists.ceilings[member] : -kFloatMax);
    }
    __syncwarp();
  }

  __device__ __forceinline__ static void FindGreatest(const Products<T>& products,
                                                      T (&most)[2][kRuns]) {
#pragma unroll
    for (int i = 0; i < 2 * kRuns; ++i) {
      const auto at = [&](int slot) { return products.At(i / kRuns, i % kRuns * kRunRows + slot); };
      most[i / kRuns][i % kRuns] =
          Most(Most(at(0), at(1), at(2)), Most(at(3), at(4), at(5)), Most(at(6), at(7)));
    }
  }

  __device__ __forceinline__ void FindGreatestLive(const Products<T>& products,
                                                   T (&most)[2][kRuns]) const {
#pragma unroll
    for (int slot = 0; slot < Sample::kGroupRows; ++slot) {
#pragma unroll
      for (int query = 0; query < 2; ++query) {
        T& so_far = most[query][slot / kRunRows];
        if (slot % kRunRows == 0) so_far = std::numeric_limits<T>::lowest();
        RaiseIf(live_ & 1U << slot, products.At(query, slot), so_far);
      }
    }
  }

  // Bit i of `promising` stands for this lane's run i % kRuns of query i / kRuns. The loop gives
  // Flush one call, and so one copy in the kernel.
  __device__ __forceinline__ void Enqueue(int32_t tile, const Products<T>& products,
                                          uint32_t promising) {
    const uint32_t below = (1U << Warp::Current().lane) - 1;
    while (true) {
      const uint32_t waiting = Union(promising);
      bool full = false;
#pragma unroll
      for (int i = 0; i < 2 * kRuns; ++i) {
        if ((waiting >> i & 1) == 0) continue;
        const bool mine = (promising >> i & 1) != 0;
        const uint32_t lanes = __ballot_sync(kAllLanes, mine);
        const int place = queued_ + CountBits(lanes & below);
        if (mine && place < kLanes) {
          const int query = i / kRuns;
          const int run = i % kRuns;
#pragma unroll
          for (int j = 0; j < kRunRows / 2; ++j) {
            const T(&pair)[2] = products.at[run * kRunRows / 2 + j][query];
            store_.pairs[j][place] = {{pair[0], pair[1]}};
          }
          store_.places[place] = {tile,
                                  uint32_t(MemberOf(query)) * kTileRuns + Group() * kRuns + run};
          promising &= ~(1U << i);
        }
        queued_ += CountBits(lanes);
        full = queued_ >= kLanes;
      }
      if (!full) return;
      Flush();
    }
  }

  __device__ static uint32_t Union(uint32_t bits) {
#if __CUDA_ARCH__ >= 800
    return __reduce_or_sync(kAllLanes, bits);
#else
    return Warp::Current().Reduce([&](int) { return bits; },
                                  [](uint32_t a, uint32_t b) { return a | b; });
#endif
  }

  const ScanJob& job_;
  SieveStore<T>& store_;
  int queued_ = 0;
  int32_t first_;
  uint32_t live_;

  int32_t part_;  // That the gates are for. These two are for collecting,
  T least_[2];
  TileHeader header_;  // and these for bounding.
  QueryTerms terms_[2];
};

}  // namespace vernier::kernels
