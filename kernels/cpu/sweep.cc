#include "kernels/cpu/sweep.h"

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/sweep.cc"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vernier::kernels::HWY_NAMESPACE {
namespace {

// With two vectors of rows, their sums fill half of the registers.
constexpr int kQueriesAtOnce = HWY_TARGET == HWY_AVX3 ? 8 : 4;

// Of a group's products, where `live` has a bit.
float GreatestLive(const float* products, uint32_t live) {
  const hn::RebindToUnsigned<Floats> bits;
  const FloatVector none = hn::Set(Floats(), -kFloatInfinity);
  FloatVector most = none;
  for (int i = 0; i < Sample::kGroupRows; i += kVectorRows) {
    const auto is_live =
        hn::TestBit(hn::Set(bits, live), hn::Shl(hn::Set(bits, 1), hn::Iota(bits, i)));
    most = hn::Max(most, hn::IfThenElse(hn::RebindMask(Floats(), is_live),
                                        hn::LoadU(Floats(), products + i), none));
  }
  return hn::GetLane(hn::MaxOfLanes(Floats(), most));
}

// Whether all of kCount products are under `least`.
template <int kCount>
bool AreUnder(const float* products, float least) {
  const hn::CappedTag<float, kCount> floats;
  constexpr int kStep = std::min(kCount, kVectorRows);
  auto most = hn::LoadU(floats, products);
  for (int i = kStep; i < kCount; i += kStep) most = hn::Max(most, hn::LoadU(floats, products + i));
  return hn::AllTrue(floats, hn::Lt(most, hn::Set(floats, least)));
}

HWY_NOINLINE HWY_FLATTEN void Bound(const ScanJob& job, int32_t member, int32_t tile,
                                    const float* products) {
  const TileHeader header = job.headers[tile];
  const QueryTerms terms = job.TermsOf(header.part, member);
  for (int group = 0; group < kGroupsPerTile; ++group) {
    job.Bound(member, tile, header, terms, group, header.live[group] != 0,
              GreatestLive(products + group * Sample::kGroupRows, header.live[group]));
  }
}

HWY_NOINLINE HWY_FLATTEN void Collect(const ScanJob& job, int32_t member, int32_t tile,
                                      const float* products, float least) {
  uint32_t runs = 0;
  for (int run = 0; run < kTileRows / kRunRows; ++run) {
    runs |= (AreUnder<kRunRows>(products + run * kRunRows, least) ? 0U : 1U) << run;
  }
  for (; runs != 0; runs &= runs - 1) {
    const float* some = products + LowestBit(runs) * kRunRows;
    job.Collect(member, tile, LowestBit(runs), [&](int i) { return some[i]; });
  }
}

// Takes all of a task's queries through each tile, so that a tile comes from memory once.
template <typename Multiplier>
class Sweeper {
 public:
  Sweeper(const ScanJob& job, const SweepTask& task)
      : job_(job),
        task_(task),
        steps_(job.pitch / Multiplier::kStepBytes),
        first_(task.first_query_tile * kTileQueries),
        count_(std::min(job.members, task.end_query_tile * kTileQueries) - first_),
        words_(
            hwy::AllocateAligned<int32_t>(CeilDiv(count_, kTileQueries) * StagedWords(job.pitch))),
        gates_(job.bounds() ? 0 : count_) {
    if (words_ == nullptr) throw std::bad_alloc();
  }

  HWY_FLATTEN void Run() {
    int32_t part = -1;
    for (int32_t tile = task_.first_tile; tile < task_.end_tile; ++tile) {
      const TileHeader header = job_.headers[tile];
      if (std::exchange(part, header.part) != header.part) Stage(part);
      const TileCodes codes{job_.PointTile(tile),
                            job_.PointTile(std::min(tile + 1, task_.end_tile - 1)), steps_};
      for (int query = 0; query < count_;) {
        HWY_ALIGN float products[kQueriesAtOnce * kTileRows];
        const int done = MultiplySome(query, codes, products);
        for (int i = 0; i < done; ++i) Sift(query++, tile, header, products + i * kTileRows);
      }
    }
  }

 private:
  int32_t* WordsOf(int query) const {
    return words_.get() + query / kTileQueries * StagedWords(job_.pitch) + query % kTileQueries;
  }

  // Each part of the rows has its own copy of the queries.
  void Stage(int32_t part) {
    for (int query = 0; query < count_; query += kTileQueries) {
      const auto lines = static_cast<int>(RoundUp(count_ - query, kQueriesAtOnce));
      Multiplier::Stage(job_.QueryTile(part, (first_ + query) / kTileQueries), steps_,
                        std::min(lines, kTileQueries), WordsOf(query));
    }
    for (int query = 0; query < std::ssize(gates_); ++query) {
      gates_[query] =
          Gate::Of(job_.TermsOf(part, first_ + query), job_.lists.ceilings[first_ + query]);
    }
  }

  // Returns for how many queries, from `query` on, it wrote products.
  int MultiplySome(int query, const TileCodes& codes, float* products) const {
    if (count_ - query <= kQueriesAtOnce / 4) {
      Multiply<Multiplier, 1, 8>(WordsOf(query), codes, products);
      return 1;
    }
    Multiply<Multiplier, kQueriesAtOnce, 2>(WordsOf(query), codes, products);
    return std::min(count_ - query, kQueriesAtOnce);
  }

  void Sift(int query, int32_t tile, const TileHeader& header, const float* products) const {
    if (job_.bounds()) {
      Bound(job_, first_ + query, tile, products);
      return;
    }
    const float least = gates_[query].LeastProduct(header);
    if (!AreUnder<kTileRows>(products, least)) Collect(job_, first_ + query, tile, products, least);
  }

  const ScanJob& job_;
  SweepTask task_;
  int steps_;
  int32_t first_;  // The task's members.
  int count_;
  hwy::AlignedFreeUniquePtr<int32_t[]> words_;
  std::vector<Gate> gates_;
};

void Sweep(const ScanJob& job, const SweepTask& task) {
  if (job.code == Code::kHalf) {
    Sweeper<HalfMultiplier>(job, task).Run();
    return;
  }
#if HWY_TARGET == HWY_AVX3
  if (VnniMultiplier::IsSupported()) {
    Sweeper<VnniMultiplier>(job, task).Run();
    return;
  }
#endif
  Sweeper<ByteMultiplier>(job, task).Run();
}

}  // namespace
}  // namespace vernier::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vernier::kernels {

HWY_EXPORT(Sweep);

void Sweep(const ScanJob& job, const SweepTask& task) { HWY_DYNAMIC_DISPATCH(Sweep)(job, task); }

}  // namespace vernier::kernels
#endif
