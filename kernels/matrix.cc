#include "kernels/matrix.h"

#include "kernels/scoring.h"
#include "kernels/tile/pairs.h"
#include "kernels/tile/step.h"

namespace vernier::kernels {

bool WriteMatrix(Device& device, const Metric& metric, PointsView rows, const SegmentRows& columns,
                 const MatrixForm& form, std::byte* out) {
  const Scoring scoring(device, metric, *columns.segment);
  const Formula& formula = scoring.formula();
  const ScoredRows scored = scoring.RowsOf(*columns.segment, columns.first, columns.count);
  const auto overflowed = Array<uint32_t>::Zeros(device, 1);
  const Entries entries{form, out, form.paired ? 1 : columns.count, overflowed.data()};

  const bool as_given =
      HasStep(formula) && formula.transform == Transform::kNone && rows.type == scored.points.type;
  const bool single = rows.type == DataType::kFloat32 && form.type == DataType::kFloat32;
  const int widest_tile = single ? 8 * kMaxTileWidth : kMaxTileWidth;
  if (as_given && rows.dim > (form.paired ? kShortRow : widest_tile)) {
    device.WriteLongRows(rows, scored.points, formula, entries);
  } else {
    const PreparedBatch prepared = scoring.Prepare({&rows, 1});
    const PairBlock block{.batch = prepared.batch,
                          .members = {.size = prepared.batch.size},
                          .points = scored.points,
                          .paired = form.paired,
                          .rough = !form.paired};
    // Ranks may have to be made for the purpose, so there a few rows must do.
    const int64_t all = columns.segment->rows();
    const int64_t around = metric.kind == MetricKind::kSpearman ? Min<int64_t>(all, 15) : all;
    device.WriteBlock(block, scoring.RowsOf(*columns.segment, 0, around).points, entries);
  }
  return overflowed.Read(0) == 0;
}

}  // namespace vernier::kernels
