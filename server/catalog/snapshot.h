// One version of a set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "kernels/engine.h"

namespace vernier::server {

// Whether `metric` stands for parameters that the first rows of its set will give.
inline bool AwaitsEstimate(const kernels::Metric& metric) {
  return IsWhitened(metric.kind) && metric.whitening == nullptr;
}

// What is fixed when a set is created. Its address tells a set from a later one of the same name.
struct Schema {
  int64_t row_bytes() const { return dim * kernels::SizeOf(type); }

  std::string name;
  int dim = 0;
  kernels::DataType type = kernels::DataType::kFloat64;
  std::vector<kernels::Metric> metrics;  // To index.
  std::vector<double> box;
};

// Segments laid end to end, so that row r has the id r. It never changes once it is shared, and
// whoever holds it keeps its segments resident.
struct Snapshot {
  int64_t rows() const;
  int64_t device_bytes() const;

  // The schema's, with the estimates that they have had.
  const std::vector<kernels::Metric>& metrics() const {
    return fitted.empty() ? schema->metrics : fitted;
  }

  // Where the `count` rows from `first` on lie.
  std::vector<kernels::SegmentRows> Range(int64_t first, int64_t count) const;

  // INVALID_ARGUMENT if `metric` is undefined on a row.
  absl::Status CheckDefined(const kernels::Metric& metric) const;

  // Copies the rows with these ids, which exist, to `out`, which has room for exactly that.
  absl::Status Read(kernels::Engine& engine, std::span<const int64_t> ids,
                    std::span<std::byte> out) const;

  // Loads `chunks`, which fit the schema, as one more segment. No rows add no segment. Any metric
  // that awaits an estimate gets it from them: INVALID_ARGUMENT if they do not allow one.
  absl::Status Append(kernels::Engine& engine, std::span<const kernels::PointsView> chunks);

  std::shared_ptr<const Schema> schema;
  int64_t version = 0;
  std::vector<kernels::LiveSegment> segments;
  std::vector<kernels::Metric> fitted;  // Empty unless some metric has had an estimate.
};

int64_t CountRows(std::span<const kernels::PointsView> chunks);

}  // namespace vernier::server
