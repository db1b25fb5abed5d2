// The calls that search and measure. Those that manage sets are in client.cc.
#include <span>
#include <utility>
#include <variant>

#include "client/client.h"
#include "client/internal/collect.h"
#include "client/internal/collectors.h"
#include "client/internal/plan.h"
#include "client/internal/replies.h"
#include "client/internal/wire.h"

namespace vernier {
namespace {

using internal::ListCollector;
using internal::Plan;
using Context = std::shared_ptr<const internal::Context>;

// Only the server knows how long a radius list is, so its size is reckoned as if it were this long.
constexpr int64_t kUsualHits = 32;

double BytesOfLists(const Side& queries, int64_t hits) {
  return static_cast<double>(internal::CountListed(queries)) * static_cast<double>(hits) *
         (sizeof(int64_t) + sizeof(double));
}

Plan PlanOf(const Context& context, const Side& data, const Side& queries,
            const NearestOptions& options) {
  Plan plan = MakePlan(context, data, queries, options, &v1::TaggedQuery::mutable_nearest);
  v1::NearestRequest& request = *plan.request.mutable_nearest();
  request.set_k(options.k);
  if (options.max_distance) request.set_max_distance(*options.max_distance);
  return plan;
}

Plan PlanOf(const Context& context, const Side& data, const Side& queries,
            const RadiusOptions& options, v1::RadiusForm form = v1::RADIUS_FORM_NEIGHBORS) {
  Plan plan = MakePlan(context, data, queries, options, &v1::TaggedQuery::mutable_radius);
  plan.queries.radii = options.radii;
  v1::RadiusRequest& request = *plan.request.mutable_radius();
  request.set_form(form == v1::RADIUS_FORM_NEIGHBORS && !options.distances ? v1::RADIUS_FORM_IDS
                                                                           : form);
  if (options.radius) request.set_radius(*options.radius);
  if (options.limit) request.set_limit(*options.limit);
  return plan;
}

Plan PlanOf(const Context& context, const Side& data, const Side& queries,
            const MatrixOptions& options) {
  Plan plan = MakePlan(context, data, queries, options, &v1::TaggedQuery::mutable_matrix);
  v1::MatrixRequest& request = *plan.request.mutable_matrix();
  if (options.type) request.set_result_type(internal::Encode(*options.type));
  request.set_paired(options.paired);
  request.set_similarity(options.similarity);
  return plan;
}

}  // namespace

Stream<NeighborBatch> Client::Nearest(const Side& data, const Side& queries,
                                      const NearestOptions& options) const {
  return StreamOf(PlanOf(context_, data, queries, options), internal::DecodeLists);
}

absl::StatusOr<NeighborTable> Client::NearestTable(const Side& data, const Side& queries,
                                                   const NearestOptions& options,
                                                   NeighborTable recycled) const {
  return Await(PlanOf(context_, data, queries, options), ListCollector(std::move(recycled)),
               BytesOfLists(queries, options.k));
}

void Client::NearestAsync(const Side& data, const Side& queries, const NearestOptions& options,
                          Callback<NeighborTable> done) const {
  CallBack(PlanOf(context_, data, queries, options), ListCollector(), std::move(done));
}

Stream<NeighborBatch> Client::Radius(const Side& data, const Side& queries,
                                     const RadiusOptions& options) const {
  return StreamOf(PlanOf(context_, data, queries, options), internal::DecodeLists);
}

absl::StatusOr<NeighborTable> Client::RadiusTable(const Side& data, const Side& queries,
                                                  const RadiusOptions& options,
                                                  NeighborTable recycled) const {
  return Await(PlanOf(context_, data, queries, options), ListCollector(std::move(recycled)),
               BytesOfLists(queries, options.limit.value_or(kUsualHits)));
}

void Client::RadiusAsync(const Side& data, const Side& queries, const RadiusOptions& options,
                         Callback<NeighborTable> done) const {
  CallBack(PlanOf(context_, data, queries, options), ListCollector(), std::move(done));
}

Stream<CountBatch> Client::RadiusCounts(const Side& data, const Side& queries,
                                        const RadiusOptions& options) const {
  return StreamOf(PlanOf(context_, data, queries, options, v1::RADIUS_FORM_COUNTS),
                  internal::DecodeCounts);
}

void Client::RadiusCountsAsync(const Side& data, const Side& queries, const RadiusOptions& options,
                               Callback<CountBatch> done) const {
  CallBack(PlanOf(context_, data, queries, options, v1::RADIUS_FORM_COUNTS),
           internal::CountCollector(), std::move(done));
}

absl::StatusOr<IdList> Client::RadiusUnion(const Side& data, const Side& queries,
                                           const RadiusOptions& options) const {
  return Await(PlanOf(context_, data, queries, options, v1::RADIUS_FORM_UNION),
               internal::UnionCollector());
}

Stream<MatrixBlock> Client::Matrix(const Side& data, const Side& queries,
                                   const MatrixOptions& options) const {
  return StreamOf(PlanOf(context_, data, queries, options), internal::DecodeMatrix);
}

absl::StatusOr<MatrixLabels> Client::MatrixInto(const Side& data, const Side& queries,
                                                MatrixEntries entries,
                                                MatrixOptions options) const {
  const DataType type = entries.index() == 0 ? DataType::kFloat32 : DataType::kFloat64;
  if (options.type.value_or(type) != type) {
    return absl::InvalidArgumentError("the type of a matrix must be that of its memory");
  }
  options.type = type;
  const size_t bytes = std::visit([](auto out) { return out.size_bytes(); }, entries);
  return Await(PlanOf(context_, data, queries, options), internal::MatrixCollector(entries),
               static_cast<double>(bytes));
}

}  // namespace vernier
