// What every kind of query has: two sides and a metric.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/engine.h"
#include "server/budget.h"
#include "server/catalog/catalog.h"
#include "server/options.h"
#include "server/rpc/side.h"
#include "server/scheduler/work.h"
#include "vernier/v1/queries.pb.h"

namespace vernier::server {

// What requests are answered with.
struct Resources {
  kernels::Engine& engine;
  Catalog& catalog;
  Budget& staging;
  SliceOptions slices;
};

// The fields that the query requests share.
struct OperandFields {
  template <typename Request>
  explicit OperandFields(const Request& request)
      : data(request.data()),
        queries(request.has_queries() ? request.queries() : request.data()),
        metric(request.has_metric() ? &request.metric() : nullptr),
        priority(request.priority()) {}

  // Gives `origin` the request's set and priority.
  absl::Status Classify(Origin& origin) const;

  // Whether making the Operands may wait for the device, or factor a matrix.
  bool Blocks() const {
    return data.has_points() || data.has_subset() || queries.has_subset() ||
           (metric != nullptr && !metric->inverse_covariance().empty());
  }

  const v1::Side& data;
  const v1::Side& queries;
  const v1::Metric* metric;  // Null for the default.
  v1::Priority priority;
};

// Two sides that fit each other and the metric. They borrow from the request.
struct Operands {
  enum class Use : uint8_t { kSearch, kMatrix };

  // Makes the checks that need no pass over the points.
  static absl::StatusOr<Operands> Open(const OperandFields& fields, const Resources& resources);

  // Checks the points, and makes the data resident. The engine can then take them on trust.
  absl::Status Prepare(Use use, const Resources& resources);

  v1::ReplyHeader Header() const;

  Side data;
  Side queries;
  bool same_ids = false;  // Whether an id means the same point on both sides.
  kernels::Metric metric;
  std::vector<double> box;
  Catalog::Version resident;  // The data, with their positions for ids.
};

}  // namespace vernier::server
