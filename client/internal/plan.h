// A query as the library runs it, and the requests that it becomes.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/internal/context.h"
#include "client/internal/id_wire.h"
#include "client/internal/route.h"
#include "client/internal/split.h"
#include "client/internal/wire.h"
#include "client/query.h"
#include "vernier/v1/pipeline.pb.h"

namespace vernier::internal {

struct Plan {
  std::shared_ptr<const Context> context;
  Side data;
  Queries queries;
  absl::Time deadline;
  v1::TaggedQuery request;  // All but the data and the queries.
  absl::Status refusal;     // Of options that cannot be sent.

  Route MakeRoute(Route::Kind kind = Route::Kind::kQuery) const;

  // At least one part, each of which fits in a request.
  absl::StatusOr<std::vector<Part>> Split() const;

  // Makes `out`, which began as `request`, the request of one part.
  void Fill(const Part& part, v1::TaggedQuery& out) const;
};

// Takes the options that all queries have. `field` is that of the query's kind.
template <typename Options, typename Request>
Plan MakePlan(std::shared_ptr<const Context> context, const Side& data, const Side& queries,
              const Options& options, Request* (v1::TaggedQuery::*field)()) {
  const absl::Time deadline = context->Deadline(options.timeout);
  Plan plan = {std::move(context), data, {.side = queries}, deadline};
  Request& request = *(plan.request.*field)();
  request.set_priority(Encode(options.priority));
  if (options.metric) Encode(*options.metric, *request.mutable_metric());
  if (!options.filter.empty()) {
    plan.refusal = CheckFilter(options.filter);
    Encode(options.filter, *request.mutable_filter());
  }
  if constexpr (requires { options.exclude_self; }) {
    request.set_exclude_self(options.exclude_self);
    plan.queries.denied = options.denied_per_query;
  }
  return plan;
}

// ABORTED unless two replies come from the same versions of their sets.
absl::Status CheckSameVersions(const ReplyInfo& one, const ReplyInfo& other);

// Follows the replies to a call's requests, in their order.
class Cursor {
 public:
  // `query_count` is that of the whole call, or 0 to take it from the reply.
  Cursor(bool paired, int64_t query_count) : query_count_(query_count), place_{.paired = paired} {}

  const Place& place() const { return place_; }
  void StartRequest(int64_t first_query) { place_.first_query = first_query; }

  // Reads a message's header, if it has one. ABORTED if it names another version than the last.
  // It also fails if `route` finds that version too old.
  absl::Status Note(const v1::TaggedAnswer& answer, const Route& route);

  // Whether the reply has had all its answers. To gRPC, a message that cannot be parsed
  // is the end of the stream, and the status may still be OK.
  bool complete() const { return owed_ <= 0; }

  // The server numbers rows within a request, so this says where the request began.
  absl::Status Locate(const absl::Status& failure) const;

 private:
  int64_t query_count_;
  Place place_;
  bool has_header_ = false;
  int64_t owed_ = 0;  // By this reply: queries, or a matrix's entries.
};

}  // namespace vernier::internal
