// The metrics, as callers name them.
#pragma once

#include <cstdint>
#include <memory>

#include "kernels/metric/whitening.h"

namespace vernier::kernels {

enum class MetricKind : uint8_t {
  kEuclidean,
  kSquaredEuclidean,
  kCityblock,
  kChebyshev,
  kMinkowski,
  kCosine,
  kCorrelation,
  kDot,        // -a.b, so that smaller is nearer.
  kHaversine,  // Rows are (latitude, longitude) in degrees; distances are metres.
  kSpearman,
  kCanberra,
  kBrayCurtis,
  kJensenShannon,
  kHamming,
  kJaccard,  // This and the next take a row as the set of its columns that are not zero.
  kDice,
  kStandardizedEuclidean,
  kMahalanobis,
};

// Whether the kind needs a Whitening.
constexpr bool IsWhitened(MetricKind kind) {
  return kind == MetricKind::kStandardizedEuclidean || kind == MetricKind::kMahalanobis;
}

// Below this, the 1/p-th power magnifies rounding past the score's tolerance.
inline constexpr double kMinMinkowskiP = 0.1;

struct Metric {
  MetricKind kind = MetricKind::kEuclidean;
  double p = 2;  // Minkowski's exponent, which may be infinite. Other kinds ignore it.
  std::shared_ptr<const Whitening> whitening = nullptr;  // If IsWhitened(kind).

  // Compares parameters by value.
  friend bool operator==(const Metric& a, const Metric& b) {
    return a.kind == b.kind && a.p == b.p &&
           (a.whitening == b.whitening ||
            (a.whitening && b.whitening && *a.whitening == *b.whitening));
  }
};

}  // namespace vernier::kernels
