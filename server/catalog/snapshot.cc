#include "server/catalog/snapshot.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernels/metric/estimator.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

int64_t EndId(const kernels::Segment& segment) { return segment.first_id() + segment.rows(); }

absl::StatusOr<std::vector<kernels::Metric>> Fit(const Schema& schema,
                                                 std::span<const kernels::PointsView> chunks) {
  std::vector<kernels::Metric> metrics = schema.metrics;
  for (kernels::Metric& metric : metrics) {
    if (!AwaitsEstimate(metric)) continue;
    VERNIER_ASSIGN_OR_RETURN(auto estimator, kernels::Estimator::Create(metric.kind, schema.dim));
    for (const kernels::PointsView& chunk : chunks) estimator.Add(chunk);
    VERNIER_ASSIGN_OR_RETURN(metric, estimator.Fit());
  }
  return metrics;
}

}  // namespace

int64_t Snapshot::rows() const { return segments.empty() ? 0 : EndId(*segments.back().segment); }

int64_t Snapshot::device_bytes() const {
  int64_t bytes = 0;
  for (const auto& [segment, live] : segments) bytes += segment->bytes();
  return bytes;
}

std::vector<kernels::SegmentRows> Snapshot::Range(int64_t first, int64_t count) const {
  std::vector<kernels::SegmentRows> parts;
  for (const auto& [segment, live] : segments) {
    const int64_t begin = std::max(first, segment->first_id());
    const int64_t end = std::min(first + count, EndId(*segment));
    if (begin < end) parts.push_back({segment.get(), begin - segment->first_id(), end - begin});
  }
  return parts;
}

absl::Status Snapshot::CheckDefined(const kernels::Metric& metric) const {
  const auto undefined = kernels::FindUndefined(segments, metric);
  if (!undefined) return absl::OkStatus();
  const bool latitude = metric.kind == kernels::MetricKind::kHaversine;
  return absl::InvalidArgumentError(absl::StrCat("The metric is undefined at row ", undefined->id,
                                                 latitude ? ", column 0" : "", ": the point ",
                                                 std::string(undefined->reason), "."));
}

absl::Status Snapshot::Read(kernels::Engine& engine, std::span<const int64_t> ids,
                            std::span<std::byte> out) const {
  const int64_t row_bytes = schema->row_bytes();
  for (const auto& [segment, live] : segments) {
    std::vector<int64_t> rows;
    std::vector<int64_t> places;
    for (int64_t place = 0; place < std::ssize(ids); ++place) {
      if (ids[place] < segment->first_id() || ids[place] >= EndId(*segment)) continue;
      rows.push_back(ids[place] - segment->first_id());
      places.push_back(place);
    }
    if (rows.empty()) continue;
    if (rows.size() == ids.size()) return engine.Read(*segment, rows, out);

    std::vector<std::byte> values(rows.size() * row_bytes);
    VERNIER_RETURN_IF_ERROR(engine.Read(*segment, rows, values));
    for (int64_t i = 0; i < std::ssize(places); ++i) {
      std::copy_n(&values[i * row_bytes], row_bytes, &out[places[i] * row_bytes]);
    }
  }
  return absl::OkStatus();
}

absl::Status Snapshot::Append(kernels::Engine& engine,
                              std::span<const kernels::PointsView> chunks) {
  if (CountRows(chunks) == 0) return absl::OkStatus();
  if (std::ranges::any_of(metrics(), AwaitsEstimate)) {
    VERNIER_ASSIGN_OR_RETURN(fitted, Fit(*schema, chunks));
  }
  VERNIER_ASSIGN_OR_RETURN(
      auto segment,
      engine.Load(chunks, {.first_id = rows(), .metrics = metrics(), .box = schema->box}));
  segments.push_back({std::move(segment)});
  return absl::OkStatus();
}

int64_t CountRows(std::span<const kernels::PointsView> chunks) {
  int64_t rows = 0;
  for (const kernels::PointsView& chunk : chunks) rows += chunk.rows;
  return rows;
}

}  // namespace vernier::server
