#include "kernels/scoring.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace vernier::kernels {

PreparedBatch::PreparedBatch(Device& device, std::span<const PointsView> parts,
                             const Formula& formula) {
  batch.formula = formula;
  batch.single = formula.transform == Transform::kNone &&
                 std::ranges::all_of(
                     parts, [](const PointsView& part) { return part.type == DataType::kFloat32; });
  batch.width = formula.Width(parts.front().dim);
  for (const PointsView& part : parts) batch.size += static_cast<int32_t>(part.rows);
  queries = {device, int64_t{batch.size} * batch.width};
  batch.queries = queries.data();
  double* end = queries.data();
  for (const PointsView& part : parts) {
    device.Prepare(part, formula, end);
    end += part.rows * batch.width;
  }
}

Scoring::Scoring(Device& device, const Metric& metric, const Segment& segment)
    : device_(device),
      metric_(metric),
      weights_(IsWhitened(metric.kind) ? Array<double>::CopyOf(device, metric.whitening->weights())
                                       : Array<double>()),
      formula_(FormulaOf(metric, segment.half_box(), weights_.data())) {}

PreparedBatch Scoring::Prepare(std::span<const PointsView> parts) const {
  std::vector<ScoredRows> scored;
  std::vector<PointsView> views;
  for (const PointsView& part : parts) views.push_back(scored.emplace_back(RowsOf(part)).points);
  return {device_, views, formula_};
}

ScoredRows Scoring::RowsOf(PointsView points) const {
  if (metric_.kind != MetricKind::kSpearman) return {points};
  Array<float> ranks(device_, points.rows * points.dim);
  device_.Rank(points, ranks.data());
  return {{ranks.data(), DataType::kFloat32, points.rows, points.dim}, nullptr, std::move(ranks)};
}

ScoredRows Scoring::RowsOf(const Segment& segment) const {
  const Segment* resident = Resident(segment);
  if (resident == nullptr) return RowsOf(segment.points());
  return {resident->points(), resident->IndexFor(formula_)};
}

ScoredRows Scoring::RowsOf(const Segment& segment, int64_t first, int64_t count) const {
  const Segment* resident = Resident(segment);
  if (resident == nullptr) return RowsOf(segment.points().Slice(first, count));
  return {resident->points().Slice(first, count)};
}

const Segment* Scoring::Resident(const Segment& segment) const {
  return metric_.kind == MetricKind::kSpearman ? segment.ranked() : &segment;
}

}  // namespace vernier::kernels
