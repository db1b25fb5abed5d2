#include "kernels/denials.h"

#include <algorithm>

namespace vernier::kernels {

bool AnyDenied(DeniedLists lists) {
  return std::ranges::any_of(lists, [](std::span<const int64_t> list) { return !list.empty(); });
}

Denials::Denials(DeniedLists lists) {
  if (!AnyDenied(lists)) return;
  starts_.push_back(0);
  for (const std::span<const int64_t> list : lists) {
    const auto first = ids_.insert(ids_.end(), list.begin(), list.end());
    std::sort(first, ids_.end());
    ids_.erase(std::unique(first, ids_.end()), ids_.end());
    starts_.push_back(std::ssize(ids_));
  }
}

}  // namespace vernier::kernels
