#include "kernels/metric/whitening.h"

#include <cmath>

#include "kernels/metric/cholesky.h"
#include "kernels/metric/invalid.h"
#include "kernels/points.h"

namespace vernier::kernels {
namespace {

// Relative to the two diagonal entries. It lets through an inverse computed in float32.
constexpr double kMostAsymmetry = 1e-4;

absl::Status CheckSymmetric(std::span<const double> matrix, int dim) {
  const auto at = [&](int row, int column) { return matrix[row * dim + column]; };
  for (int i = 0; i < dim * dim; ++i) {
    if (std::isfinite(matrix[i])) continue;
    return Invalid("The inverse covariance is %g at row %d, column %d; every value must be finite.",
                   matrix[i], i / dim, i % dim);
  }
  for (int i = 0; i < dim; ++i) {
    for (int j = 0; j < i; ++j) {
      const double scale = std::sqrt(std::abs(at(i, i))) * std::sqrt(std::abs(at(j, j)));
      if (std::abs(at(i, j) - at(j, i)) <= kMostAsymmetry * scale) continue;
      return Invalid(
          "The inverse covariance is not symmetric positive definite: it is %g at row %d, column "
          "%d, and %g across the diagonal.",
          at(i, j), i, j, at(j, i));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Whitening>> Whitening::FromVariances(
    std::vector<double> variances) {
  if (variances.empty() || variances.size() > kMaxDimension) {
    return Invalid("There are %d variances; give one for each dimension.", variances.size());
  }
  const int dim = static_cast<int>(variances.size());
  std::vector<double> weights(dim);
  for (int column = 0; column < dim; ++column) {
    const double variance = variances[column];
    if (variance <= 0 || !std::isfinite(variance)) {
      return Invalid("The variance of column %d is %g; it must be positive and finite.", column,
                     variance);
    }
    weights[column] = 1 / std::sqrt(variance);
  }
  return std::make_shared<const Whitening>(
      Whitening(dim, true, std::move(variances), std::move(weights), 0x1p-52));
}

absl::StatusOr<std::shared_ptr<const Whitening>> Whitening::FromInverseCovariance(
    std::vector<double> matrix) {
  const int dim = static_cast<int>(std::sqrt(matrix.size()));
  if (dim < 1 || dim > kMaxMahalanobisDimension || int64_t{dim} * dim != std::ssize(matrix)) {
    return Invalid(
        "The inverse covariance has %d values; give a square matrix of 1 to %d dimensions.",
        matrix.size(), kMaxMahalanobisDimension);
  }
  if (absl::Status status = CheckSymmetric(matrix, dim); !status.ok()) return status;
  const Cholesky cholesky(matrix, dim);
  if (const std::optional<int> column = cholesky.dependent_column()) {
    return Invalid(
        "The inverse covariance is not symmetric positive definite, or is too nearly singular: it "
        "fails at column %d.",
        *column);
  }
  // The error is within (dim + 1) 2^-53 of abs(W) abs(x), and x is the inverse of W times W x.
  const double rounding = (dim + 1) * 0x1p-53 * std::sqrt(dim * cholesky.condition());
  return std::make_shared<const Whitening>(
      Whitening(dim, false, std::move(matrix), cholesky.Factor(), rounding));
}

}  // namespace vernier::kernels
