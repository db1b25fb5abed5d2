#include "kernels/row_mask.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "kernels/portable.h"

namespace vernier::kernels {

RowMask::RowMask(int64_t rows, bool value)
    : RowMask(rows, std::vector<uint32_t>(CeilDiv(rows, 32), value ? UINT32_MAX : 0)) {}

RowMask::RowMask(int64_t rows, std::vector<uint32_t> words)
    : rows_(rows), words_(std::move(words)) {
  words_.resize(CeilDiv(rows, 32));
  if (rows % 32 != 0) words_.back() &= (1U << (rows % 32)) - 1;
}

// Baseline x86-64 counts bits by a call. These sums of neighbouring bits vectorise instead.
int64_t RowMask::Count() const {
  int64_t count = 0;
  for (uint32_t bits : words_) {
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    bits = (bits + (bits >> 4)) & 0x0F0F0F0F;
    bits += bits >> 8;
    count += (bits + (bits >> 16)) & 0x3F;
  }
  return count;
}

RowMask& RowMask::operator&=(const RowMask& other) {
  std::ranges::transform(words_, other.words_, words_.begin(), std::bit_and());
  return *this;
}

RowMask& RowMask::operator|=(const RowMask& other) {
  std::ranges::transform(words_, other.words_, words_.begin(), std::bit_or());
  return *this;
}

RowMask& RowMask::operator-=(const RowMask& other) {
  std::ranges::transform(words_, other.words_, words_.begin(),
                         [](uint32_t mine, uint32_t theirs) { return mine & ~theirs; });
  return *this;
}

}  // namespace vernier::kernels
