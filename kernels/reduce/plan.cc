#include "kernels/reduce/plan.h"

#include <algorithm>
#include <vector>

#include "kernels/scoring.h"

namespace vernier::kernels {

ReduceMethod ChooseMethod(std::span<const LiveSegment> set, const Metric& metric,
                          Reduction reduction, DataType query_type) {
  const Segment& segment = *set.front().segment;
  const Formula formula = FormulaOf(metric, segment.half_box());
  if (reduction == Reduction::kFarthest || formula.fold != Fold::kSquares ||
      formula.transform == Transform::kWrap) {
    return ReduceMethod::kScores;
  }
  if (formula.finish == Finish::kNone || formula.finish == Finish::kHalve) {
    return ReduceMethod::kSquares;
  }
  const bool narrow =
      query_type == DataType::kFloat32 && std::ranges::all_of(set, [](const LiveSegment& part) {
        return part.segment->type() == DataType::kFloat32;
      });
  if (!narrow || formula.transform != Transform::kNone || formula.finish != Finish::kRoot) {
    return ReduceMethod::kScores;
  }
  if (reduction != Reduction::kSums && segment.dim() <= kMaxFarFieldDim) {
    return ReduceMethod::kFarField;
  }
  return segment.dim() <= kMaxRootsDim ? ReduceMethod::kRoots : ReduceMethod::kScores;
}

ReduceResult ReduceSet(Device& device, std::span<const LiveSegment> set, const Metric& metric,
                       Reduction reduction, const ReduceQueries& queries) {
  const Scoring scoring(device, metric, *set.front().segment);
  const ScoredRows scored_queries = scoring.RowsOf(queries.points);
  ReduceJob job{.reduction = reduction,
                .method = ChooseMethod(set, metric, reduction, queries.points.type),
                .formula = scoring.formula(),
                .queries = {scored_queries.points, queries.excluded_ids}};
  std::vector<ScoredRows> scored;
  for (const auto& [segment, live] : set) {
    const PointsView points = scored.emplace_back(scoring.RowsOf(*segment)).points;
    job.targets.push_back({points, segment->first_id(), live ? live->data() : nullptr});
  }
  return device.Reduce(job);
}

}  // namespace vernier::kernels
