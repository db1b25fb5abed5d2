// Where each metric is defined.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "absl/status/status.h"
#include "kernels/metric/metric.h"
#include "kernels/points.h"

namespace vernier::kernels {

// INVALID_ARGUMENT unless `metric` is defined in `dim` dimensions and in the periodic `box`, which
// is empty or holds one length for each axis, 0 where the axis does not wrap.
absl::Status CheckSpace(const Metric& metric, int dim, std::span<const double> box);

// The first row of each kind that some metric is undefined on. One pass over the rows answers for
// every metric, so a request may name any metric long after its rows have left the host.
class Defects {
 public:
  // Inspects `points`, numbering them after the rows added before.
  void Add(PointsView points);

  // INVALID_ARGUMENT, naming the row and the column, if `metric` is undefined on a row.
  absl::Status Check(const Metric& metric) const;

 private:
  struct Cell {
    int64_t row;
    int column;
    double value;
  };

  template <typename T>
  void Inspect(std::span<const T> row);

  int64_t rows_ = 0;
  std::optional<Cell> not_finite_;
  std::optional<Cell> negative_;
  std::optional<Cell> zero_row_;
  std::optional<Cell> constant_row_;
  std::optional<Cell> past_pole_;
};

}  // namespace vernier::kernels
