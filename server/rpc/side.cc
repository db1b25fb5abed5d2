#include "server/rpc/side.h"

#include <algorithm>
#include <span>
#include <utility>

#include "kernels/metric/domain.h"
#include "server/quote.h"
#include "server/rpc/errors.h"
#include "server/status_macros.h"

namespace vernier::server {

absl::StatusOr<Side> Side::Open(const v1::Side& side, std::string field, const Catalog& catalog,
                                const Catalog::Version& pinned, Budget& staging) {
  Side opened;
  opened.source_ = side.source_case();
  opened.field_ = std::move(field);
  if (opened.source_ == v1::Side::SOURCE_NOT_SET) {
    return InvalidField(opened.field_, " needs one of set, subset and points.");
  }
  if (side.has_points()) {
    VERNIER_ASSIGN_OR_RETURN(const WirePoints wire,
                             WirePoints::Parse(side.points(), opened.field_ + ".points"));
    VERNIER_ASSIGN_OR_RETURN(opened.host_, wire.As(wire.natural_type(), staging));
    return opened;
  }

  const std::string& name = side.has_subset() ? side.subset().set() : side.set();
  opened.set_ = pinned;
  if (!pinned || pinned->schema->name != name) {
    VERNIER_ASSIGN_OR_RETURN(opened.set_, catalog.Find(name));
  }
  opened.host_.view = {.type = opened.set_->schema->type, .dim = opened.set_->schema->dim};
  VERNIER_RETURN_IF_ERROR(opened.Pick(side.subset()));
  return opened;
}

absl::Status Side::Pick(const v1::Subset& subset) {
  const int64_t rows = set_->rows();
  for (const int64_t id : subset.ids()) {
    if (id >= 0 && id < rows) continue;
    return Error(v1::ERROR_REASON_POINT_NOT_FOUND, field_, ".subset.ids has ", id,
                 ", which is not among the ", rows, " ids of the set ", Quote(set_->schema->name),
                 ".");
  }
  ids_.assign(subset.ids().begin(), subset.ids().end());
  host_.view.rows = std::ssize(ids_);
  return absl::OkStatus();
}

void Side::AppendIds(int64_t first, int64_t count,
                     google::protobuf::RepeatedField<int64_t>& ids) const {
  ids.Reserve(ids.size() + static_cast<int>(count));
  for (int64_t i = first; i < first + count; ++i) ids.AddAlreadyReserved(IdAt(i));
}

void Side::SortById() {
  if (source_ != v1::Side::kSubset) return;
  std::ranges::sort(ids_);
  ids_.erase(std::ranges::unique(ids_).begin(), ids_.end());
  host_.view.rows = std::ssize(ids_);
}

int64_t Side::PositionOf(int64_t id) const {
  if (source_ != v1::Side::kSubset) return id;
  const auto found = std::ranges::lower_bound(ids_, id);
  return found != ids_.end() && *found == id ? found - ids_.begin() : kernels::kNoId;
}

absl::Status Side::Fetch(const kernels::Metric& metric, kernels::Engine& engine, Budget& staging) {
  if (whole()) return Defined(set_->CheckDefined(metric), field_);
  if (source_ == v1::Side::kSubset) {
    VERNIER_ASSIGN_OR_RETURN(host_, HostRows::Allocate(type(), count(), dim(), staging));
    VERNIER_RETURN_IF_ERROR(
        set_->Read(engine, ids_, std::span(host_.storage.get(), host_.view.bytes())));
  }
  kernels::Defects defects;
  defects.Add(host_.view);
  return Defined(defects.Check(metric), field_);
}

std::vector<kernels::QueryRows> Side::Rows(int64_t first, int64_t count) const {
  if (!whole()) return {host_.view.Slice(first, count)};
  const std::vector<kernels::SegmentRows> parts = set_->Range(first, count);
  return {parts.begin(), parts.end()};
}

absl::StatusOr<Catalog::Version> Side::Resident(std::vector<kernels::Metric> indexes,
                                                std::vector<double> box,
                                                kernels::Engine& engine) const {
  if (whole()) return set_;
  auto loaded = std::make_shared<Snapshot>();
  loaded->schema = std::make_shared<Schema>(
      Schema{.dim = dim(), .type = type(), .metrics = std::move(indexes), .box = std::move(box)});
  VERNIER_RETURN_IF_ERROR(loaded->Append(engine, std::span(&host_.view, 1)));
  return loaded;
}

}  // namespace vernier::server
