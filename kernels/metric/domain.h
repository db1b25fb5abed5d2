// Where each metric is defined.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "kernels/metric/metric.h"
#include "kernels/points.h"

namespace vernier::kernels {

// INVALID_ARGUMENT unless `metric` is defined in `dim` dimensions and in the periodic `box`, which
// is empty or holds one length for each axis, 0 where the axis does not wrap.
absl::Status CheckSpace(const Metric& metric, int dim, std::span<const double> box);

// What about one row some metric is undefined on, as a set of bits.
using DefectSet = uint8_t;

// The defects that `metric` is undefined on.
DefectSet DefectsFor(const Metric& metric);

// One of `defects`, which are not none, as what is said of a point: "is all zeros".
std::string_view Explain(DefectSet defects);

// The first row of each kind that some metric is undefined on. One pass over the rows answers for
// every metric, so a request may name any metric long after its rows have left the host.
class Defects {
 public:
  // Inspects `points`, numbering them after the rows added before.
  void Add(PointsView points);

  // INVALID_ARGUMENT, naming the row and the column, if `metric` is undefined on a row.
  absl::Status Check(const Metric& metric) const;

  std::span<const DefectSet> rows() const { return rows_; }

 private:
  struct Cell {
    int64_t row;
    int column;
    double value;
  };

  template <typename T>
  void NoteFirsts(int64_t number, std::span<const T> row);

  std::vector<DefectSet> rows_;
  DefectSet noted_ = 0;
  std::optional<Cell> not_finite_;
  std::optional<Cell> negative_;
  std::optional<Cell> zero_row_;
  std::optional<Cell> constant_row_;
  std::optional<Cell> past_pole_;
};

}  // namespace vernier::kernels
