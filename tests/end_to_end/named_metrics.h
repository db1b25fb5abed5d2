// Metrics as a request spells them, beside what the oracle takes.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "kernels/metric/metric.h"

namespace vernier::test {

using NamedMetrics = std::vector<std::pair<std::string, kernels::Metric>>;

// The norms, the products and haversine.
inline NamedMetrics BasicMetrics() {
  using kernels::MetricKind;
  return {
      {"EUCLIDEAN", {MetricKind::kEuclidean}},
      {"SQEUCLIDEAN", {MetricKind::kSquaredEuclidean}},
      {"CITYBLOCK", {MetricKind::kCityblock}},
      {"CHEBYSHEV", {MetricKind::kChebyshev}},
      {"MINKOWSKI p: 3", {MetricKind::kMinkowski, 3}},
      {"COSINE", {MetricKind::kCosine}},
      {"CORRELATION", {MetricKind::kCorrelation}},
      {"DOT", {MetricKind::kDot}},
      {"HAVERSINE", {MetricKind::kHaversine}},
  };
}

}  // namespace vernier::test
