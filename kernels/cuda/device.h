// The CUDA backend: one stream, with memory from the GPU's stream-ordered pool.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "kernels/device.h"
#include "kernels/refine/candidates.h"
#include "kernels/scan/job.h"

namespace vernier::kernels {

// Throws std::bad_alloc or DeviceError unless `result` is success.
void Check(cudaError_t result);

class RegisterList;
class SpillingList;

class CudaDevice final : public Device {
 public:
  static absl::StatusOr<std::unique_ptr<Device>> Open(const DeviceOptions& options);

  CudaDevice(const cudaDeviceProp& properties, bool hopper);
  ~CudaDevice() override;
  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;

  void* Allocate(size_t bytes) override;
  void Free(void* data) noexcept override;
  int64_t AvailableBytes() const override;
  void Trim(int64_t keep) override;
  void CopyIn(void* to, const void* from, size_t bytes) override;
  void CopyOut(void* to, const void* from, size_t bytes) override;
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
  std::unique_ptr<Index> BuildScan(PointsView points, const Formula& formula) override;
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

  static constexpr int64_t kScratchCandidates = int64_t{1} << 26;
  static constexpr double kScanPairCost = 5e-5;
  static constexpr int64_t kMaxTreeList = 4096;
  static constexpr int kMinSortedQueries = 32768;

  using ShortList = RegisterList;
  using LongList = SpillingList;

  // The order in which the tensor cores read shared memory, so that loading is a plain copy. A tile
  // is cut into chunks of 64 axes. In each, a row's eight 16-byte pieces are permuted by the row's
  // low bits, which spreads a column of pieces over all the banks.
  struct ScanLayout {
    static constexpr int kChunk = 64;
    VERNIER_INLINE static int64_t Offset(int slot, int axis) {
      return (axis / kChunk * kTileRows + slot) * kChunk + (axis % kChunk ^ slot % 8 * 8);
    }
  };

  void Scan(const ScanJob& job);
  void Tighten(const Tightening& job);
  Array<int64_t> ExclusiveSum(const Array<int64_t>& values);
  void Sort(Array<Hit>& hits);
  template <typename Key>
  void Sort(Array<Key>& keys, Array<int32_t>& values, int bits);

  cudaStream_t stream() const { return stream_; }
  bool hopper() const { return hopper_; }

 private:
  std::string name_;
  int multiprocessors_;
  bool hopper_;  // Whether to use its wgmma and its float64 tensor cores.
  cudaStream_t stream_ = nullptr;
};

}  // namespace vernier::kernels
