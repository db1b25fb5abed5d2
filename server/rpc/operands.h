// What every kind of query has: two sides and a metric.
#pragma once

#include <cstdint>
#include <type_traits>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/engine.h"
#include "server/rpc/resources.h"
#include "server/rpc/side.h"
#include "server/scheduler/work.h"
#include "vernier/v1/queries.pb.h"

namespace vernier::server {

// The fields that the query requests share.
struct OperandFields {
  template <typename Request>
  explicit OperandFields(const Request& request)
      : data(request.data()),
        queries(request.has_queries() ? request.queries() : request.data()),
        metric(request.has_metric() ? &request.metric() : nullptr),
        filter(request.has_filter() ? &request.filter() : nullptr),
        priority(request.priority()) {
    if constexpr (std::is_same_v<Request, v1::MatrixRequest>) {
      lists_points = true;
    } else {
      constexpr int kFewIds = 1024;
      const auto& denied = request.denied_per_query();
      lists_points =
          denied.size() > 1 ||
          (!denied.empty() && denied[0].ids_size() + denied[0].string_ids_size() > kFewIds);
    }
  }

  // Gives `origin` the request's set and priority.
  absl::Status Classify(Origin& origin) const;

  // Whether opening the query may wait for the device, or take long.
  bool Blocks(const Catalog& catalog) const;

  const v1::Side& data;
  const v1::Side& queries;
  const v1::Metric* metric;  // Null for the default.
  const v1::Filter* filter;  // Null for none.
  v1::Priority priority;
  bool lists_points;  // Whether it takes a pass over the data, or over many denied ids.
};

// Two sides that fit each other and the metric. They borrow from the request.
struct Operands {
  enum class Use : uint8_t { kSearch, kMatrix };

  // Makes the checks that need no pass over the points.
  static absl::StatusOr<Operands> Open(const OperandFields& fields, const Resources& resources);

  // Checks the points, and makes the data resident and filtered. The engine can then take them on
  // trust.
  absl::Status Prepare(Use use, const Resources& resources);

  v1::ReplyHeader Header() const;

  Side data;
  Side queries;
  bool same_ids = false;  // Whether an id means the same point on both sides.
  kernels::Metric metric;
  std::vector<double> box;
  const v1::Filter* filter = nullptr;
};

}  // namespace vernier::server
