#include "kernels/metric/cholesky.h"

#include <cmath>

namespace vernier::kernels {
namespace {

#ifdef __SIZEOF_FLOAT128__
using Quad = __float128;
#else
using Quad = long double;  // Which has quadruple precision on 64-bit Arm.
#endif

// Rounding A to float64 moves the scaled matrix's eigenvalues by up to dim * 2^-53, so past this a
// singular matrix could pass for a regular one.
constexpr long double kMostCondition = 0x1p40;

}  // namespace

Cholesky::Cholesky(std::span<const double> matrix, int dim)
    : dim_(dim), factor_(matrix.size()), inverse_factor_(matrix.size()) {
  // A = U D U' with a unit diagonal in U, which needs no square roots.
  std::vector<Quad> unit(matrix.size());
  std::vector<Quad> pivots(dim);
  std::vector<Quad> scaled(dim);  // The current row of U D.
  for (int i = 0; i < dim; ++i) {
    for (int j = 0; j <= i; ++j) {
      Quad rest = (Quad{matrix[i * dim + j]} + matrix[j * dim + i]) / 2;
      for (int k = 0; k < j; ++k) rest -= scaled[k] * unit[j * dim + k];
      scaled[j] = rest;
      unit[i * dim + j] = j < i ? rest / pivots[j] : 1;
    }
    pivots[i] = scaled[i];
    if (pivots[i] > 0) {
      for (int j = 0; j <= i; ++j) {
        factor_[i * dim + j] = static_cast<long double>(unit[i * dim + j]) *
                               std::sqrt(static_cast<long double>(pivots[j]));
      }
      InvertRow(i);
      for (int j = 0; j <= i; ++j) {
        const long double entry = inverse_factor_[i * dim + j];
        condition_ += entry * entry * matrix[j * dim + j];
      }
    }
    if (pivots[i] <= 0 || condition_ > kMostCondition) {
      dependent_column_ = i;
      return;
    }
  }
}

void Cholesky::InvertRow(int row) {
  for (int j = 0; j <= row; ++j) {
    long double rest = j == row ? 1 : 0;
    for (int k = j; k < row; ++k) rest -= factor_[row * dim_ + k] * inverse_factor_[k * dim_ + j];
    inverse_factor_[row * dim_ + j] = rest / factor_[row * dim_ + row];
  }
}

std::vector<double> Cholesky::Factor() const { return {factor_.begin(), factor_.end()}; }

std::vector<double> Cholesky::Inverse() const {
  std::vector<double> inverse(factor_.size());
  for (int i = 0; i < dim_; ++i) {
    for (int j = 0; j <= i; ++j) {
      long double sum = 0;
      for (int k = i; k < dim_; ++k) {
        sum += inverse_factor_[k * dim_ + i] * inverse_factor_[k * dim_ + j];
      }
      inverse[i * dim_ + j] = inverse[j * dim_ + i] = static_cast<double>(sum);
    }
  }
  return inverse;
}

}  // namespace vernier::kernels
