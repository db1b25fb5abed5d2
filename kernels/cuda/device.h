// The CUDA backend: one stream, with memory from the GPU's stream-ordered pool.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "kernels/cuda/check.h"
#include "kernels/cuda/stream.h"
#include "kernels/device.h"
#include "kernels/metric/rank.h"
#include "kernels/refine/candidates.h"
#include "kernels/scan/job.h"
#include "kernels/scan/plan.h"

namespace vernier::kernels {

class RegisterList;
class SpillingList;

class CudaDevice final : public Device {
 public:
  static int Count();
  static absl::StatusOr<std::unique_ptr<Device>> Open(const DeviceOptions& options, int number);

  CudaDevice(int number, const cudaDeviceProp& properties, bool hopper);

  void* Allocate(size_t bytes) override;
  void Free(void* data) noexcept override;
  int64_t AvailableBytes() const override;
  void Trim(int64_t keep) override;
  void CopyIn(void* to, const void* from, size_t bytes) override;
  void CopyAllOut(std::span<const Transfer> transfers) override;
  void CopyWithin(void* to, const void* from, size_t bytes) override;
  void Clear(void* data, size_t bytes) override;
  void Synchronize() override;

  std::string Describe() const override { return name_; }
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
  int64_t LooseValues() const override { return int64_t{1} << 25; }
  void SearchLoose(const LooseJob& job, Answers& answers) override;
  void WriteBlock(const PairBlock& block, PointsView around, const Entries& entries) override;
  void WriteLongRows(PointsView rows, PointsView columns, const Formula& formula,
                     const Entries& entries) override;
  ReduceResult Reduce(const ReduceJob& job) override;

  // The rest is what the shared algorithms need of a backend, as device.h lists it.

  static constexpr int64_t kScratchCandidates = kHopperSpeeds.refine.scratch;
  static constexpr ScanSpeeds kSpeeds = kHopperSpeeds;
  static constexpr int64_t kMaxTreeList = 4096;
  static constexpr int kMinSortedQueries = 32768;

  using ShortList = RegisterList;
  using LongList = SpillingList;

  // The order in which the tensor cores read shared memory, so that loading is a plain copy. A tile
  // holds the first 16 bytes of every line, then the next 16, and so on.
  struct ScanLayout {
    static constexpr int kStepBytes = 32;
    // Gives each lane the products of 32 neighbouring slots: see scan_sieve.cuh.
    VERNIER_INLINE static int LineOf(int slot) {
      return slot % 32 / 2 * 8 + slot / 32 * 2 + slot % 2;
    }
    VERNIER_INLINE static int Offset(int lines, int line, int axis, int size) {
      return ((axis * size >> 4) * lines + line) * 16 + (axis * size & 15);
    }
  };

  void Scan(const ScanJob& job);
  void Tighten(const Tightening& job);
  void Order(const Ordering& job);
  Array<int64_t> ExclusiveSum(const Array<int64_t>& values);
  void Sort(Array<RankCell>& cells);
  template <typename Key>
  void Sort(Array<Key>& keys, Array<int32_t>& values, int bits);

  Stream& stream() { return stream_; }
  int multiprocessors() const { return multiprocessors_; }
  bool hopper() const { return hopper_; }

 private:
  std::string name_;
  int multiprocessors_;
  bool hopper_;  // Whether to use its wgmma and its float64 tensor cores.
  cudaMemPool_t pool_ = nullptr;
  Stream stream_;
};

}  // namespace vernier::kernels
