#include "server/rpc/operands.h"

#include <cstddef>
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
constexpr size_t kSmallFilterBytes = 4096;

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

bool OperandFields::Blocks(const Catalog& catalog) const {
  if (lists_points || !data.has_set() || !queries.has_points() ||
      (metric != nullptr && !metric->inverse_covariance().empty())) {
    return true;
  }
  if (filter == nullptr) return false;
  // A write may still come between this and the opening, which then waits for one small copy.
  const absl::StatusOr<Version> set = catalog.Find(data.set());
  return filter->ByteSizeLong() > kSmallFilterBytes || (set.ok() && !IsCached(*filter, **set));
}

absl::StatusOr<Operands> Operands::Open(const OperandFields& fields, const Resources& resources) {
  VERNIER_ASSIGN_OR_RETURN(Side data, Side::Open(fields.data, "data", nullptr, resources));
  VERNIER_ASSIGN_OR_RETURN(Side queries,
                           Side::Open(fields.queries, "queries", data.set(), resources));
  if (queries.dim() != data.dim()) {
    return Error(v1::ERROR_REASON_DIMENSION_MISMATCH, "The queries have dimension ", queries.dim(),
                 ", and must have the data's, which is ", data.dim(), ".");
  }

  const Version set = data.set() ? data.set() : queries.set();
  const bool same_ids = &fields.data == &fields.queries || (set && data.set() == queries.set());
  Operands operands = {std::move(data), std::move(queries), same_ids};
  if (set) operands.box = set->schema->box;
  operands.filter = fields.filter;
  VERNIER_ASSIGN_OR_RETURN(operands.metric,
                           ParseQueryMetric(fields.metric, set.get(), operands.data.dim()));
  VERNIER_RETURN_IF_ERROR(
      Defined(kernels::CheckSpace(operands.metric, operands.data.dim(), operands.box), "metric"));
  return operands;
}

absl::Status Operands::Prepare(Use use, const Resources& resources) {
  if (!data.set()) VERNIER_RETURN_IF_ERROR(data.CheckDefined(metric, resources.engine));
  std::vector<kernels::Metric> indexes;
  if (use == Use::kSearch && queries.count() >= kQueriesWorthAnIndex) indexes.push_back(metric);
  VERNIER_RETURN_IF_ERROR(data.Load(std::move(indexes), box, filter, resources));
  VERNIER_RETURN_IF_ERROR(use == Use::kSearch ? data.Restrict(resources.engine)
                                              : data.List(resources.staging));
  if (data.set()) VERNIER_RETURN_IF_ERROR(data.CheckDefined(metric, resources.engine));
  VERNIER_RETURN_IF_ERROR(queries.List(resources.staging));
  return queries.CheckDefined(metric, resources.engine);
}

v1::ReplyHeader Operands::Header() const {
  v1::ReplyHeader header;
  if (data.set()) header.set_data_version(data.set()->version);
  if (queries.set()) header.set_queries_version(queries.set()->version);
  if (data.set()) header.set_data_uid(data.set()->schema->uid);
  if (queries.set()) header.set_queries_uid(queries.set()->schema->uid);
  header.set_data_count(data.count());
  header.set_query_count(queries.count());
  return header;
}

}  // namespace vernier::server
