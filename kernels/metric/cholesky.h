// The factorisation of a positive definite matrix, on the host.
#pragma once

#include <optional>
#include <span>
#include <vector>

namespace vernier::kernels {

// A = L L', with L lower triangular. Matrices are square and row-major.
class Cholesky {
 public:
  // Factors the symmetric part of a finite `matrix`, in quadruple precision: however
  // ill-conditioned A is, the only error in Factor() that counts is its rounding to float64.
  Cholesky(std::span<const double> matrix, int dim);

  // The first column at which A stops being positive definite, or at which its condition passes
  // about 1e12. If there is one, nothing else may be called.
  std::optional<int> dependent_column() const { return dependent_column_; }

  // The trace of the inverse of A, once A is scaled to a unit diagonal.
  double condition() const { return static_cast<double>(condition_); }

  std::vector<double> Factor() const;   // L.
  std::vector<double> Inverse() const;  // Of A; exactly symmetric.

 private:
  // Fills in that row of the inverse of L, from the rows above it.
  void InvertRow(int row);

  int dim_;
  std::vector<long double> factor_;
  std::vector<long double> inverse_factor_;
  long double condition_ = 0;
  std::optional<int> dependent_column_;
};

}  // namespace vernier::kernels
