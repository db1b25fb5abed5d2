// How a request comes by its metric's formula, and by the rows that the formula applies to.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/batch.h"
#include "kernels/device.h"
#include "kernels/memory.h"
#include "kernels/metric/formula.h"
#include "kernels/metric/metric.h"
#include "kernels/points.h"
#include "kernels/segment.h"

namespace vernier::kernels {

// Transforms the rows of `parts`, which are on the device, into one array that `batch` points to.
struct PreparedBatch {
  PreparedBatch(Device& device, std::span<const PointsView> parts, const Formula& formula);

  Batch batch;
  Array<double> queries;
};

// Rows as a formula takes them: the caller's own, or for Spearman their ranks.
struct ScoredRows {
  PointsView points;
  const Index* index = nullptr;  // Over `points`. Null if direct tiles serve them.
  Array<float> ranks;            // Holds `points`, if they were made for this request.
};

// A metric, made ready for one request on one device. It must outlive its formula's use.
class Scoring {
 public:
  // `segment` is any of the set, and gives the periodic box.
  Scoring(Device& device, const Metric& metric, const Segment& segment);

  const Formula& formula() const { return formula_; }

  // `parts` and `points` are on the device, as the caller gave them.
  PreparedBatch Prepare(std::span<const PointsView> parts) const;
  ScoredRows RowsOf(PointsView points) const;
  ScoredRows RowsOf(const Segment& segment) const;
  ScoredRows RowsOf(const Segment& segment, int64_t first, int64_t count) const;  // No index.

 private:
  // The segment whose rows the formula applies to, or null if they must be ranked first.
  const Segment* Resident(const Segment& segment) const;

  Device& device_;
  Metric metric_;
  Array<double> weights_;
  Formula formula_;
};

}  // namespace vernier::kernels
