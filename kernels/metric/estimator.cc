#include "kernels/metric/estimator.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "kernels/metric/cholesky.h"
#include "kernels/metric/invalid.h"

namespace vernier::kernels {
namespace {

// A block is added up in float64, which vectorises, and joins the total in extended precision.
constexpr int64_t kBlockRows = 64;
constexpr int64_t kMostBlockValues = 1 << 20;

}  // namespace

absl::StatusOr<Estimator> Estimator::Create(MetricKind kind, int dim) {
  const int most = kind == MetricKind::kMahalanobis ? kMaxMahalanobisDimension : kMaxDimension;
  if (dim < 1 || dim > most) {
    return Invalid("The dimension is %d; for this metric it must be from 1 to %d.", dim, most);
  }
  return Estimator(kind, dim);
}

Estimator::Estimator(MetricKind kind, int dim) : kind_(kind), dim_(dim), varies_(dim) {
  moments_.means.resize(dim);
  moments_.products.resize(diagonal() ? dim : dim * dim);
}

template <typename Body>
void Estimator::ForEachProduct(const Body& body) const {
  if (diagonal()) {
    for (int i = 0; i < dim_; ++i) body(i, i, i);
    return;
  }
  for (int i = 0; i < dim_; ++i) {
    for (int j = 0; j <= i; ++j) body(i, j, i * dim_ + j);
  }
}

void Estimator::Add(PointsView points) {
  if (first_row_.empty() && points.rows > 0) {
    for (int i = 0; i < dim_; ++i) first_row_.push_back(points.At(0, i));
  }
  for (int64_t row = 0; row < points.rows; ++row) {
    for (int i = 0; i < dim_; ++i) {
      if (block_.emplace_back(points.At(row, i) - first_row_[i]) != 0) varies_[i] = 1;
    }
    if (std::ssize(block_) >= std::min(kBlockRows * dim_, kMostBlockValues)) {
      Absorb(std::exchange(block_, {}), moments_);
    }
  }
}

// Takes the block's moments about its own means, then joins them as Chan, Golub and LeVeque do.
void Estimator::Absorb(std::vector<double> block, Moments& moments) const {
  const int64_t rows = std::ssize(block) / dim_;
  if (rows == 0) return;
  std::vector<double> means(dim_);
  for (int64_t row = 0; row < rows; ++row) {
    for (int i = 0; i < dim_; ++i) means[i] += block[row * dim_ + i];
  }
  for (double& mean : means) mean /= static_cast<double>(rows);
  std::vector<double> products(moments.products.size());
  for (int64_t row = 0; row < rows; ++row) {
    double* values = &block[row * dim_];
    for (int i = 0; i < dim_; ++i) values[i] -= means[i];
    ForEachProduct([&](int i, int j, int at) { products[at] += values[i] * values[j]; });
  }

  const long double share = static_cast<long double>(rows) / (moments.rows + rows);
  const auto shift = [&](int i) { return means[i] - moments.means[i]; };
  ForEachProduct([&](int i, int j, int at) {
    moments.products[at] += products[at] + shift(i) * shift(j) * share * moments.rows;
  });
  for (int i = 0; i < dim_; ++i) moments.means[i] += shift(i) * share;
  moments.rows += rows;
}

absl::StatusOr<Metric> Estimator::Fit() const {
  Moments moments = moments_;
  Absorb(block_, moments);
  const int least_rows = diagonal() ? 2 : dim_ + 1;
  if (moments.rows < least_rows) {
    return Invalid("Estimating %s takes at least %d rows, not %d.",
                   diagonal() ? "variances" : "a covariance that is not singular", least_rows,
                   moments.rows);
  }
  std::vector<double> covariance(moments.products.size());
  ForEachProduct([&](int i, int j, int at) {
    covariance[at] = static_cast<double>(moments.products[at] / (moments.rows - 1));
    if (i != j) covariance[j * dim_ + i] = covariance[at];
  });
  for (int column = 0; column < dim_; ++column) {
    const double variance = covariance[diagonal() ? column : column * dim_ + column];
    if (varies_[column] == 0) {
      return Invalid("The variance of column %d is 0, as it is constant at %g; leave it out.",
                     column, first_row_[column]);
    }
    if (!std::isnormal(variance)) {
      return Invalid("The variance of column %d is out of the range of float64; scale it.", column);
    }
  }

  if (!diagonal()) {
    const Cholesky cholesky(covariance, dim_);
    if (const std::optional<int> column = cholesky.dependent_column()) {
      return Invalid(
          "The covariance is singular: column %d is a linear function of those before it, or very "
          "nearly; leave it out.",
          *column);
    }
    covariance = cholesky.Inverse();
  }
  auto whitening = diagonal() ? Whitening::FromVariances(std::move(covariance))
                              : Whitening::FromInverseCovariance(std::move(covariance));
  if (!whitening.ok()) return whitening.status();
  return Metric{.kind = kind_, .whitening = *std::move(whitening)};
}

}  // namespace vernier::kernels
