// Sums of Euclidean distances in three dimensions, from a float64 product on the tensor cores.
#pragma once

#include "kernels/batch.h"
#include "kernels/cuda/device.h"
#include "kernels/memory.h"
#include "kernels/reduce/job.h"

namespace vernier::kernels {

inline constexpr int kProductRootsDim = 3;

// SumRoots, as reduce/roots.h has it, for sm_90 and kProductRootsDim.
Array<double> SumProductRoots(CudaDevice& device, const ReduceQueries& queries,
                              const Target& target);

}  // namespace vernier::kernels
