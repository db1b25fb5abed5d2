// Opening the GPU, its memory, and the steps that are too small for a file of their own.
#include <cstdint>
#include <new>
#include <string>

#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/scan_kernels.h"
#include "kernels/metric/rank.h"
#include "kernels/metric/rows.h"
#include "kernels/refine/copies.h"
#include "kernels/refine/merge.h"

namespace vernier::kernels {
namespace {

__global__ void Nothing() {}

}  // namespace

int CudaDevice::Count() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

absl::StatusOr<std::unique_ptr<Device>> CudaDevice::Open(const DeviceOptions& options, int number) {
  int driver = 0;
  cudaDriverGetVersion(&driver);
  if (driver == 0) return absl::NotFoundError("There is no NVIDIA driver.");
  int count = 0;
  const cudaError_t counted = cudaGetDeviceCount(&count);
  if (counted == cudaErrorNoDevice) return absl::NotFoundError("The NVIDIA driver sees no GPU.");
  if (counted == cudaSuccess && (number < 0 || number >= count)) {
    return absl::InvalidArgumentError("There is no GPU " + std::to_string(number) +
                                      "; the numbers go from 0 to " + std::to_string(count - 1) +
                                      ".");
  }
  try {
    Check(counted);
    Check(cudaSetDevice(number));  // Each GPU has its own code, and its own attributes of it.
    cudaDeviceProp properties;
    Check(cudaGetDeviceProperties(&properties, number));
    cudaFuncAttributes code;  // Fails if the binary has none for this GPU.
    Check(cudaFuncGetAttributes(&code, Nothing));
    const bool hopper = !options.portable && EnableHopperScan();
    return std::make_unique<CudaDevice>(number, properties, hopper);
  } catch (const std::exception& error) {
    return absl::FailedPreconditionError("GPU " + std::to_string(number) +
                                         " cannot be used: " + error.what());
  }
}

CudaDevice::CudaDevice(int number, const cudaDeviceProp& properties, bool hopper)
    : name_(properties.name),
      multiprocessors_(properties.multiProcessorCount),
      hopper_(hopper),
      stream_(number) {
  // By default the pool returns its memory at every wait, and each query would map it anew.
  uint64_t keep_all = UINT64_MAX;
  Check(cudaDeviceGetDefaultMemPool(&pool_, number));
  Check(cudaMemPoolSetAttribute(pool_, cudaMemPoolAttrReleaseThreshold, &keep_all));
}

void* CudaDevice::Allocate(size_t bytes) { return stream_.Allocate(bytes); }

void CudaDevice::Free(void* data) noexcept { stream_.Free(data); }

void CudaDevice::CopyIn(void* to, const void* from, size_t bytes) {
  stream_.CopyIn(to, from, bytes);
}

// The margin is for the code and the stacks of kernels that have yet to run, and for the pool's
// gaps.
int64_t CudaDevice::AvailableBytes() const {
  size_t free = 0;
  size_t total = 0;
  stream_.MakeCurrent();
  Check(cudaMemGetInfo(&free, &total));
  return static_cast<int64_t>(free - Min(free / 2, (size_t{1} << 30) + free / 32));
}

void CudaDevice::Trim(int64_t keep) {
  stream_.FreeSpareBlocks();
  Check(cudaMemPoolTrimTo(pool_, keep));
}

void CudaDevice::CopyAllOut(std::span<const Transfer> transfers) { stream_.CopyOut(transfers); }

void CudaDevice::CopyWithin(void* to, const void* from, size_t bytes) {
  stream_.Copy(to, from, bytes);
}

void CudaDevice::Clear(void* data, size_t bytes) { stream_.Copy(data, nullptr, bytes); }

void CudaDevice::Synchronize() { stream_.Synchronize(); }

void CudaDevice::Prepare(PointsView points, const Formula& formula, double* out) {
  WithType(points.type, [&]<typename T>(T) { PrepareRows<T>(*this, points, formula, out); });
}

void CudaDevice::Rank(PointsView points, float* out) { RankRows(*this, points, out); }

void CudaDevice::Whiten(PointsView points, const Formula& formula, const double* origin,
                        double* out) {
  WhitenRows(*this, points, formula, origin, out);
}

void CudaDevice::Gather(PointsView points, const Array<int64_t>& rows, std::byte* out) {
  GatherRows(*this, points, rows, out);
}

Copies CudaDevice::FindCopies(PointsView points) {
  return WithType(points.type, [&]<typename T>(T) { return ListCopies<T>(*this, points); });
}

Array<uint32_t> CudaDevice::FirstCopies(const Copies& copies, const Target& target, int64_t most) {
  return KeepFirstCopies(*this, copies, target, most);
}

Answers CudaDevice::Merge(const Batch& batch, const Answers& a, const Answers& b) {
  return MergeAnswers(*this, batch, a, b);
}

}  // namespace vernier::kernels
