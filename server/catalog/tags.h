// What the host knows of a segment's rows, and the device does not.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/row_mask.h"
#include "server/budget.h"
#include "server/catalog/strings.h"

namespace vernier::server {

// The string ids and the labels of rows, indexed both ways. Immutable.
class Tags {
 public:
  // Consecutive rows of two columns, which are borrowed.
  struct Run {
    const Strings* string_ids;
    const Strings* labels;
    int64_t first;
    int64_t count;
  };

  // Copies `runs` end to end. RESOURCE_EXHAUSTED if `host` has no room, which is asked before each
  // allocation, and for the text before any work.
  static absl::StatusOr<std::shared_ptr<const Tags>> Join(std::span<const Run> runs, Budget& host);

  const Strings& string_ids() const { return string_ids_; }
  const Strings& labels() const { return labels_; }
  int64_t text_bytes() const { return string_ids_.text_bytes() + labels_.text_bytes(); }

  std::optional<int64_t> RowOf(std::string_view string_id) const;
  // Sets the bits of the rows that have `label`.
  void Mark(std::string_view label, kernels::RowMask& mask) const;

 private:
  // The rows with one label: `count` entries of `lists_` from `first`, or a mask if that is
  // smaller.
  struct Holders {
    int64_t first = 0;
    int64_t count = 0;
    std::unique_ptr<kernels::RowMask> mask;
  };

  absl::Status CountHolders(Budget& host);
  absl::Status ListHolders(Budget& host, int64_t rows);

  Budget::Lease columns_lease_;  // With `rows_`.
  Budget::Lease holders_lease_;
  Budget::Lease lists_lease_;  // With the masks.
  Strings string_ids_;
  Strings labels_;
  absl::flat_hash_map<std::string_view, int32_t> rows_;
  absl::flat_hash_map<std::string_view, Holders> holders_;
  std::vector<int32_t> lists_;
};

}  // namespace vernier::server
