// The ids of a segment's rows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace vernier::kernels {

// Strictly ascending, so that ties go to the lesser row, and never kNoId. A dense run, one without
// gaps, stores nothing however it was given. Copies and slices share their list.
class RowIds {
 public:
  RowIds(int64_t first, int64_t size) : first_(first), size_(size) {}

  // There is at least one.
  explicit RowIds(std::span<const int64_t> ids) : RowIds(ids.front(), std::ssize(ids)) {
    if (Offset(ids.back()) < ids.size()) return;
    storage_ = std::make_shared<const std::vector<int64_t>>(ids.begin(), ids.end());
    listed_ = *storage_;
  }

  // Those of `count` rows, at least one, from `first` on.
  RowIds Slice(int64_t first, int64_t count) const {
    RowIds slice(IdOf(first), count);
    if (std::cmp_less(slice.Offset(IdOf(first + count - 1)), count)) return slice;
    slice.storage_ = storage_;
    slice.listed_ = listed_.subspan(first, count);
    return slice;
  }

  int64_t size() const { return size_; }
  bool dense() const { return listed_.empty(); }
  std::span<const int64_t> listed() const { return listed_; }  // Empty if dense.

  int64_t IdOf(int64_t row) const { return dense() ? first_ + row : listed_[row]; }

  std::optional<int64_t> RowOf(int64_t id) const {
    const int64_t row = LastRowUpTo(id);
    return row >= 0 && IdOf(row) == id ? std::optional(row) : std::nullopt;
  }

  // The last row whose id is at most `id`, or -1.
  int64_t LastRowUpTo(int64_t id) const {
    if (id < first_) return -1;
    if (dense()) return static_cast<int64_t>(std::min<uint64_t>(Offset(id), size_ - 1));
    return std::ranges::upper_bound(listed_, id) - listed_.begin() - 1;
  }

 private:
  // Unsigned, since two ids may be further apart than int64 holds.
  uint64_t Offset(int64_t id) const { return static_cast<uint64_t>(id) - first_; }

  int64_t first_;
  int64_t size_;
  std::shared_ptr<const std::vector<int64_t>> storage_;
  std::span<const int64_t> listed_;
};

}  // namespace vernier::kernels
