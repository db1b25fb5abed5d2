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

// Along each axis, the median of a few transformed rows from all over `points`. An origin far from
// the rest would make every entry cancel, and a few outliers do not move this one.
Array<double> RobustCentre(CudaDevice& device, PointsView points, const Formula& formula);

}  // namespace vernier::kernels
