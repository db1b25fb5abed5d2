// Fits the parameters of standardised Euclidean and Mahalanobis distance to rows.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/metric/metric.h"
#include "kernels/metric/whitening.h"
#include "kernels/points.h"

namespace vernier::kernels {

// Estimates variances or a covariance, with n - 1, in one pass. The estimate is as accurate far
// from the origin as near it, and its bits do not depend on how the rows were cut into chunks.
class Estimator {
 public:
  // IsWhitened(kind) must hold. INVALID_ARGUMENT if the kind does not reach `dim` dimensions.
  static absl::StatusOr<Estimator> Create(MetricKind kind, int dim);

  // Takes in finite rows of that dimension, which are on the host.
  void Add(PointsView points);

  // The metric, fitted to the rows so far. INVALID_ARGUMENT if they are too few; or, naming the
  // column, if one is constant, has a variance that float64 cannot hold, or makes the covariance
  // singular.
  absl::StatusOr<Metric> Fit() const;

 private:
  // Of rows less the first.
  struct Moments {
    int64_t rows = 0;
    std::vector<long double> means;
    // Sums of products about the means: the diagonal, or the lower triangle of a square.
    std::vector<long double> products;
  };

  Estimator(MetricKind kind, int dim);

  bool diagonal() const { return kind_ == MetricKind::kStandardizedEuclidean; }
  // Calls body(i, j, place in Moments::products) for each product that is kept.
  template <typename Body>
  void ForEachProduct(const Body& body) const;
  void Absorb(std::vector<double> block, Moments& moments) const;

  MetricKind kind_;
  int dim_;
  std::vector<uint8_t> varies_;  // For each column.
  std::vector<double> first_row_;
  std::vector<double> block_;  // Rows less the first, not yet in `moments_`.
  Moments moments_;
};

}  // namespace vernier::kernels
