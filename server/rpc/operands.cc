#include "server/rpc/operands.h"

#include <functional>
#include <string>
#include <utility>

#include "kernels/metric/domain.h"
#include "server/rpc/errors.h"
#include "server/rpc/metric.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

// An index over points that serve one request costs some tens of passes over them.
constexpr int64_t kQueriesWorthAnIndex = 64;

}  // namespace

absl::Status OperandFields::Classify(Origin& origin) const {
  if (!v1::Priority_IsValid(priority)) {
    return InvalidField("priority must be a Priority, such as PRIORITY_LOW.");
  }
  if (priority == v1::PRIORITY_LOW) origin.priority = Priority::kLow;
  if (priority == v1::PRIORITY_HIGH) origin.priority = Priority::kHigh;
  origin.set = std::hash<std::string>()(data.has_subset() ? data.subset().set() : data.set());
  return absl::OkStatus();
}

absl::StatusOr<Operands> Operands::Open(const OperandFields& fields, const Resources& resources) {
  VERNIER_ASSIGN_OR_RETURN(
      Side data, Side::Open(fields.data, "data", resources.catalog, nullptr, resources.staging));
  VERNIER_ASSIGN_OR_RETURN(Side queries, Side::Open(fields.queries, "queries", resources.catalog,
                                                    data.set(), resources.staging));
  if (queries.dim() != data.dim()) {
    return Error(v1::ERROR_REASON_DIMENSION_MISMATCH, "The queries have dimension ", queries.dim(),
                 ", and must have the data's, which is ", data.dim(), ".");
  }

  const Catalog::Version set = data.set() ? data.set() : queries.set();
  const bool same_ids = &fields.data == &fields.queries || (set && data.set() == queries.set());
  Operands operands = {std::move(data), std::move(queries), same_ids};
  if (set) operands.box = set->schema->box;
  VERNIER_ASSIGN_OR_RETURN(operands.metric,
                           ParseQueryMetric(fields.metric, set.get(), operands.data.dim()));
  VERNIER_RETURN_IF_ERROR(
      Defined(kernels::CheckSpace(operands.metric, operands.data.dim(), operands.box), "metric"));
  return operands;
}

absl::Status Operands::Prepare(Use use, const Resources& resources) {
  std::vector<kernels::Metric> indexes;
  if (use == Use::kSearch) {
    data.SortById();  // The engine breaks ties by position.
    if (queries.count() >= kQueriesWorthAnIndex) indexes.push_back(metric);
  }
  VERNIER_RETURN_IF_ERROR(data.Fetch(metric, resources.engine, resources.staging));
  VERNIER_RETURN_IF_ERROR(queries.Fetch(metric, resources.engine, resources.staging));
  VERNIER_ASSIGN_OR_RETURN(resident, data.Resident(std::move(indexes), box, resources.engine));
  return absl::OkStatus();
}

v1::ReplyHeader Operands::Header() const {
  v1::ReplyHeader header;
  if (data.set()) header.set_data_version(data.set()->version);
  if (queries.set()) header.set_queries_version(queries.set()->version);
  header.set_data_count(data.count());
  header.set_query_count(queries.count());
  return header;
}

}  // namespace vernier::server
