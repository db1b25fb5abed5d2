// Between the library's types and the API's messages.
#pragma once

#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "client/metric.h"
#include "client/points.h"
#include "client/query.h"
#include "client/reductions.h"
#include "client/results.h"
#include "client/sets.h"
#include "vernier/v1/queries.pb.h"
#include "vernier/v1/reductions.pb.h"
#include "vernier/v1/sets.pb.h"

namespace vernier::internal {

// INVALID_ARGUMENT unless `points` are whole rows of a dimension that the API takes.
absl::Status CheckShape(PointsView points);

v1::DataType Encode(DataType type);
v1::Reduction Encode(Reduction reduction);
void Encode(PointsView points, v1::Points& out);
void Encode(const Metric& metric, v1::Metric& out);
void Encode(const Schema& schema, v1::Schema& out);
void Encode(const Side& side, v1::Side& out);  // Any side but Self.

SetInfo Decode(const v1::PointSet& set);

// Where one message of a reply stands in a call that may take several requests.
struct Place {
  ReplyInfo info;
  int64_t first_query = 0;  // Of the message's request.
  bool paired = false;      // Whether the requests divide the data as they do the queries.
};

absl::Status Malformed();  // DATA_LOSS.

// Malformed() if the message contradicts itself.
absl::StatusOr<NeighborBatch> DecodeLists(std::shared_ptr<const v1::NeighborLists> lists,
                                          const Place& place);
absl::StatusOr<CountBatch> DecodeCounts(const v1::NeighborCounts& counts, const Place& place);
MatrixBlock DecodeMatrix(std::shared_ptr<const v1::MatrixResponse> block, const Place& place);
absl::StatusOr<ReducedBatch> DecodeReduced(const v1::ReducedQueries& reduced, bool of_sums,
                                           const Place& place);
ReducedTotal DecodeTotal(const v1::ReducedTotal& total, const Place& place);

}  // namespace vernier::internal
