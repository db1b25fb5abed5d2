#include "server/rpc/neighbor_query.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernels/set.h"
#include "server/rpc/errors.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

bool IsRadius(double radius, const kernels::Metric& metric) {
  return metric.kind == kernels::MetricKind::kDot ? !std::isnan(radius) : radius >= 0;
}

absl::Status BadRadius(const std::string& field, double radius) {
  return InvalidField(field, " is ", radius, ", and must be ",
                      std::isnan(radius) ? "a number." : "at least 0.");
}

absl::Status CheckRadii(std::span<const double> radii, const kernels::Metric& metric) {
  const auto bad =
      std::ranges::find_if_not(radii, [&](double each) { return IsRadius(each, metric); });
  if (bad == radii.end()) return absl::OkStatus();
  return BadRadius(absl::StrCat("radii[", bad - radii.begin(), "]"), *bad);
}

using IdLists = google::protobuf::RepeatedPtrField<v1::IdList>;

absl::Status ParseDenied(const IdLists& lists, NeighborQuery& query) {
  if (!lists.empty() && lists.size() != query.operands.queries.count()) {
    return InvalidField("denied_per_query has ", lists.size(), " lists; give none, or ",
                        query.operands.queries.count(), ", one for each query.");
  }
  for (const v1::IdList& list : lists) {
    VERNIER_ASSIGN_OR_RETURN(std::vector<int64_t> ids,
                             WireIds(list, "denied_per_query").Live(*query.operands.data.view()));
    std::ranges::sort(ids);
    ids.erase(std::ranges::unique(ids).begin(), ids.end());
    query.denied.push_back(std::move(ids));
  }
  return absl::OkStatus();
}

// Makes the checks that the requests share, and prepares the operands.
absl::Status Complete(NeighborQuery& query, const std::string& radius_field, const IdLists& denied,
                      const Resources& resources) {
  const kernels::Metric& metric = query.operands.metric;
  if (!IsRadius(query.radius, metric)) return BadRadius(radius_field, query.radius);
  VERNIER_RETURN_IF_ERROR(CheckRadii(query.radii, metric));
  if (query.exclude_self && !query.operands.same_ids) {
    return InvalidField(
        "exclude_self goes by id, so the queries must come from the data's set, or be absent.");
  }
  VERNIER_RETURN_IF_ERROR(query.operands.Prepare(Operands::Use::kSearch, resources));
  return ParseDenied(denied, query);
}

absl::Status CheckForm(const v1::RadiusRequest& request) {
  if (!v1::RadiusForm_IsValid(request.form())) {
    return InvalidField("form must be a RadiusForm, such as RADIUS_FORM_NEIGHBORS.");
  }
  if (!request.has_limit()) return absl::OkStatus();
  if (request.form() == v1::RADIUS_FORM_COUNTS || request.form() == v1::RADIUS_FORM_UNION) {
    return InvalidField("limit does not apply to ", v1::RadiusForm_Name(request.form()), ".");
  }
  if (request.limit() >= 1) return absl::OkStatus();
  return InvalidField("limit is ", request.limit(), ", and must be at least 1.");
}

}  // namespace

absl::StatusOr<NeighborQuery> NeighborQuery::Parse(const v1::NearestRequest& request,
                                                   const Resources& resources) {
  if (request.k() < 1) return InvalidField("k is ", request.k(), ", and must be at least 1.");
  NeighborQuery query = {.limit = request.k(), .exclude_self = request.exclude_self()};
  if (request.has_max_distance()) query.radius = request.max_distance();
  VERNIER_ASSIGN_OR_RETURN(query.operands, Operands::Open(OperandFields(request), resources));
  VERNIER_RETURN_IF_ERROR(Complete(query, "max_distance", request.denied_per_query(), resources));
  return query;
}

absl::StatusOr<NeighborQuery> NeighborQuery::Parse(const v1::RadiusRequest& request,
                                                   const Resources& resources) {
  VERNIER_RETURN_IF_ERROR(CheckForm(request));
  NeighborQuery query = {.limit = request.has_limit() ? request.limit() : kernels::kNoLimit,
                         .radius = request.radius(),
                         .radii = std::span(request.radii().data(), request.radii_size()),
                         .exclude_self = request.exclude_self(),
                         .with_distances = request.form() != v1::RADIUS_FORM_IDS,
                         .with_totals = request.has_limit()};
  VERNIER_ASSIGN_OR_RETURN(query.operands, Operands::Open(OperandFields(request), resources));
  const int64_t queries = query.operands.queries.count();
  if (request.radii_size() != (request.has_radius() ? 0 : queries)) {
    return InvalidField("radii has ", request.radii_size(), " values; give either radius, or ",
                        queries, " radii, one for each query.");
  }
  VERNIER_RETURN_IF_ERROR(Complete(query, "radius", request.denied_per_query(), resources));
  return query;
}

absl::StatusOr<NeighborQuery> NeighborQuery::Parse(const v1::ReduceRequest& request,
                                                   const Resources& resources) {
  NeighborQuery query = {.limit = request.has_k() ? request.k() : kernels::kNoLimit,
                         .exclude_self = request.exclude_self()};
  VERNIER_ASSIGN_OR_RETURN(query.operands, Operands::Open(OperandFields(request), resources));
  VERNIER_RETURN_IF_ERROR(
      CheckRadii(std::span(request.radii().data(), request.radii_size()), query.operands.metric));
  VERNIER_RETURN_IF_ERROR(Complete(query, "radius", request.denied_per_query(), resources));
  return query;
}

std::vector<std::span<const int64_t>> NeighborQuery::DeniedTo(int64_t first, int64_t count) const {
  if (denied.empty()) return {};
  return {denied.begin() + first, denied.begin() + first + count};
}

int64_t NeighborQuery::CountPairs(int64_t first, int64_t count) const {
  const int64_t points = operands.data.count();
  // Unless the data are only some of their set, each query is among them.
  const bool whole = operands.data.view() == operands.data.all();
  if (denied.empty() && (!exclude_self || whole)) {
    return count * std::min(limit, points - (exclude_self ? 1 : 0));
  }
  int64_t pairs = 0;
  for (int64_t query = first; query < first + count; ++query) {
    const auto others = denied.empty() ? std::span<const int64_t>() : denied[query];
    const bool self = kernels::Locate(operands.data.view()->segments, ExcludedBy(query)) &&
                      !std::ranges::binary_search(others, ExcludedBy(query));
    pairs += std::min(limit, points - std::ssize(others) - (self ? 1 : 0));
  }
  return pairs;
}

Search NeighborQuery::MakeSearch(kernels::Goal goal, int64_t first, int64_t count,
                                 std::span<const int64_t> limits) const {
  const bool uniform = limits.size() == 1 && radii.empty() && !exclude_self;
  std::vector<kernels::Reach> reaches(uniform ? 1 : count);
  for (int64_t i = 0; i < std::ssize(reaches); ++i) {
    reaches[i].limit = limits[limits.size() == 1 ? 0 : i];
    reaches[i].max_distance = radii.empty() ? radius : radii[first + i];
    reaches[i].excluded_id = ExcludedBy(first + i);
  }
  return {.data = operands.data.all(),
          .metric = operands.metric,
          .goal = goal,
          .queries = operands.queries.Rows(first, count),
          .reaches = std::move(reaches),
          .count = count,
          .view = operands.data.view(),
          .denied = DeniedTo(first, count)};
}

}  // namespace vernier::server
