// The calls that search and measure. Those that manage sets are in client.cc.
#include <algorithm>

#include "client/client.h"
#include "client/internal/plan.h"
#include "client/internal/query_source.h"
#include "client/internal/wire.h"

namespace vernier {
namespace {

using internal::Place;

template <typename Response>
absl::StatusOr<NeighborBatch> ToLists(const std::shared_ptr<const Response>& response,
                                      const Place& place) {
  return internal::DecodeLists({response, &response->lists()}, place);
}

absl::StatusOr<CountBatch> ToCounts(const std::shared_ptr<const v1::RadiusResponse>& response,
                                    const Place& place) {
  return internal::DecodeCounts(response->counts(), place);
}

absl::StatusOr<std::vector<int64_t>> ToIds(
    const std::shared_ptr<const v1::RadiusResponse>& response, const Place& /*place*/) {
  return std::vector(response->reached().ids().begin(), response->reached().ids().end());
}

absl::StatusOr<MatrixBlock> ToBlock(const std::shared_ptr<const v1::MatrixResponse>& response,
                                    const Place& place) {
  return internal::DecodeMatrix(response, place);
}

v1::RadiusRequest RequestOf(const RadiusOptions& options, v1::RadiusForm form) {
  v1::RadiusRequest request;
  request.set_form(form);
  request.set_exclude_self(options.exclude_self);
  if (options.radius) request.set_radius(*options.radius);
  if (options.limit) request.set_limit(*options.limit);
  return request;
}

}  // namespace

Stream<NeighborBatch> Client::Nearest(const Side& data, const Side& queries,
                                      const NearestOptions& options) const {
  v1::NearestRequest request;
  request.set_k(options.k);
  request.set_exclude_self(options.exclude_self);
  if (options.max_distance) request.set_max_distance(*options.max_distance);
  return Run(Plan(data, queries, options), std::move(request), ToLists<v1::NearestResponse>);
}

Stream<NeighborBatch> Client::Radius(const Side& data, const Side& queries,
                                     const RadiusOptions& options) const {
  const v1::RadiusForm form = options.distances ? v1::RADIUS_FORM_NEIGHBORS : v1::RADIUS_FORM_IDS;
  return Run(Plan(data, queries, options), RequestOf(options, form), ToLists<v1::RadiusResponse>);
}

Stream<CountBatch> Client::RadiusCounts(const Side& data, const Side& queries,
                                        const RadiusOptions& options) const {
  return Run(Plan(data, queries, options), RequestOf(options, v1::RADIUS_FORM_COUNTS), ToCounts);
}

absl::StatusOr<std::vector<int64_t>> Client::RadiusUnion(const Side& data, const Side& queries,
                                                         const RadiusOptions& options) const {
  internal::Query query = Plan(data, queries, options);
  query.needs_one_version = true;
  std::vector<int64_t> ids;
  for (const auto& more : Run(std::move(query), RequestOf(options, v1::RADIUS_FORM_UNION), ToIds)) {
    if (!more.ok()) return more.status();
    ids.insert(ids.end(), more->begin(), more->end());
  }
  // Each request's ids are in order, but those of several overlap.
  if (!std::ranges::is_sorted(ids)) std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

Stream<MatrixBlock> Client::Matrix(const Side& data, const Side& queries,
                                   const MatrixOptions& options) const {
  internal::Query query = Plan(data, queries, options);
  query.needs_one_version = true;
  v1::MatrixRequest request;
  if (options.type) request.set_result_type(internal::Encode(*options.type));
  request.set_paired(options.paired);
  request.set_similarity(options.similarity);
  return Run(std::move(query), std::move(request), ToBlock);
}

}  // namespace vernier
