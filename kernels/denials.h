// The ids that each query of a batch must not reach, on the host.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace vernier::kernels {

// One list for each query, in any order and with any ids; or no lists.
using DeniedLists = std::span<const std::span<const int64_t>>;

bool AnyDenied(DeniedLists lists);

class Denials {
 public:
  Denials() = default;
  explicit Denials(DeniedLists lists);

  bool empty() const { return ids_.empty(); }

  // Ascending and distinct.
  std::span<const int64_t> Of(int64_t query) const {
    if (empty()) return {};
    return std::span(ids_).subspan(starts_[query], starts_[query + 1] - starts_[query]);
  }

  // As DeniedIds takes them. Both are empty if no id is denied.
  std::span<const int64_t> starts() const { return starts_; }
  std::span<const int64_t> ids() const { return ids_; }

 private:
  std::vector<int64_t> starts_;
  std::vector<int64_t> ids_;
};

}  // namespace vernier::kernels
