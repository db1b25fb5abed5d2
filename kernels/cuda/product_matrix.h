// Matrices of squared distances, from a float64 product on the tensor cores.
#pragma once

#include "kernels/cuda/device.h"
#include "kernels/points.h"
#include "kernels/tile/entries.h"
#include "kernels/tile/pairs.h"

namespace vernier::kernels {

// For sm_90, a fold of squares that HasStep, and float32 entries. `origin` is one row near the
// rest.
void WriteProductMatrix(CudaDevice& device, const PairBlock& block, PointsView origin,
                        const Entries& entries);

}  // namespace vernier::kernels
