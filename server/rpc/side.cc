#include "server/rpc/side.h"

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "absl/strings/str_replace.h"
#include "kernels/metric/domain.h"
#include "kernels/set.h"
#include "server/catalog/filter.h"
#include "server/errors.h"
#include "server/quote.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

std::optional<kernels::Undefined> FindUndefined(const Listing& listing,
                                                const kernels::Metric& metric) {
  const kernels::DefectSet fatal = kernels::DefectsFor(metric);
  for (const auto& [segment, first, count] : listing.Range(0, listing.size())) {
    for (int64_t row = first; (segment->defects() & fatal) != 0 && row < first + count; ++row) {
      const kernels::DefectSet defects = segment->DefectsOf(row) & fatal;
      if (defects != 0) return {{segment->ids().IdOf(row), kernels::Explain(defects)}};
    }
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<Side> Side::Open(const v1::Side& side, std::string field, const Version& pinned,
                                const Resources& resources) {
  Side opened;
  opened.field_ = std::move(field);
  if (side.source_case() == v1::Side::SOURCE_NOT_SET) {
    return InvalidField(opened.field_, " needs one of set, subset and points.");
  }
  if (side.has_points()) {
    VERNIER_ASSIGN_OR_RETURN(const WirePoints wire,
                             WirePoints::Parse(side.points(), opened.field_ + ".points"));
    VERNIER_ASSIGN_OR_RETURN(opened.host_, wire.As(wire.natural_type(), resources.staging));
    opened.count_ = wire.rows();
    return opened;
  }

  const std::string& name = side.has_subset() ? side.subset().set() : side.set();
  opened.set_ = pinned;
  if (!pinned || pinned->schema->name != name) {
    VERNIER_ASSIGN_OR_RETURN(opened.set_, resources.catalog.Find(name));
  }
  opened.view_ = opened.all_ = opened.set_;
  opened.host_.view = {.type = opened.set_->schema->type, .dim = opened.set_->schema->dim};
  if (side.has_subset()) {
    VERNIER_ASSIGN_OR_RETURN(
        opened.picked_, WireIds(side.subset(), opened.field_ + ".subset").Existing(*opened.set_));
  }
  opened.count_ = opened.picked_ ? std::ssize(*opened.picked_) : opened.set_->rows();
  return opened;
}

absl::Status Side::Load(std::vector<kernels::Metric> indexes, std::vector<double> box,
                        const v1::Filter* filter, const Resources& resources) {
  if (!set_) {
    auto loaded = std::make_shared<Snapshot>();
    loaded->schema = std::make_shared<Schema>(Schema{.dim = dim(), .type = type()});
    if (count_ > 0) {
      VERNIER_ASSIGN_OR_RETURN(
          auto segment, resources.engine.Load(
                            std::span(&host_.view, 1),
                            {.metrics = std::move(indexes), .box = std::move(box), .brief = true}));
      loaded->Add(std::move(segment), std::make_shared<Tags>());
    }
    view_ = all_ = std::move(loaded);
  }
  if (filter == nullptr) return absl::OkStatus();
  VERNIER_ASSIGN_OR_RETURN(view_, ApplyFilter(*filter, *all_, resources.engine, resources.filters));
  count_ = view_->rows();
  return absl::OkStatus();
}

absl::Status Side::Restrict(kernels::Engine& engine) {
  if (!picked_) return absl::OkStatus();
  VERNIER_ASSIGN_OR_RETURN(view_, Select(*view_, {.allowed = std::exchange(picked_, {})}, engine));
  count_ = view_->rows();
  return absl::OkStatus();
}

absl::Status Side::List(Budget& staging) {
  if (!view_) return absl::OkStatus();
  VERNIER_ASSIGN_OR_RETURN(listing_, picked_ ? Listing::Of(*std::move(picked_), *view_, staging)
                                             : Listing::OfAll(*view_, staging));
  count_ = listing_->size();
  return absl::OkStatus();
}

absl::Status Side::CheckDefined(const kernels::Metric& metric, kernels::Engine& engine) const {
  kernels::Defects defects;
  if (!set_) {
    defects.Add(host_.view);
    return Defined(defects.Check(metric), field_);
  }
  const std::optional<kernels::Undefined> undefined =
      listing_ ? FindUndefined(*listing_, metric) : kernels::FindUndefined(view_->segments, metric);
  if (!undefined) return absl::OkStatus();

  // Only its values tell the column.
  std::vector<std::byte> values;
  VERNIER_ASSIGN_OR_RETURN(const Block point, set_->Read(engine, {&undefined->id, 1}, 0, values));
  defects.Add(point.values);
  return Error(v1::ERROR_REASON_UNDEFINED_DISTANCE, field_, ": ",
               absl::StrReplaceAll(defects.Check(metric).message(),
                                   {{"row 0", "id " + Spell(undefined->id)}}));
}

std::vector<kernels::QueryRows> Side::Rows(int64_t first, int64_t count) const {
  if (!listing_) return {host_.view.Slice(first, count)};
  const std::vector<kernels::SegmentRows> parts = listing_->Range(first, count);
  return {parts.begin(), parts.end()};
}

std::string Side::Spell(int64_t id) const {
  return has_string_ids() ? Quote(std::string(set_->StringIdOf(id))) : std::to_string(id);
}

void Side::AppendId(int64_t id, IdField& ids, StringField& strings) const {
  if (has_string_ids()) {
    *strings.Add() = set_->StringIdOf(id);
  } else {
    ids.Add(id);
  }
}

void Side::AppendIds(int64_t first, int64_t count, IdField& ids, StringField& strings) const {
  if (!has_string_ids()) ids.Reserve(ids.size() + static_cast<int>(count));
  for (int64_t i = first; i < first + count; ++i) AppendId(IdAt(i), ids, strings);
}

}  // namespace vernier::server
