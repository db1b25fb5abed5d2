#include "server/catalog/filter.h"

#include <algorithm>
#include <memory>
#include <span>
#include <utility>

#include "kernels/row_mask.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

using kernels::RowMask;

RowMask WithAnyOf(std::span<const std::string_view> labels, const Tags& tags, int64_t rows) {
  RowMask mask(rows, false);
  for (const std::string_view label : labels) tags.Mark(label, mask);
  return mask;
}

RowMask Among(std::span<const int64_t> ids, const kernels::Segment& segment) {
  RowMask mask(segment.rows(), false);
  for (const int64_t id : ids) {
    if (const std::optional<int64_t> row = segment.ids().RowOf(id)) mask.Set(*row);
  }
  return mask;
}

RowMask Passing(const Filter& filter, const kernels::LiveSegment& part, const Tags& tags) {
  const int64_t rows = part.segment->rows();
  if (filter.all_labels.size() > kMaxLabelsPerPoint) return {rows, false};
  RowMask mask = part.Mask();
  if (!filter.any_labels.empty()) mask &= WithAnyOf(filter.any_labels, tags, rows);
  for (const std::string_view& label : filter.all_labels)
    mask &= WithAnyOf({&label, 1}, tags, rows);
  if (!filter.no_labels.empty()) mask -= WithAnyOf(filter.no_labels, tags, rows);
  if (filter.allowed) mask &= Among(*filter.allowed, *part.segment);
  if (!filter.denied.empty()) mask -= Among(filter.denied, *part.segment);
  return mask;
}

}  // namespace

absl::StatusOr<Version> Select(const Snapshot& set, Filter filter, kernels::Engine& engine) {
  // Each label can cost a pass over the rows, so none is taken twice.
  for (auto* labels : {&filter.any_labels, &filter.all_labels, &filter.no_labels}) {
    std::ranges::sort(*labels);
    labels->erase(std::ranges::unique(*labels).begin(), labels->end());
  }
  auto view = std::make_shared<Snapshot>(set);
  for (size_t index = 0; index < set.segments.size(); ++index) {
    VERNIER_RETURN_IF_ERROR(
        view->Restrict(engine, index, Passing(filter, set.segments[index], *set.tags[index])));
  }
  return view;
}

}  // namespace vernier::server
