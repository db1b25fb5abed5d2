// The parameters of standardised Euclidean and Mahalanobis distance.
#pragma once

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace vernier::kernels {

// A score takes dim^2 / 2 steps, and a matrix of this order fills half of a reply message.
inline constexpr int kMaxMahalanobisDimension = 256;

// The linear map W for which the distance from a to b is |W (a - b)|. Immutable.
class Whitening {
 public:
  // For standardised Euclidean. INVALID_ARGUMENT, naming the column, unless each variance is
  // positive and finite.
  static absl::StatusOr<std::shared_ptr<const Whitening>> FromVariances(
      std::vector<double> variances);

  // For Mahalanobis, from a row-major square matrix. INVALID_ARGUMENT unless it is symmetric and
  // positive definite. A computed inverse is seldom symmetric to the last bit, and need not be.
  static absl::StatusOr<std::shared_ptr<const Whitening>> FromInverseCovariance(
      std::vector<double> matrix);

  int dim() const { return dim_; }
  bool diagonal() const { return diagonal_; }  // Whether it was made from variances.

  // The variances or the inverse covariance, bit for bit as given.
  std::span<const double> parameters() const { return parameters_; }

  // The diagonal of W; or all of W, which is upper triangular, column by column.
  std::span<const double> weights() const { return weights_; }

  // A bound on the error of W x computed in float64 from a rounded x, relative to |W x|.
  double rounding() const { return rounding_; }

  friend bool operator==(const Whitening&, const Whitening&) = default;

 private:
  Whitening(int dim, bool diagonal, std::vector<double> parameters, std::vector<double> weights,
            double rounding)
      : dim_(dim),
        diagonal_(diagonal),
        parameters_(std::move(parameters)),
        weights_(std::move(weights)),
        rounding_(rounding) {}

  int dim_;
  bool diagonal_;
  std::vector<double> parameters_;
  std::vector<double> weights_;
  double rounding_;
};

}  // namespace vernier::kernels
