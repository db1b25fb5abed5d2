// CUDA's errors as exceptions.
#pragma once

#include <cuda_runtime_api.h>

#include <new>

#include "kernels/memory.h"

namespace vernier::kernels {

// Throws std::bad_alloc or DeviceError unless `result` is success.
inline void Check(cudaError_t result) {
  if (result == cudaSuccess) return;
  cudaGetLastError();  // Clears an error that is not sticky, so that the next call is not blamed.
  if (result == cudaErrorMemoryAllocation) throw std::bad_alloc();
  throw DeviceError(cudaGetErrorString(result));
}

}  // namespace vernier::kernels
