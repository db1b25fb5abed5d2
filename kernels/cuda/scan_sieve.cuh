// What a warp does with the products of 16 queries and one tile, while they are in its registers.
#pragma once

#include <cstdint>

#include "kernels/cuda/warp.cuh"
#include "kernels/scan/job.h"

namespace vernier::kernels {

inline constexpr int kWarpQueries = 16;

// mma and wgmma leave the same layout. Lane l has queries l / 4 and l / 4 + 8, and in each run of 8
// rows it has rows 2 * (l % 4) and the next: its 32 rows of a query make one group of a Sample.
struct Products {
  float at[kTileRows / 8][2][2];  // [run][query][row]
};

// Survivors wait here so that a warp pays for the round trip to their lists once in 32.
struct SurvivorQueue {
  struct alignas(16) Entry {
    int32_t member;
    Candidate candidate;
  };
  Entry entries[2 * kLanes];
};

// Bounds or collects, as `kBounds` says. All of a warp's lanes make every call together.
template <bool kBounds>
class Sieve {
 public:
  __device__ Sieve(const ScanJob& job, int32_t first_member, SurvivorQueue& queue)
      : job_(job), queue_(queue), member_(first_member + Warp::Current().lane / 4) {
    for (int query = 0; query < 2; ++query) {
      const int32_t member = member_ + 8 * query;
      const bool real = member < job.members;
      terms_[query] = real ? job.terms[member] : QueryTerms{1, 1, 1, 1};
      if constexpr (!kBounds) ceilings_[query] = real ? job.lists.ceilings[member] : 0;
    }
  }

  __device__ __forceinline__ void Sift(int32_t step, const TileHeader& header, Products& products) {
    const int group = Warp::Current().lane % 4;
#pragma unroll
    for (int run = 0; run < kRuns; ++run) {
      const float2 bias = *reinterpret_cast<const float2*>(&header.bias[8 * run + 2 * group]);
#pragma unroll
      for (int query = 0; query < 2; ++query) {
        float(&pair)[2] = products.at[run][query];
        pair[0] = terms_[query].Level(bias.x, pair[0]);
        pair[1] = terms_[query].Level(bias.y, pair[1]);
      }
    }
    const Products& levels = products;
#pragma unroll
    for (int query = 0; query < 2; ++query) {
      const int32_t member = member_ + 8 * query;
      const float slack = terms_[query].Slack(header.norms);
      float least[kParts];
      float best = kFloatInfinity;
#pragma unroll
      for (int part = 0; part < kParts; ++part) {
        least[part] = LevelAt(levels, query, part, 0);
#pragma unroll
        for (int i = 1; i < kPartRows; ++i) {
          least[part] = fminf(least[part], LevelAt(levels, query, part, i));
        }
        best = fminf(best, least[part]);
      }

      if constexpr (kBounds) {
        if (member < job_.members) job_.Best(member, step, group) = best + slack;
      } else {
        const float threshold =
            member < job_.members ? Threshold(ceilings_[query], slack) : -kFloatInfinity;
        if (!__any_sync(kAllLanes, best <= threshold)) continue;
#pragma unroll
        for (int part = 0; part < kParts; ++part) {
          if (__any_sync(kAllLanes, least[part] <= threshold)) {
            Enqueue(levels, query, part, threshold, slack, step);
          }
        }
      }
    }
  }

  // Call once after the last tile.
  __device__ __forceinline__ void Flush() {
    __syncwarp();
    for (int i = Warp::Current().lane; i < queued_; i += kLanes) {
      const SurvivorQueue::Entry entry = queue_.entries[i];
      job_.lists.Append(entry.member, entry.candidate);
    }
    queued_ = 0;
    __syncwarp();
  }

 private:
  // A survivor is rare, so a lane finds the least level of each part of its rows, and looks inside
  // a part only if some lane must.
  static constexpr int kRuns = kTileRows / 8;
  static constexpr int kParts = 4;
  static constexpr int kPartRows = Sample::kGroupRows / kParts;

  __device__ static float LevelAt(const Products& levels, int query, int part, int i) {
    return levels.at[(part * kPartRows + i) / 2][query][i % 2];
  }

  __device__ __forceinline__ void Enqueue(const Products& levels, int query, int part,
                                          float threshold, float slack, int32_t tile) {
    const int lane = Warp::Current().lane;
    uint32_t mine = 0;
#pragma unroll
    for (int i = 0; i < kPartRows; ++i) {
      if (LevelAt(levels, query, part, i) <= threshold) mine |= 1U << i;
    }
    for (uint32_t lanes; (lanes = __ballot_sync(kAllLanes, mine != 0)) != 0; mine &= mine - 1) {
      if (mine != 0) {
        const int next = LowestBit(mine);
        float level = 0;  // Picked by comparing, since an index would put the levels in memory.
#pragma unroll
        for (int i = 0; i < kPartRows; ++i) {
          if (i == next) level = LevelAt(levels, query, part, i);
        }
        const int slot = (part * kPartRows + next) / 2 * 8 + lane % 4 * 2 + next % 2;
        queue_.entries[queued_ + CountBits(lanes & ((1U << lane) - 1))] = {
            member_ + 8 * query, {RowInTile(tile, slot, job_.tiles), level - slack, level + slack}};
      }
      queued_ += CountBits(lanes);
      if (queued_ >= kLanes) Flush();
    }
  }

  const ScanJob& job_;
  SurvivorQueue& queue_;
  int32_t member_;  // The first of this lane's two.
  int queued_ = 0;
  QueryTerms terms_[2];
  float ceilings_[2];
};

}  // namespace vernier::kernels
