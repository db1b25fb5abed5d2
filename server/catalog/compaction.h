// Merging segments, which keeps them few and drops dead rows. It changes no answer.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/segment.h"
#include "server/catalog/snapshot.h"
#include "server/catalog/workshop.h"

namespace vernier::server {

// The segment that `rows` new ones, with `text_bytes` of string ids and labels, should join, if
// there is a small enough one.
std::optional<size_t> FindTail(const Snapshot& set, int64_t rows, int64_t text_bytes,
                               const LayoutOptions& layout);

// The segments that are most worth merging, with at most `max_bytes` of live rows; or none.
std::vector<size_t> PickMerge(const Snapshot& set, const LayoutOptions& layout, int64_t max_bytes);

// One segment with the live rows of several. Writes may go on between its two steps.
class Merge {
 public:
  // The long step.
  static absl::StatusOr<Merge> Run(const Snapshot& set, std::span<const size_t> picks,
                                   const Workshop& shop);

  // Swaps it into `set`, which is the version it was made from or a later one. Rows that have died
  // meanwhile stay dead. After a failure, discard `set`.
  absl::Status Install(Snapshot& set, kernels::Engine& engine) const;

 private:
  std::vector<kernels::LiveSegment> sources_;
  std::shared_ptr<const kernels::Segment> segment_;
  std::shared_ptr<const Tags> tags_;
};

}  // namespace vernier::server
