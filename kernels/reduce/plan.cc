#include "kernels/reduce/plan.h"

#include <algorithm>

namespace vernier::kernels {

ReduceMethod ChooseMethod(std::span<const LiveSegment> set, const Metric& metric,
                          Reduction reduction, DataType query_type) {
  const Segment& segment = *set.front().segment;
  const Formula formula = segment.FormulaOf(metric);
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
  if (reduction == Reduction::kTotal && segment.dim() <= kMaxFarFieldDim) {
    return ReduceMethod::kFarField;
  }
  return segment.dim() <= kMaxRootsDim ? ReduceMethod::kRoots : ReduceMethod::kScores;
}

ReduceJob PlanReduction(std::span<const LiveSegment> set, const Metric& metric, Reduction reduction,
                        const ReduceQueries& queries) {
  ReduceJob job{.reduction = reduction,
                .method = ChooseMethod(set, metric, reduction, queries.points.type),
                .formula = set.front().segment->FormulaOf(metric),
                .queries = queries};
  for (const auto& [segment, live] : set) {
    job.targets.push_back({segment->points(), segment->first_id(), live ? live->data() : nullptr});
  }
  return job;
}

}  // namespace vernier::kernels
