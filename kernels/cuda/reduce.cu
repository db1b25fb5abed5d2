// Reductions on the GPU.
#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/reduce/reduce.h"

namespace vernier::kernels {

ReduceResult CudaDevice::Reduce(const ReduceJob& job) { return RunReduction(*this, job); }

}  // namespace vernier::kernels
