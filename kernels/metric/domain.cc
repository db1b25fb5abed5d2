#include "kernels/metric/domain.h"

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

void Defects::Add(PointsView points) {
  WithType(points.type, [&]<typename T>(T) {
    for (int64_t row = 0; row < points.rows; ++row, ++rows_) {
      Inspect(std::span(points.Row<T>(row), points.dim));
    }
  });
}

template <typename T>
void Defects::Inspect(std::span<const T> row) {
  const auto note = [&](std::optional<Cell>& first, auto cell) {
    if (!first) first = {rows_, static_cast<int>(cell - row.begin()), *cell};
  };
  const auto not_finite = [](T value) {
    return !(std::abs(value) <= std::numeric_limits<T>::max());
  };
  // Counting has no early exit, so it vectorises.
  if (std::ranges::count_if(row, not_finite) > 0) {
    note(not_finite_, std::ranges::find_if(row, not_finite));
  }
  const auto negative = [](T value) { return value < 0; };
  if (!negative_ && std::ranges::count_if(row, negative) > 0) {
    note(negative_, std::ranges::find_if(row, negative));
  }
  if (std::ranges::all_of(row, [&](T value) { return value == row[0]; })) {
    note(constant_row_, row.begin());
    if (row[0] == 0) note(zero_row_, row.begin());
  }
  if (std::abs(row[0]) > 90) note(past_pole_, row.begin());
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
