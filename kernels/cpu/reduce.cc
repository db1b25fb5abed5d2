// Reductions on the CPU.
#include "kernels/reduce/reduce.h"

#include "kernels/cpu/device.h"
#include "kernels/cpu/launch.h"

namespace vernier::kernels {

ReduceResult CpuDevice::Reduce(const ReduceJob& job) { return RunReduction(*this, job); }

}  // namespace vernier::kernels
