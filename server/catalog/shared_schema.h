// Counts a schema's large parts in the host's memory.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "server/budget.h"
#include "server/catalog/schema.h"
#include "server/status_macros.h"

namespace vernier::server {

// Reserves for the box and for the metrics' parameters, given or still to be estimated, until the
// schema's last holder lets go.
inline absl::StatusOr<std::shared_ptr<const Schema>> Share(Schema schema, Budget& host) {
  int64_t values = std::ssize(schema.box);
  for (const kernels::Metric& metric : schema.metrics) {
    const int64_t columns = metric.kind == kernels::MetricKind::kMahalanobis ? schema.dim : 1;
    if (IsWhitened(metric.kind)) values += 2 * columns * schema.dim;  // With their weights.
  }
  VERNIER_ASSIGN_OR_RETURN(Budget::Lease lease, host.Reserve(values * sizeof(double)));
  const auto both =
      std::make_shared<std::pair<Schema, Budget::Lease>>(std::move(schema), std::move(lease));
  return std::shared_ptr<const Schema>(both, &both->first);
}

}  // namespace vernier::server
