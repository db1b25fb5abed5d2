// One version of a set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/engine.h"
#include "kernels/row_mask.h"
#include "server/catalog/block.h"
#include "server/catalog/filter_cache.h"
#include "server/catalog/schema.h"
#include "server/catalog/tags.h"

namespace vernier::server {

// Segments in no order, in which no id is live twice. It never changes once it is shared, and
// whoever holds it keeps its segments resident.
struct Snapshot {
  int64_t rows() const;  // That are live.
  int64_t device_bytes() const;

  // The schema's, with the estimates that they have had.
  const std::vector<kernels::Metric>& metrics() const {
    return fitted.empty() ? schema->metrics : fitted;
  }

  // The id that stands for a live point's string id.
  std::optional<int64_t> IdOf(std::string_view string_id) const;
  std::string_view StringIdOf(int64_t live_id) const;

  // Reads the first of the points with these live ids: as many as take `max_bytes`, but at least
  // one. The block's values lie in `values`.
  absl::StatusOr<Block> Read(kernels::Engine& engine, std::span<const int64_t> ids,
                             int64_t max_bytes, std::vector<std::byte>& values) const;

  // The rest are for one that is not yet shared.
  void Add(std::shared_ptr<const kernels::Segment> segment, std::shared_ptr<const Tags> its_tags);
  void Remove(size_t index);
  // Leaves only the rows in `live` to a segment. They are among those it has.
  absl::Status Restrict(kernels::Engine& engine, size_t index, kernels::RowMask live);
  void RemoveDeadSegments();

  std::shared_ptr<const Schema> schema;
  int64_t version = 0;
  int64_t next_id = 0;                  // Above every id written, or the largest int64.
  std::vector<kernels::Metric> fitted;  // Empty unless some metric has had an estimate.
  std::vector<kernels::LiveSegment> segments;
  std::vector<std::shared_ptr<const Tags>> tags;  // One for each segment.
  mutable FilterCache filtered;
};

using Version = std::shared_ptr<const Snapshot>;

}  // namespace vernier::server
