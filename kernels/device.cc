#include "kernels/device.h"

#include "kernels/cpu/device.h"

#ifdef VERNIER_CUDA
#include "kernels/cuda/device.h"
#endif

namespace vernier::kernels {

absl::StatusOr<std::unique_ptr<Device>> OpenDevice(const DeviceOptions& options) {
  if (options.backend == Backend::kCpu) return std::make_unique<CpuDevice>();
#ifdef VERNIER_CUDA
  return CudaDevice::Open(options);
#else
  return absl::NotFoundError("This binary was built without CUDA.");
#endif
}

}  // namespace vernier::kernels
