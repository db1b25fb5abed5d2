#include "kernels/device.h"

#include "kernels/cpu/device.h"

#ifdef VERNIER_CUDA
#include "kernels/cuda/device.h"
#endif

namespace vernier::kernels {

int CountDevices(Backend backend) {
  if (backend == Backend::kCpu) return 1;
#ifdef VERNIER_CUDA
  return CudaDevice::Count();
#else
  return 0;
#endif
}

absl::StatusOr<std::unique_ptr<Device>> OpenDevice(const DeviceOptions& options,
                                                   [[maybe_unused]] int number) {
  if (options.backend == Backend::kCpu) return std::make_unique<CpuDevice>();
#ifdef VERNIER_CUDA
  return CudaDevice::Open(options, number);
#else
  return absl::NotFoundError("This binary was built without CUDA.");
#endif
}

}  // namespace vernier::kernels
