#include "kernels/search.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "kernels/loose/job.h"
#include "kernels/loose/plan.h"
#include "kernels/set.h"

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

// Points `summary` at `reaches`, and returns the copy on the device that it then needs.
Array<Reach> Upload(Device& device, std::span<const Reach> reaches, Reaches& summary) {
  auto each = Array<Reach>::CopyOf(device, reaches.size() > 1 ? reaches : reaches.first(0));
  summary.each = each.data();
  summary.common = reaches.front();
  return each;
}

// The same reaches, for a kernel that takes row numbers for `ids`.
std::vector<Reach> InRows(std::span<const Reach> reaches, const RowIds& ids) {
  std::vector<Reach> in_rows(reaches.begin(), reaches.end());
  for (Reach& reach : in_rows) {
    reach.excluded_id = ids.RowOf(reach.excluded_id).value_or(kNoId);
    if (reach.resumes()) reach.after.id = ids.LastRowUpTo(reach.after.id);
  }
  return in_rows;
}

// One batch's search of one set.
class SetSearch {
 public:
  SetSearch(Device& device, const Scoring& scoring, const Batch& batch,
            std::span<const Reach> reaches, const Denials& denials)
      : device_(device),
        scoring_(scoring),
        batch_(batch),
        reaches_(reaches),
        denials_(denials),
        denied_starts_(Array<int64_t>::CopyOf(device, denials.starts())),
        denied_ids_(Array<int64_t>::CopyOf(device, denials.ids())) {}

  SetAnswers Run(std::span<const LiveSegment> set) {
    const std::vector<bool> is_loose = ChooseLoose(set, batch_, device_.LooseValues());
    LooseJob loose = NewLooseJob();
    std::vector<ScoredRows> loose_rows;
    std::optional<Answers> merged;
    SetAnswers answers;
    for (size_t i = 0; i < set.size(); ++i) {
      const LiveSegment& part = set[i];
      const bool indexed = !is_loose[i] && part.count() > 0;
      if (batch_.goal == Goal::kMark) {
        const int64_t words = CeilDiv(part.segment->rows(), 32);
        answers.marks.push_back(indexed ? Mark(part) : Array<uint32_t>::Zeros(device_, words));
      } else if (indexed) {
        Answers found = ListAndCount(part);
        merged = merged ? device_.Merge(batch_, *merged, found) : std::move(found);
      }
      if (!is_loose[i]) continue;
      LoosePart rows = Loosen(part, loose_rows.emplace_back(scoring_.RowsOf(*part.segment)));
      if (batch_.goal == Goal::kMark) rows.marks = answers.marks.back().data();
      loose.Add(rows);
    }
    if (merged) answers.merged = *std::move(merged);
    if (loose.size > 0) device_.SearchLoose(loose, answers.merged);
    return answers;
  }

 private:
  static Target TargetOf(const LiveSegment& part, const ScoredRows& scored) {
    return {scored.points, part.segment->first_id(), part.live ? part.live->data() : nullptr,
            part.count()};
  }

  static LoosePart Loosen(const LiveSegment& part, const ScoredRows& scored) {
    return {.target = TargetOf(part, scored),
            .ids = part.segment->listed_ids(),
            .rows = part.live ? part.live->rows() : nullptr,
            .size = static_cast<int32_t>(LooseSize(part))};
  }

  LooseJob NewLooseJob() const {
    return {.batch = batch_, .denied = {denied_starts_.data(), denied_ids_.data()}};
  }

  // Runs `job` on just these `rows` of `part`.
  void ScoreOnly(std::span<const int32_t> rows, LoosePart part, LooseJob job, Answers& answers) {
    const auto list = Array<int32_t>::CopyOf(device_, rows);
    part.rows = list.data();
    part.size = static_cast<int32_t>(list.size());
    job.Add(part);
    device_.SearchLoose(job, answers);
  }

  // Calls visit(query, row) for each live row of `part` that each query denies.
  template <typename Visit>
  void ForEachDenied(const LiveSegment& part, const Visit& visit) const {
    if (denials_.empty()) return;
    for (int32_t query = 0; query < batch_.size; ++query) {
      for (const int64_t id : denials_.Of(query)) {
        const std::optional<int64_t> row = part.segment->ids().RowOf(id);
        if (row && part.IsLive(*row)) visit(query, static_cast<int32_t>(*row));
      }
    }
  }

  // Takes no account of denied ids.
  Answers SearchIndex(const LiveSegment& part, const ScoredRows& scored) {
    const Segment& segment = *part.segment;
    Target target = TargetOf(part, scored);
    Array<uint32_t> first_copies;
    if (segment.copies().rows.size() > 0 && batch_.goal == Goal::kList &&
        !batch_.reaches.any_resumes) {
      // That keeps one more than the longest list, in case a query excludes one.
      first_copies = device_.FirstCopies(segment.copies(), target, batch_.reaches.max_limit);
      target.live = first_copies.data();
    }

    const bool gaps = !segment.ids().dense();
    Batch batch = batch_;
    Array<Reach> in_rows;
    if (gaps && (batch.reaches.any_excludes || batch.reaches.any_resumes)) {
      in_rows = Upload(device_, InRows(reaches_, segment.ids()), batch.reaches);
    }
    Answers found = scored.index != nullptr ? scored.index->Search(device_, target, batch)
                                            : device_.SearchDirect(target, batch, {});
    if (gaps && Lists(batch.goal)) device_.NameRows(segment.listed_ids(), found);
    return found;
  }

  Answers ListAndCount(const LiveSegment& part) {
    const ScoredRows scored = scoring_.RowsOf(*part.segment);
    Answers found = SearchIndex(part, scored);
    if (Counts(batch_.goal)) UncountDenied(part, scored, found);
    return found;
  }

  void UncountDenied(const LiveSegment& part, const ScoredRows& scored, Answers& found) {
    std::vector<int32_t> queries;
    std::vector<int32_t> rows;
    ForEachDenied(part, [&](int32_t query, int32_t row) {
      queries.push_back(query);
      rows.push_back(row);
    });
    if (rows.empty()) return;
    const auto owners = Array<int32_t>::CopyOf(device_, queries);
    LooseJob job{.batch = batch_, .uncount_for = owners.data()};
    job.batch.goal = Goal::kCount;
    ScoreOnly(rows, Loosen(part, scored), job, found);
  }

  // A mark does not say whose it is. So the index sees only the rows that no query denies, and the
  // others are scored against every query.
  Array<uint32_t> Mark(const LiveSegment& part) {
    const ScoredRows scored = scoring_.RowsOf(*part.segment);
    if (denials_.empty()) return SearchIndex(part, scored).marks;
    RowMask undisputed = part.Mask();
    std::vector<int32_t> disputed;
    ForEachDenied(part, [&](int32_t /*query*/, int32_t row) {
      if (undisputed.Test(row)) disputed.push_back(row);
      undisputed.Clear(row);
    });
    const auto live = std::make_shared<const Bitmap>(device_, std::move(undisputed));
    Answers found = SearchIndex({part.segment, live}, scored);
    LoosePart rows = Loosen(part, scored);
    rows.marks = found.marks.data();
    if (!disputed.empty()) ScoreOnly(disputed, rows, NewLooseJob(), found);
    return std::move(found.marks);
  }

  Device& device_;
  const Scoring& scoring_;
  const Batch& batch_;
  std::span<const Reach> reaches_;
  const Denials& denials_;
  Array<int64_t> denied_starts_;
  Array<int64_t> denied_ids_;
};

}  // namespace

SetAnswers SearchSet(Device& device, std::span<const LiveSegment> set, const Metric& metric,
                     Goal goal, std::span<const PointsView> queries, std::span<const Reach> reaches,
                     const Denials& denials) {
  const Scoring scoring(device, metric, *set.front().segment);
  PreparedBatch prepared = scoring.Prepare(queries);
  Batch& batch = prepared.batch;
  batch.goal = goal;
  int64_t rows = 0;
  for (const LiveSegment& part : set) rows += part.segment->rows();
  batch.reaches = Summarize(reaches, rows);
  const Array<Reach> each = Upload(device, reaches, batch.reaches);
  return SetSearch(device, scoring, batch, reaches, denials).Run(set);
}

}  // namespace vernier::kernels
