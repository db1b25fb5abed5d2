// The metrics, as callers name them.
#pragma once

#include <cstdint>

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
};

// Below this, the 1/p-th power magnifies rounding past the score's tolerance.
inline constexpr double kMinMinkowskiP = 0.1;

struct Metric {
  MetricKind kind = MetricKind::kEuclidean;
  double p = 2;  // Minkowski's exponent, which may be infinite. Other kinds ignore it.

  friend bool operator==(const Metric&, const Metric&) = default;
};

}  // namespace vernier::kernels
