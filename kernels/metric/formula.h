// A metric as kernels see it: a row transform, a step along each axis, and a finish.
#pragma once

#include <cstdint>

#include "kernels/metric/metric.h"
#include "kernels/portable.h"

namespace vernier::kernels {

enum class Transform : uint8_t {
  kNone,
  kWrap,         // Into the periodic box, centred on the origin.
  kNormalize,    // To unit length.
  kStandardize,  // To zero mean, then unit length.
  kSphere,       // From (latitude, longitude) to a unit vector in three dimensions.
};

// How the gaps along the axes combine.
enum class Fold : uint8_t {
  kSquares,
  kSum,
  kMax,
  kPowers,
  kProducts,
  // The rest take rows with no transform, and have no finish.
  kScaled,    // Each gap is multiplied by its weight,
  kWhitened,  // or all of them by a triangular matrix.
  kCanberra,
  kBrayCurtis,
  kJensenShannon,
  kHamming,
  kJaccard,
  kDice,
};

// What becomes of a sum of squares.
enum class Finish : uint8_t { kNone, kRoot, kHalve, kArc };

struct Formula {
  Transform transform = Transform::kNone;
  Fold fold = Fold::kSquares;
  Finish finish = Finish::kNone;
  double p = 2;
  const double* half_box = nullptr;      // On the device, for kWrap. Infinite on an open axis.
  const Whitening* whitening = nullptr;  // On the host, for kScaled and kWhitened.
  const double* weights = nullptr;       // Its weights, on the device.

  // Whether the distance grows with the gap along each axis and depends on nothing else, as the
  // tree needs.
  VERNIER_INLINE bool IsNorm() const { return fold < Fold::kProducts; }

  // The dimension of a transformed row.
  VERNIER_INLINE int Width(int dim) const { return transform == Transform::kSphere ? 3 : dim; }

  // Whether the order of a query's neighbours follows from a matrix product, as the scan needs.
  VERNIER_INLINE bool IsProduct() const {
    return fold == Fold::kProducts ||
           (fold == Fold::kSquares && transform != Transform::kWrap && finish != Finish::kArc);
  }
};

// For Spearman, the formula applies to the rows' ranks. Requests get theirs from Scoring.
inline Formula FormulaOf(const Metric& metric, const double* half_box,
                         const double* weights = nullptr) {
  const Transform place = half_box != nullptr ? Transform::kWrap : Transform::kNone;
  const auto norm = [&](double p) -> Formula {
    if (p == 2) return {place, Fold::kSquares, Finish::kRoot, p, half_box};
    if (p == 1) return {place, Fold::kSum, Finish::kNone, p, half_box};
    return {place, p == kInfinity ? Fold::kMax : Fold::kPowers, Finish::kNone, p, half_box};
  };
  switch (metric.kind) {
    case MetricKind::kEuclidean:
      return norm(2);
    case MetricKind::kSquaredEuclidean:
      return {place, Fold::kSquares, Finish::kNone, 2, half_box};
    case MetricKind::kCityblock:
      return norm(1);
    case MetricKind::kChebyshev:
      return norm(kInfinity);
    case MetricKind::kMinkowski:
      return norm(metric.p);
    case MetricKind::kCosine:
      return {Transform::kNormalize, Fold::kSquares, Finish::kHalve};
    case MetricKind::kCorrelation:
    case MetricKind::kSpearman:
      return {Transform::kStandardize, Fold::kSquares, Finish::kHalve};
    case MetricKind::kDot:
      return {Transform::kNone, Fold::kProducts};
    case MetricKind::kHaversine:
      return {Transform::kSphere, Fold::kSquares, Finish::kArc};
    case MetricKind::kCanberra:
      return {.fold = Fold::kCanberra};
    case MetricKind::kBrayCurtis:
      return {.fold = Fold::kBrayCurtis};
    case MetricKind::kJensenShannon:
      return {.fold = Fold::kJensenShannon};
    case MetricKind::kHamming:
      return {.fold = Fold::kHamming};
    case MetricKind::kJaccard:
      return {.fold = Fold::kJaccard};
    case MetricKind::kDice:
      return {.fold = Fold::kDice};
    case MetricKind::kStandardizedEuclidean:
      return {.fold = Fold::kScaled, .whitening = metric.whitening.get(), .weights = weights};
    case MetricKind::kMahalanobis:
      return {.fold = Fold::kWhitened, .whitening = metric.whitening.get(), .weights = weights};
  }
  return {};
}

}  // namespace vernier::kernels
