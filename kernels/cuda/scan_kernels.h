// The two kernels that multiply queries by rows and sift the products.
#pragma once

#include "kernels/cuda/device.h"
#include "kernels/scan/job.h"

namespace vernier::kernels {

// Readies the wgmma kernel, and says whether this binary has one for the current GPU.
bool EnableHopperScan();

void LaunchHopperScan(CudaDevice& device, const ScanJob& job);
void LaunchPortableScan(CudaDevice& device, const ScanJob& job);

}  // namespace vernier::kernels
