// The ways to measure between points.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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
  kSpearman,
  kCanberra,
  kBrayCurtis,
  kJensenShannon,
  kHamming,
  kJaccard,
  kDice,
  kStandardizedEuclidean,
  kMahalanobis,
};

// Whether the kind takes variances or an inverse covariance.
constexpr bool IsFitted(MetricKind kind) {
  return kind == MetricKind::kStandardizedEuclidean || kind == MetricKind::kMahalanobis;
}

struct Metric {
  MetricKind kind = MetricKind::kEuclidean;
  std::optional<double> p;  // Minkowski's exponent, which no other kind takes.

  // A schema gives a fitted kind its parameters, or has them estimated once, from the set's first
  // write that has rows. A query that gives none takes its set's.
  std::vector<double> variances;           // For kStandardizedEuclidean: one for each axis.
  std::vector<double> inverse_covariance;  // For kMahalanobis: row after row.
  bool estimate = false;

  friend bool operator==(const Metric&, const Metric&) = default;
};

// Whether a fitted metric leaves its parameters to a set.
inline bool LacksParameters(const Metric& metric) {
  return IsFitted(metric.kind) && metric.variances.empty() && metric.inverse_covariance.empty();
}

// Reads SciPy's name for a metric, or another usual one, in any letter case. An exponent follows a
// colon: "cosine", "L2", "minkowski:3". INVALID_ARGUMENT, listing the names, for anything else.
absl::StatusOr<Metric> ParseMetric(std::string_view text);

// The form that ParseMetric reads, which leaves out the parameters of a fitted kind.
std::string NameOf(const Metric& metric);

}  // namespace vernier
