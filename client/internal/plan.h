// Client::Plan, for the files that define the queries.
#pragma once

#include <cstdint>
#include <type_traits>

#include "client/client.h"
#include "client/internal/query_source.h"

namespace vernier {

template <typename Options>
internal::Query Client::Plan(const Side& data, const Side& queries, const Options& options) const {
  internal::Query query = {.connection = connection_,
                           .data = data,
                           .queries = queries,
                           .metric = options.metric,
                           .deadline = Deadline(options.timeout),
                           .max_request_bytes = options_.max_request_bytes};
  if (const auto& metric = options.metric) {
    query.max_request_bytes -= int64_t{sizeof(double)} * (std::ssize(metric->variances) +
                                                          std::ssize(metric->inverse_covariance));
  }
  if constexpr (std::is_same_v<Options, RadiusOptions>) query.radii = options.radii;
  if constexpr (std::is_same_v<Options, MatrixOptions>) query.paired = options.paired;
  return query;
}

}  // namespace vernier
