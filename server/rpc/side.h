// One side of a query.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/engine.h"
#include "server/budget.h"
#include "server/catalog/catalog.h"
#include "server/rpc/points.h"
#include "vernier/v1/queries.pb.h"

namespace vernier::server {

inline int64_t CountOf(const kernels::QueryRows& rows) {
  const auto* host = std::get_if<kernels::PointsView>(&rows);
  return host ? host->rows : std::get<kernels::SegmentRows>(rows).count;
}

// The points of a v1::Side, in order: a whole set, some of its points, or inline points, which it
// borrows from the request. It pins the version of its set.
class Side {
 public:
  // `field` names the side in errors. If the side's set is that of `pinned`, which may be null, it
  // takes that version rather than the latest. Does not use the device.
  static absl::StatusOr<Side> Open(const v1::Side& side, std::string field, const Catalog& catalog,
                                   const Catalog::Version& pinned, Budget& staging);

  const Catalog::Version& set() const { return set_; }  // Null if the points are inline.
  bool whole() const { return source_ == v1::Side::kSet; }
  int64_t count() const { return whole() ? set_->rows() : host_.view.rows; }
  int dim() const { return host_.view.dim; }
  kernels::DataType type() const { return host_.view.type; }

  int64_t IdAt(int64_t position) const { return ids_.empty() ? position : ids_[position]; }
  void AppendIds(int64_t first, int64_t count, google::protobuf::RepeatedField<int64_t>& ids) const;

  // Puts the points in the order of their ids, once each. Call it before Fetch, if at all.
  void SortById();
  // The position of the point with this id, or kernels::kNoId. Only after SortById.
  int64_t PositionOf(int64_t id) const;

  // Checks that `metric` is defined on the points. For a subset, it first reads them from the
  // device, and so waits.
  absl::Status Fetch(const kernels::Metric& metric, kernels::Engine& engine, Budget& staging);

  // These two only after Fetch.
  std::vector<kernels::QueryRows> Rows(int64_t first, int64_t count) const;
  // The points on the device, with their positions for ids. Unless they are a whole set, it loads
  // them with these indexes and this box, and so waits.
  absl::StatusOr<Catalog::Version> Resident(std::vector<kernels::Metric> indexes,
                                            std::vector<double> box, kernels::Engine& engine) const;

 private:
  absl::Status Pick(const v1::Subset& subset);

  v1::Side::SourceCase source_ = v1::Side::SOURCE_NOT_SET;
  std::string field_;
  Catalog::Version set_;
  std::vector<int64_t> ids_;  // Of a subset.
  HostRows host_;             // For a whole set, only a dimension and a type.
};

}  // namespace vernier::server
