// The steps that join a set's segments, on the GPU.
#include <cstddef>
#include <cstdint>

#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/loose/rows.h"
#include "kernels/loose/search.h"

namespace vernier::kernels {

void CudaDevice::GatherFrom(const Array<const void*>& rows, int64_t row_bytes, std::byte* out) {
  GatherLooseRows(*this, rows, row_bytes, out);
}

void CudaDevice::NameRows(const int64_t* ids, Answers& answers) {
  NameListedRows(*this, ids, answers);
}

void CudaDevice::SearchLoose(const LooseJob& job, Answers& answers) {
  AddLooseRows(*this, job, answers);
}

}  // namespace vernier::kernels
