// Nearest, Radius and Reduce requests, checked and in one form.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/query.h"
#include "server/rpc/operands.h"
#include "server/scheduler/work.h"
#include "vernier/v1/queries.pb.h"
#include "vernier/v1/reductions.pb.h"

namespace vernier::server {

// Borrows from its request.
struct NeighborQuery {
  // These wait for the device if OperandFields::Blocks says so.
  static absl::StatusOr<NeighborQuery> Parse(const v1::NearestRequest& request,
                                             const Resources& resources);
  static absl::StatusOr<NeighborQuery> Parse(const v1::RadiusRequest& request,
                                             const Resources& resources);
  // The pairs to reduce. It checks the radii of pair counts, and leaves them to the caller.
  static absl::StatusOr<NeighborQuery> Parse(const v1::ReduceRequest& request,
                                             const Resources& resources);

  // The id that `exclude_self` keeps from this query, or kernels::kNoId.
  int64_t ExcludedBy(int64_t query) const {
    return exclude_self ? operands.queries.IdAt(query) : kernels::kNoId;
  }
  // The ids denied to each of the `count` queries from `first` on; or no lists.
  std::vector<std::span<const int64_t>> DeniedTo(int64_t first, int64_t count) const;
  // How many pairs those queries make with the points that they may return, up to `limit` each.
  int64_t CountPairs(int64_t first, int64_t count) const;

  // A search of `count` queries from `first` on, with one limit for each or one for all.
  Search MakeSearch(kernels::Goal goal, int64_t first, int64_t count,
                    std::span<const int64_t> limits = {&kernels::kNoLimit, 1}) const;

  Operands operands;
  int64_t limit = kernels::kNoLimit;
  double radius = kernels::kInfinity;
  std::span<const double> radii;  // One for each query, instead of `radius`.
  bool exclude_self = false;
  std::vector<std::vector<int64_t>> denied;  // For each query or none: of the data, ascending.
  bool with_distances = true;
  bool with_totals = false;
};

}  // namespace vernier::server
