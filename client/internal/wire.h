// Between the library's types and the API's messages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "absl/status/status.h"
#include "client/metric.h"
#include "client/points.h"
#include "client/query.h"
#include "client/reductions.h"
#include "client/results.h"
#include "client/sets.h"
#include "client/stats.h"
#include "vernier/v1/pipeline.pb.h"
#include "vernier/v1/sets.pb.h"
#include "vernier/v1/stats.pb.h"

namespace vernier::internal {

// INVALID_ARGUMENT unless `points` are whole rows of a dimension that the API takes.
absl::Status CheckShape(PointsView points);

v1::DataType Encode(DataType type);
v1::Priority Encode(Priority priority);
v1::Reduction Encode(Reduction reduction);
void Encode(PointsView points, v1::Points& out);
void Encode(const Metric& metric, v1::Metric& out);
void Encode(const Schema& schema, v1::Schema& out);
void Encode(const Side& side, v1::Side& out);  // Any side but Self.

SetInfo Decode(const v1::PointSet& set);
ServerStats Decode(const v1::GetStatsResponse& stats);

// Where one message of a reply stands in a call that may take several requests.
struct Place {
  ReplyInfo info;
  int64_t first_query = 0;  // Of the message's request.
  bool paired = false;      // Whether the requests divide the data as they do the queries.
};

absl::Status Malformed();  // DATA_LOSS.

// Whether an optional field has either no values or one for each of `count` things.
template <typename Field>
bool Parallel(const Field& field, size_t count) {
  return field.empty() || static_cast<size_t>(field.size()) == count;
}

template <typename T>
std::span<const T> SpanOf(const google::protobuf::RepeatedField<T>& field) {
  return {field.data(), static_cast<size_t>(field.size())};
}

template <typename T, typename Values>
void Append(std::vector<T>& all, const Values& more) {
  if constexpr (std::is_trivial_v<T>) {
    all.insert(all.end(), more.data(), more.data() + more.size());  // As one copy.
  } else {
    all.insert(all.end(), more.begin(), more.end());
  }
}

const v1::NeighborLists& ListsOf(const v1::TaggedAnswer& answer);

// These are Malformed() if the message contradicts itself. What they give views the message.
absl::Status CheckLists(const v1::NeighborLists& lists);
absl::StatusOr<NeighborBatch> DecodeLists(const v1::TaggedAnswer& answer, const Place& place);
absl::StatusOr<CountBatch> DecodeCounts(const v1::TaggedAnswer& answer, const Place& place);
absl::StatusOr<MatrixBlock> DecodeMatrix(const v1::TaggedAnswer& answer, const Place& place);
absl::StatusOr<ReducedBatch> DecodeReduced(const v1::ReducedQueries& reduced, bool of_sums,
                                           const Place& place);
ReducedTotal DecodeTotal(const v1::ReducedTotal& total, const Place& place);

}  // namespace vernier::internal
