// Sums and sorts on the GPU.
#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include <cstddef>
#include <cstdint>
#include <utility>

#include "kernels/cuda/device.h"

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

}  // namespace

Array<int64_t> CudaDevice::ExclusiveSum(const Array<int64_t>& values) {
  Array<int64_t> sums(*this, values.size());
  WithScratch(*this, [&](void* scratch, size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, values.data(), sums.data(),
                                         static_cast<uint32_t>(values.size()), stream_.Handle());
  });
  return sums;
}

void CudaDevice::Sort(Array<RankCell>& cells) {
  WithScratch(*this, [&](void* scratch, size_t& bytes) {
    return cub::DeviceMergeSort::SortKeys(scratch, bytes, cells.data(),
                                          static_cast<uint32_t>(cells.size()), cuda::std::less<>(),
                                          stream_.Handle());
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
                                           static_cast<uint32_t>(keys.size()), 0, bits,
                                           stream_.Handle());
  });
  if (key_buffers.selector != 0) keys = std::move(other_keys);
  if (value_buffers.selector != 0) values = std::move(other_values);
}

template void CudaDevice::Sort(Array<uint32_t>&, Array<int32_t>&, int);
template void CudaDevice::Sort(Array<uint64_t>&, Array<int32_t>&, int);

}  // namespace vernier::kernels
