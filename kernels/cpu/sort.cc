// Sorts on the CPU.
#include <tbb/parallel_for.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "kernels/cpu/device.h"

namespace vernier::kernels {

void CpuDevice::Sort(Array<RankCell>& cells) {
  tbb::parallel_sort(cells.data(), cells.data() + cells.size());
}

// A radix sort from the last digit to the first. In each pass a task counts the digits of one
// block, and then moves its items to the places that the counts of all the blocks leave it.
template <typename Key>
void CpuDevice::Sort(Array<Key>& keys, Array<int32_t>& values, int bits) {
  constexpr int64_t kBlockItems = 1 << 16;
  const int64_t size = keys.size();
  if (size < 2 || bits == 0) return;
  const auto digit_bits = static_cast<int>(CeilDiv(bits, CeilDiv(bits, size < 4096 ? 8 : 11)));
  const int64_t digits = int64_t{1} << digit_bits;
  const int64_t blocks = CeilDiv(size, kBlockItems);
  const Array<uint32_t> places(*this, blocks * digits);
  Array<Key> moved_keys(*this, size);
  Array<int32_t> moved_values(*this, size);
  for (int shift = 0; shift < bits; shift += digit_bits) {
    // Calls body(item, cell) with its block's cell for its digit.
    const auto for_each_item = [&, from = keys.data()](const auto& body) {
      tbb::parallel_for(int64_t{0}, blocks, [=, cells = places.data()](int64_t block) {
        uint32_t* own = cells + block * digits;
        const int64_t end = std::min(size, (block + 1) * kBlockItems);
        for (int64_t i = block * kBlockItems; i < end; ++i) {
          body(i, own[from[i] >> shift & (digits - 1)]);
        }
      });
    };
    Clear(places.data(), places.bytes());
    for_each_item([](int64_t /*item*/, uint32_t& count) { ++count; });
    uint32_t total = 0;
    for (int64_t digit = 0; digit < digits; ++digit) {
      for (int64_t block = 0; block < blocks; ++block) {
        total += std::exchange(places.data()[block * digits + digit], total);
      }
    }
    for_each_item([&](int64_t item, uint32_t& next) {
      const uint32_t place = next++;
      moved_keys.data()[place] = keys.data()[item];
      moved_values.data()[place] = values.data()[item];
    });
    std::swap(keys, moved_keys);
    std::swap(values, moved_values);
  }
}

template void CpuDevice::Sort(Array<uint32_t>&, Array<int32_t>&, int);
template void CpuDevice::Sort(Array<uint64_t>&, Array<int32_t>&, int);

}  // namespace vernier::kernels
