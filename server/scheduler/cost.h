// How much longer than usual a metric takes, so that its slices can be that much smaller.
#pragma once

#include <cstdint>

#include "kernels/metric/metric.h"

namespace vernier::server {

// Roughly, the time to measure a pair directly, over that of a Euclidean pair.
inline int64_t CostOf(const kernels::Metric& metric, int dim) {
  using enum kernels::MetricKind;
  switch (metric.kind) {
    case kMahalanobis:
      return 8 * int64_t{dim};  // A matrix multiplies each difference.
    case kMinkowski:
    case kJensenShannon:
    case kHaversine:
      return 64;
    case kCanberra:
    case kBrayCurtis:
    case kHamming:
    case kJaccard:
    case kDice:
    case kStandardizedEuclidean:
      return 8;
    default:
      return 1;
  }
}

}  // namespace vernier::server
