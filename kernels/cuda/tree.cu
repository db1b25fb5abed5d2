// The tree on the GPU.
#include <algorithm>
#include <cmath>
#include <memory>

#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/shortlist.cuh"
#include "kernels/cuda/walk.cuh"
#include "kernels/tree/tree.h"

namespace vernier::kernels {

// Fitted to Gaussian rows, the tree's worst case, at 10,000 and a million; see docs/performance.md.
int CudaDevice::TreeCrossover(int64_t rows, const Formula& formula) const {
  const int digits = static_cast<int>(std::log10(static_cast<double>(rows)));
  return std::max(digits + 2, 4) + (formula.IsProduct() ? 0 : 1);
}

std::unique_ptr<Index> CudaDevice::BuildTree(PointsView points, const Formula& formula) {
  return std::make_unique<TreeIndex<CudaDevice>>(*this, points, formula);
}

}  // namespace vernier::kernels
