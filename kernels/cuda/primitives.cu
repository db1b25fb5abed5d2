// Sums, sorts and selection on the GPU.
#include <cub/block/block_scan.cuh>
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include <cstddef>
#include <cstdint>
#include <utility>

#include "kernels/cuda/device.h"
#include "kernels/cuda/launch.cuh"

namespace vernier::kernels {
namespace {

// CUB is called twice: to size its scratch memory, then to run.
template <typename Call>
void WithScratch(CudaDevice& device, const Call& call) {
  size_t bytes = 0;
  Check(call(nullptr, bytes));
  const Array<std::byte> scratch(device, Max<int64_t>(bytes, 1));
  Check(call(scratch.data(), bytes));
}

// Maps floats to unsigned integers in the same order.
__device__ uint32_t Ordered(float value) {
  const uint32_t bits = __float_as_uint(value);
  return bits ^ (bits >> 31 != 0 ? 0xFFFFFFFF : 0x80000000);
}

__device__ float Unordered(uint32_t key) {
  return __uint_as_float(key ^ (key >> 31 != 0 ? 0x80000000 : 0xFFFFFFFF));
}

// A block selects for one member, a byte at a time from the top: it counts the levels that match
// the bytes found so far by their next byte, and takes the byte in which the rank falls.
__global__ void __launch_bounds__(256) TightenKernel(const __grid_constant__ Tightening job) {
  using BlockScan = cub::BlockScan<uint32_t, 256, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ BlockScan::TempStorage scan;
  __shared__ uint32_t histogram[256];
  __shared__ uint32_t found;
  __shared__ uint32_t rank;

  const int64_t member = blockIdx.x;
  const int64_t count = job.CountOf(member);
  if (job.RankOf(member) > count) return;
  uint32_t prefix = 0;
  auto wanted = static_cast<uint32_t>(job.RankOf(member));
  for (int shift = 24; shift >= 0; shift -= 8) {
    histogram[threadIdx.x] = 0;
    __syncthreads();
#pragma unroll 4
    for (int64_t i = threadIdx.x; i < count; i += 256) {
      const uint32_t digit = (Ordered(job.Level(member, i)) ^ prefix) >> shift;
      if (digit < 256) atomicAdd(&histogram[digit], 1);
    }
    __syncthreads();
    const uint32_t mine = histogram[threadIdx.x];
    uint32_t before = 0;
    BlockScan(scan).ExclusiveSum(mine, before);
    if (before < wanted && wanted <= before + mine) {
      found = prefix | threadIdx.x << shift;
      rank = wanted - before;
    }
    __syncthreads();
    prefix = found;
    wanted = rank;
  }
  if (threadIdx.x == 0) job.ceilings[member] = Min(job.ceilings[member], Unordered(prefix));
}

}  // namespace

void CudaDevice::Tighten(const Tightening& job) {
  Launch(*this, TightenKernel, job.members.size, 256, job);
}

Array<int64_t> CudaDevice::ExclusiveSum(const Array<int64_t>& values) {
  Array<int64_t> sums(*this, values.size());
  WithScratch(*this, [&](void* scratch, size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, values.data(), sums.data(),
                                         static_cast<uint32_t>(values.size()), stream_);
  });
  return sums;
}

void CudaDevice::Sort(Array<Hit>& hits) {
  WithScratch(*this, [&](void* scratch, size_t& bytes) {
    return cub::DeviceMergeSort::SortKeys(scratch, bytes, hits.data(),
                                          static_cast<uint32_t>(hits.size()), cuda::std::less<>(),
                                          stream_);
  });
}

template <typename Key>
void CudaDevice::Sort(Array<Key>& keys, Array<int32_t>& values, int bits) {
  Array<Key> other_keys(*this, keys.size());
  Array<int32_t> other_values(*this, values.size());
  cub::DoubleBuffer key_buffers(keys.data(), other_keys.data());
  cub::DoubleBuffer value_buffers(values.data(), other_values.data());
  WithScratch(*this, [&](void* scratch, size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, key_buffers, value_buffers,
                                           static_cast<uint32_t>(keys.size()), 0, bits, stream_);
  });
  if (key_buffers.selector != 0) keys = std::move(other_keys);
  if (value_buffers.selector != 0) values = std::move(other_values);
}

template void CudaDevice::Sort(Array<uint32_t>&, Array<int32_t>&, int);
template void CudaDevice::Sort(Array<uint64_t>&, Array<int32_t>&, int);

}  // namespace vernier::kernels
