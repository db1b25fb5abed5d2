// The tree on the GPU.
#include <memory>

#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/shortlist.cuh"
#include "kernels/tree/tree.h"

namespace vernier::kernels {

int CudaDevice::TreeCrossover(int64_t /*rows*/, const Formula& formula) const {
  return formula.IsProduct() ? 6 : 12;
}

std::unique_ptr<Index> CudaDevice::BuildTree(PointsView points, const Formula& formula) {
  return std::make_unique<TreeIndex<CudaDevice>>(*this, points, formula);
}

}  // namespace vernier::kernels
