#include "kernels/cpu/shortlist.h"

#include <algorithm>
#include <cstdint>

namespace vernier::kernels {

const Neighbor* FoundPoints::Trim() { return size_ > most_ ? KeepFirst() : nullptr; }

int32_t FoundPoints::Finish(int64_t first_id, Neighbor* out) {
  if (size_ > std::max(limit_, kFew)) KeepFirst();
  Neighbor few[kFew];
  const Neighbor* sorted = points_.data();
  if (size_ <= kFew) {
    SortFew({points_.data(), points_.data() + size_}, few);
    sorted = few;
  } else {
    std::sort(points_.begin(), points_.begin() + size_);
  }
  const int32_t count = std::min(size_, limit_);
  for (int32_t i = 0; i < count; ++i) out[i] = {sorted[i].distance, first_id + sorted[i].id};
  return count;
}

const Neighbor* FoundPoints::KeepFirst() {
  std::nth_element(points_.begin(), points_.begin() + limit_ - 1, points_.begin() + size_);
  size_ = limit_;
  return &points_[limit_ - 1];
}

}  // namespace vernier::kernels
