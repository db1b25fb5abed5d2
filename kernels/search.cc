#include "kernels/search.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace vernier::kernels {
namespace {

Reaches Summarize(std::span<const Reach> reaches, int64_t rows) {
  Reaches summary{.common = reaches.front()};
  int64_t limits = 0;
  for (const Reach& reach : reaches) {
    const int64_t limit = std::min(reach.limit, rows);
    limits += limit;
    summary.max_limit = std::max(summary.max_limit, limit);
    summary.any_resumes |= reach.resumes();
    summary.any_excludes |= reach.excluded_id != kNoId;
  }
  summary.mean_limit = CeilDiv(limits, std::ssize(reaches));
  return summary;
}

}  // namespace

PreparedBatch::PreparedBatch(Device& device, std::span<const PointsView> parts,
                             const Formula& formula) {
  batch.formula = formula;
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

SetAnswers SearchSet(Device& device, std::span<const LiveSegment> set, const Metric& metric,
                     Goal goal, std::span<const PointsView> queries,
                     std::span<const Reach> reaches) {
  PreparedBatch prepared(device, queries, set.front().segment->FormulaOf(metric));
  Batch& batch = prepared.batch;
  batch.goal = goal;
  int64_t rows = 0;
  for (const LiveSegment& part : set) rows += part.segment->rows();
  batch.reaches = Summarize(reaches, rows);
  const auto each = Array<Reach>::CopyOf(device, reaches.size() > 1 ? reaches : reaches.first(0));
  batch.reaches.each = each.data();

  SetAnswers answers;
  for (const LiveSegment& part : set) {
    const Segment& segment = *part.segment;
    const Target target{segment.points(), segment.first_id(),
                        part.live ? part.live->data() : nullptr};
    const Index* index = segment.IndexFor(batch.formula);
    Answers found = index != nullptr ? index->Search(device, target, batch)
                                     : device.SearchDirect(target, batch, {});
    if (goal == Goal::kMark) {
      answers.marks.push_back(std::move(found.marks));
    } else {
      answers.merged =
          &part == set.data() ? std::move(found) : device.Merge(batch, answers.merged, found);
    }
  }
  return answers;
}

}  // namespace vernier::kernels
