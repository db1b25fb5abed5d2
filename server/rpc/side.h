// One side of a query.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/engine.h"
#include "server/catalog/listing.h"
#include "server/catalog/snapshot.h"
#include "server/rpc/ids.h"
#include "server/rpc/points.h"
#include "server/rpc/resources.h"
#include "vernier/v1/queries.pb.h"

namespace vernier::server {

// The points of a v1::Side: a whole set, some of its points, or inline points, which it borrows
// from the request. It pins the version of its set.
//
// After Open, the data take Load and then Restrict for a search or List for a matrix. The queries
// take List. Any of these may wait for the device.
class Side {
 public:
  // `field` names the side in errors. If the side's set is that of `pinned`, which may be null, it
  // takes that version rather than the latest.
  static absl::StatusOr<Side> Open(const v1::Side& side, std::string field, const Version& pinned,
                                   const Resources& resources);

  const Version& set() const { return set_; }  // Null if the points are inline.
  int64_t count() const { return count_; }
  int dim() const { return host_.view.dim; }
  kernels::DataType type() const { return host_.view.type; }

  // Makes inline points resident, with these indexes and this box. Then leaves out the points that
  // fail `filter`, which may be null.
  absl::Status Load(std::vector<kernels::Metric> indexes, std::vector<double> box,
                    const v1::Filter* filter, const Resources& resources);
  absl::Status Restrict(kernels::Engine& engine);
  absl::Status List(Budget& staging);

  // Whether `metric` is defined on the points: for inline ones before Load, and for the others
  // last.
  absl::Status CheckDefined(const kernels::Metric& metric, kernels::Engine& engine) const;

  // After Load: the segments with all their live points, and with only this side's. A subset is
  // only its own after Restrict.
  const Version& all() const { return all_; }
  const Version& view() const { return view_; }

  // After List.
  int64_t IdAt(int64_t position) const { return listing_ ? listing_->IdAt(position) : position; }
  std::vector<kernels::QueryRows> Rows(int64_t first, int64_t count) const;
  // Whether the positions of the points fail to tell their ids.
  bool needs_ids() const { return set_ != nullptr || view_ != all_; }

  // Each id goes to the field of its kind, and takes at most id_bytes() there.
  bool has_string_ids() const { return set_ && set_->schema->string_ids; }
  int64_t id_bytes() const { return has_string_ids() ? kMaxStringIdBytes + 3 : sizeof(int64_t); }
  std::string Spell(int64_t id) const;  // For an error.
  void AppendId(int64_t id, IdField& ids, StringField& strings) const;
  void AppendIds(int64_t first, int64_t count, IdField& ids, StringField& strings) const;

 private:
  std::string field_;
  Version set_;
  Version all_;
  Version view_;
  std::optional<std::vector<int64_t>> picked_;  // The ids of a subset.
  std::optional<Listing> listing_;
  HostRows host_;  // Unless the points are inline, only a dimension and a type.
  int64_t count_ = 0;
};

}  // namespace vernier::server
