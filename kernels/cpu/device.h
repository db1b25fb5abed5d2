// The CPU backend: host memory, oneTBB's threads and Highway's vectors. Calls finish before they
// return.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "kernels/device.h"
#include "kernels/metric/rank.h"
#include "kernels/refine/candidates.h"
#include "kernels/scan/job.h"
#include "kernels/scan/plan.h"

namespace vernier::kernels {

class BacklogList;

class CpuDevice final : public Device {
 public:
  void* Allocate(size_t bytes) override;
  void Free(void* data) noexcept override;
  int64_t AvailableBytes() const override;
  void Trim(int64_t keep) override;
  void CopyIn(void* to, const void* from, size_t bytes) override;
  void CopyAllOut(std::span<const Transfer> transfers) override;
  void CopyWithin(void* to, const void* from, size_t bytes) override;
  void Clear(void* data, size_t bytes) override;
  void Synchronize() override {}

  std::string Describe() const override;
  void Prepare(PointsView points, const Formula& formula, double* out) override;
  void Rank(PointsView points, float* out) override;
  void Whiten(PointsView points, const Formula& formula, const double* origin,
              double* out) override;
  void Gather(PointsView points, const Array<int64_t>& rows, std::byte* out) override;
  void GatherFrom(const Array<const void*>& rows, int64_t row_bytes, std::byte* out) override;
  int TreeCrossover(int64_t rows, const Formula& formula) const override;
  std::unique_ptr<Index> BuildTree(PointsView points, const Formula& formula) override;
  std::unique_ptr<Index> BuildScan(PointsView points, const Formula& formula, Path path) override;
  Copies FindCopies(PointsView points) override;
  Array<uint32_t> FirstCopies(const Copies& copies, const Target& target, int64_t most) override;
  Answers SearchDirect(const Target& target, const Batch& batch,
                       std::span<const int32_t> only) override;
  Answers Merge(const Batch& batch, const Answers& a, const Answers& b) override;
  void NameRows(const int64_t* ids, Answers& answers) override;
  int64_t LooseValues() const override { return int64_t{1} << 17; }
  void SearchLoose(const LooseJob& job, Answers& answers) override;
  void WriteBlock(const PairBlock& block, PointsView around, const Entries& entries) override;
  void WriteLongRows(PointsView rows, PointsView columns, const Formula& formula,
                     const Entries& entries) override;
  ReduceResult Reduce(const ReduceJob& job) override;

  // The rest is what the shared algorithms need of a backend, as device.h lists it.

  static constexpr int64_t kScratchCandidates = int64_t{1} << 22;
  // Of about four cores.
  static constexpr ScanSpeeds kSpeeds = {.memory_bytes = 60,
                                         .byte_products = 1200,
                                         .half_products = 400,
                                         .sifted_pairs = 40,
                                         .direct_terms = 120,
                                         .queries_at_once = 1,
                                         .refine = {.rounds = 1 / 20e3,
                                                    .candidates = 0.08,
                                                    .scored_bytes = 16,
                                                    .queries_at_once = 1,
                                                    .scratch = kScratchCandidates}};
  static constexpr int64_t kMaxTreeList = int64_t{1} << 20;
  static constexpr int kMinSortedQueries = 256;

  using ShortList = BacklogList;
  using LongList = BacklogList;

  // Step by step, so that a vector holds one step of several rows: a half, or four bytes.
  struct ScanLayout {
    static constexpr int kStepBytes = 4;
    static int LineOf(int slot) { return slot; }
    static int Offset(int lines, int line, int axis, int size) {
      return size == 1 ? ((axis >> 2) * lines + line) * 4 + (axis & 3) : (axis * lines + line) * 2;
    }
  };

  static void Scan(const ScanJob& job);
  static void Tighten(const Tightening& job);
  static void Order(const Ordering& job);
  Array<int64_t> ExclusiveSum(const Array<int64_t>& values);
  static void Sort(Array<RankCell>& cells);
  template <typename Key>
  void Sort(Array<Key>& keys, Array<int32_t>& values, int bits);
};

}  // namespace vernier::kernels
