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

Answers SearchSegment(Device& device, const Scoring& scoring, const LiveSegment& part,
                      const Batch& batch) {
  const Segment& segment = *part.segment;
  const ScoredRows scored = scoring.RowsOf(segment);
  Target target{scored.points, segment.first_id(), part.live ? part.live->data() : nullptr};
  Bitmap first_copies;
  if (segment.copies().size() > 0 && batch.goal == Goal::kList && !batch.reaches.any_resumes &&
      !part.live) {
    // That keeps one more than the longest list, in case a query excludes one.
    first_copies = device.FirstCopies(segment.copies(), batch.reaches.max_limit);
    target.live = first_copies.data();
  }
  return scored.index != nullptr ? scored.index->Search(device, target, batch)
                                 : device.SearchDirect(target, batch, {});
}

}  // namespace

SetAnswers SearchSet(Device& device, std::span<const LiveSegment> set, const Metric& metric,
                     Goal goal, std::span<const PointsView> queries,
                     std::span<const Reach> reaches) {
  const Scoring scoring(device, metric, *set.front().segment);
  PreparedBatch prepared = scoring.Prepare(queries);
  Batch& batch = prepared.batch;
  batch.goal = goal;
  int64_t rows = 0;
  for (const LiveSegment& part : set) rows += part.segment->rows();
  batch.reaches = Summarize(reaches, rows);
  const auto each = Array<Reach>::CopyOf(device, reaches.size() > 1 ? reaches : reaches.first(0));
  batch.reaches.each = each.data();

  SetAnswers answers;
  for (const LiveSegment& part : set) {
    Answers found = SearchSegment(device, scoring, part, batch);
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
