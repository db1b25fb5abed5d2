// Matrices of squared distances, from a float64 product on the tensor cores.
#pragma once

#include "kernels/cuda/device.h"
#include "kernels/points.h"
#include "kernels/tile/entries.h"
#include "kernels/tile/pairs.h"

namespace vernier::kernels {

// For sm_90, a fold of squares that HasStep, and float32 entries. The origin is chosen from the
// rows of `around`.
void WriteProductMatrix(CudaDevice& device, const PairBlock& block, PointsView around,
                        const Entries& entries);

}  // namespace vernier::kernels
