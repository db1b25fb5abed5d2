// The ways to measure between points.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace vernier {

// The definitions are SciPy's, and smaller is always nearer.
enum class MetricKind : uint8_t {
  kEuclidean,
  kSquaredEuclidean,
  kCityblock,
  kChebyshev,
  kMinkowski,
  kCosine,
  kCorrelation,
  kDot,        // -a.b
  kHaversine,  // Rows are (latitude, longitude) in degrees; distances are metres.
};

struct Metric {
  MetricKind kind = MetricKind::kEuclidean;
  std::optional<double> p;  // Minkowski's exponent, which no other kind takes.

  friend bool operator==(const Metric&, const Metric&) = default;
};

// Reads SciPy's name for a metric, or another usual one, in any letter case. An exponent follows a
// colon: "cosine", "L2", "minkowski:3". INVALID_ARGUMENT, listing the names, for anything else.
absl::StatusOr<Metric> ParseMetric(std::string_view text);

// The form that ParseMetric reads.
std::string NameOf(const Metric& metric);

}  // namespace vernier
