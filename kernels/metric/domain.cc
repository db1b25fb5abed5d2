#include "kernels/metric/domain.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/metric/formula.h"
#include "kernels/metric/invalid.h"

namespace vernier::kernels {
namespace {

absl::Status CheckBox(const Metric& metric, int dim, std::span<const double> box) {
  if (std::ssize(box) != dim) {
    return Invalid("The periodic box has %d lengths; give one for each of the %d dimensions.",
                   box.size(), dim);
  }
  for (int axis = 0; axis < dim; ++axis) {
    // Half of a normal length is exact.
    const double length = box[axis];
    if (length < 0 || (length != 0 && !std::isnormal(length / 2))) {
      return Invalid(
          "The periodic box has length %g on axis %d; give a positive finite length, or 0 for an "
          "axis that does not wrap.",
          length, axis);
    }
  }
  if (FormulaOf(metric, box.data()).transform != Transform::kWrap) {
    return absl::InvalidArgumentError(
        "A periodic box needs the euclidean, sqeuclidean, cityblock, chebyshev or minkowski "
        "metric.");
  }
  return absl::OkStatus();
}

absl::Status CheckWhitening(const Metric& metric, int dim) {
  const bool diagonal = metric.kind == MetricKind::kStandardizedEuclidean;
  const char* need = diagonal ? "Standardised Euclidean needs variances"
                              : "Mahalanobis needs an inverse covariance";
  if (metric.whitening == nullptr || metric.whitening->diagonal() != diagonal) {
    return Invalid("%s.", need);
  }
  if (metric.whitening->dim() != dim) {
    return Invalid("%s for %d dimensions, not for %d.", need, dim, metric.whitening->dim());
  }
  return absl::OkStatus();
}

// The name of a metric that divides by a row's spread, or null.
const char* NameIfCentred(MetricKind kind) {
  if (kind == MetricKind::kCorrelation) return "Correlation";
  return kind == MetricKind::kSpearman ? "Spearman" : nullptr;
}

constexpr DefectSet kNotFinite = 1;
constexpr DefectSet kNegative = 2;
constexpr DefectSet kZeroRow = 4;
constexpr DefectSet kConstantRow = 8;
constexpr DefectSet kPastPole = 16;

constexpr int kValuesPerTask = 1 << 18;

constexpr auto kIsNotFinite = []<typename T>(T value) {
  return !(std::abs(value) <= std::numeric_limits<T>::max());
};
constexpr auto kIsNegative = [](auto value) { return value < 0; };

template <typename T>
DefectSet Inspect(std::span<const T> row) {
  // Counting has no early exit, so it vectorises.
  DefectSet defects = std::ranges::count_if(row, kIsNotFinite) > 0 ? kNotFinite : 0;
  if (std::ranges::count_if(row, kIsNegative) > 0) defects |= kNegative;
  if (std::ranges::all_of(row, [&](T value) { return value == row[0]; })) {
    defects |= row[0] == 0 ? kConstantRow | kZeroRow : kConstantRow;
  }
  if (std::abs(row[0]) > 90) defects |= kPastPole;
  return defects;
}

}  // namespace

absl::Status CheckSpace(const Metric& metric, int dim, std::span<const double> box) {
  if (dim < 1 || dim > kMaxDimension) {
    return Invalid("The dimension is %d; it must be from 1 to %d.", dim, kMaxDimension);
  }
  if (metric.kind == MetricKind::kMinkowski && !(metric.p >= kMinMinkowskiP)) {
    return Invalid("Minkowski's p is %g; it must be at least %g.", metric.p, kMinMinkowskiP);
  }
  if (metric.kind == MetricKind::kHaversine && dim != 2) {
    return Invalid("Haversine needs 2 dimensions, latitude and longitude, not %d.", dim);
  }
  if (const char* name = NameIfCentred(metric.kind); name != nullptr && dim < 2) {
    return Invalid("%s needs at least 2 dimensions.", name);
  }
  if (IsWhitened(metric.kind)) {
    if (absl::Status status = CheckWhitening(metric, dim); !status.ok()) return status;
  }
  return box.empty() ? absl::OkStatus() : CheckBox(metric, dim, box);
}

DefectSet DefectsFor(const Metric& metric) {
  if (metric.kind == MetricKind::kCosine) return kNotFinite | kZeroRow;
  if (metric.kind == MetricKind::kJensenShannon) return kNotFinite | kNegative | kZeroRow;
  if (metric.kind == MetricKind::kHaversine) return kNotFinite | kPastPole;
  return NameIfCentred(metric.kind) != nullptr ? kNotFinite | kConstantRow : kNotFinite;
}

std::string_view Explain(DefectSet defects) {
  if ((defects & kNotFinite) != 0) return "has a value that is not finite";
  if ((defects & kNegative) != 0) return "has a value below zero";
  if ((defects & kZeroRow) != 0) return "is all zeros";
  return (defects & kConstantRow) != 0 ? "is constant" : "has a latitude outside -90 to 90";
}

void Defects::Add(PointsView points) {
  if (points.rows == 0) return;
  const int64_t first = std::ssize(rows_);
  rows_.resize(first + points.rows);
  WithType(points.type, [&]<typename T>(T) {
    const auto values = [&](int64_t row) { return std::span(points.Row<T>(row), points.dim); };
    const auto inspect = [&](const tbb::blocked_range<int64_t>& range) {
      for (int64_t row = range.begin(); row < range.end(); ++row) {
        rows_[first + row] = Inspect(values(row));
      }
    };
    const tbb::blocked_range<int64_t> all(0, points.rows, CeilDiv(kValuesPerTask, points.dim));
    all.is_divisible() ? tbb::parallel_for(all, inspect) : inspect(all);

    for (int64_t row = 0; row < points.rows; ++row) {
      if ((rows_[first + row] & ~noted_) != 0) NoteFirsts(first + row, values(row));
    }
  });
}

template <typename T>
void Defects::NoteFirsts(int64_t number, std::span<const T> row) {
  const auto note = [&](DefectSet defect, std::optional<Cell>& first, auto cell) {
    if (first || (rows_[number] & defect) == 0) return;
    first = {number, static_cast<int>(cell - row.begin()), *cell};
  };
  note(kNotFinite, not_finite_, std::ranges::find_if(row, kIsNotFinite));
  note(kNegative, negative_, std::ranges::find_if(row, kIsNegative));
  note(kZeroRow, zero_row_, row.begin());
  note(kConstantRow, constant_row_, row.begin());
  note(kPastPole, past_pole_, row.begin());
  noted_ |= rows_[number];
}

absl::Status Defects::Check(const Metric& metric) const {
  if (not_finite_) {
    return Invalid("The value at row %d, column %d is %g; every value must be finite.",
                   not_finite_->row, not_finite_->column, not_finite_->value);
  }
  if (metric.kind == MetricKind::kCosine && zero_row_) {
    return Invalid("Cosine is undefined on row %d, which is all zeros.", zero_row_->row);
  }
  if (metric.kind == MetricKind::kJensenShannon && negative_) {
    return Invalid("The value at row %d, column %d is %g; Jensen-Shannon takes none below zero.",
                   negative_->row, negative_->column, negative_->value);
  }
  if (metric.kind == MetricKind::kJensenShannon && zero_row_) {
    return Invalid("Jensen-Shannon is undefined on row %d, which is all zeros.", zero_row_->row);
  }
  if (const char* name = NameIfCentred(metric.kind); name != nullptr && constant_row_) {
    return Invalid("%s is undefined on row %d, which is constant at %g.", name, constant_row_->row,
                   constant_row_->value);
  }
  if (metric.kind == MetricKind::kHaversine && past_pole_) {
    return Invalid(
        "The latitude at row %d, column 0 is %.17g; it must be from -90 to 90. Give latitude "
        "first, then longitude.",
        past_pole_->row, past_pole_->value);
  }
  return absl::OkStatus();
}

}  // namespace vernier::kernels
