// The scan on the GPU. Its product kernels are in scan_hopper.cu and scan_portable.cu.
#include <memory>

#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/scan_kernels.h"
#include "kernels/scan/scan.h"

namespace vernier::kernels {

void CudaDevice::Scan(const ScanJob& job) {
  (hopper_ ? LaunchHopperScan : LaunchPortableScan)(*this, job);
}

std::unique_ptr<Index> CudaDevice::BuildScan(PointsView points, const Formula& formula, Path path) {
  return ScanIndex<CudaDevice>::Build(*this, points, formula, path);
}

}  // namespace vernier::kernels
