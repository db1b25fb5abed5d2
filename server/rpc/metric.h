// Metrics: checked on their way in, and described on their way out.
//
// A metric of a whitened kind that has no whitening stands for parameters that its set estimates.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "kernels/metric/metric.h"
#include "server/catalog/snapshot.h"
#include "vernier/v1/points.pb.h"

namespace vernier::server {

// The next metric of `schema`, which has its dimension, its box and the metrics before this one.
absl::StatusOr<kernels::Metric> ParseSchemaMetric(const v1::Metric& metric, const Schema& schema);

// The metric of a query, with all its parameters. `set` supplies those that `metric` leaves out, or
// the whole metric if that is null. `set` may be null too.
absl::StatusOr<kernels::Metric> ParseQueryMetric(const v1::Metric* metric, const Snapshot* set,
                                                 int dim);

// How much a description says of variances and inverse covariances.
enum class Parameters : uint8_t { kOmit, kInclude };

v1::Metric ToProto(const kernels::Metric& metric, Parameters parameters);

}  // namespace vernier::server
