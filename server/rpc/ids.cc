#include "server/rpc/ids.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernels/set.h"
#include "server/catalog/filter.h"
#include "server/errors.h"
#include "server/quote.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

constexpr size_t kMaxFilterLabels = 65536;
constexpr size_t kMaxRequestIdBytes = 128;

absl::StatusOr<std::vector<std::string_view>> LabelsOf(const StringField& labels, size_t most,
                                                       const absl::AlphaNum& before,
                                                       const absl::AlphaNum& after = "") {
  if (std::cmp_greater(labels.size(), most)) {
    return InvalidField(before, after, " has ", labels.size(), " labels; the most is ", most, ".");
  }
  for (const std::string& label : labels) {
    if (!label.empty() && label.size() <= kMaxLabelBytes) continue;
    return InvalidField(before, after, " has the label ", Quote(label), "; a label has from 1 to ",
                        kMaxLabelBytes, " bytes.");
  }
  return std::vector<std::string_view>(labels.begin(), labels.end());
}

absl::StatusOr<Filter> ParseFilter(const v1::Filter& proto, const Snapshot& set) {
  Filter filter;
  VERNIER_ASSIGN_OR_RETURN(filter.any_labels,
                           LabelsOf(proto.any_labels(), kMaxFilterLabels, "filter.any_labels"));
  VERNIER_ASSIGN_OR_RETURN(filter.all_labels,
                           LabelsOf(proto.all_labels(), kMaxFilterLabels, "filter.all_labels"));
  VERNIER_ASSIGN_OR_RETURN(filter.no_labels,
                           LabelsOf(proto.no_labels(), kMaxFilterLabels, "filter.no_labels"));
  if (proto.has_allowed()) {
    VERNIER_ASSIGN_OR_RETURN(filter.allowed, WireIds(proto.allowed(), "filter.allowed").Live(set));
  }
  VERNIER_ASSIGN_OR_RETURN(filter.denied, WireIds(proto.denied(), "filter.denied").Live(set));
  return filter;
}

}  // namespace

absl::StatusOr<std::vector<int64_t>> WireIds::Existing(const Snapshot& set) const {
  return Resolve(set, /*strict=*/true);
}

absl::StatusOr<std::vector<int64_t>> WireIds::Live(const Snapshot& set) const {
  return Resolve(set, /*strict=*/false);
}

absl::StatusOr<std::vector<int64_t>> WireIds::Resolve(const Snapshot& set, bool strict) const {
  VERNIER_RETURN_IF_ERROR(CheckKind(*set.schema));
  const auto missing = [&](const absl::AlphaNum& id) {
    return Error(v1::ERROR_REASON_POINT_NOT_FOUND, field_, " has ", id, ", which is not among the ",
                 set.rows(), " ids of the set ", Quote(set.schema->name), ".");
  };
  std::vector<int64_t> live;
  live.reserve(size());
  for (const int64_t id : ids_) {
    if (kernels::Locate(set.segments, id)) {
      live.push_back(id);
    } else if (strict) {
      return missing(id);
    }
  }
  for (const std::string& text : strings_) {
    if (const std::optional<int64_t> id = set.IdOf(text)) {
      live.push_back(*id);
    } else if (strict) {
      return missing(Quote(text));
    }
  }
  return live;
}

absl::Status WireIds::CopyTo(Block& block, const Schema& schema, int64_t first_row) const {
  VERNIER_RETURN_IF_ERROR(CheckKind(schema));
  block.ids.assign(ids_.begin(), ids_.end());
  const auto reserved = std::ranges::find(block.ids, kernels::kNoId);
  if (reserved != block.ids.end()) {
    return InvalidField(field_, " has ", *reserved, " in row ",
                        first_row + (reserved - block.ids.begin()),
                        ", which is the one int64 that cannot be an id.");
  }
  for (int row = 0; row < strings_.size(); ++row) {
    if (strings_[row].empty() || strings_[row].size() > kMaxStringIdBytes) {
      return InvalidField(field_, " has ", Quote(strings_[row]), " in row ", first_row + row,
                          "; a string id has from 1 to ", kMaxStringIdBytes, " bytes.");
    }
    block.string_ids.Set(row, strings_[row]);
  }
  return absl::OkStatus();
}

absl::Status WireIds::CheckKind(const Schema& schema) const {
  if (schema.string_ids ? ids_.empty() : strings_.empty()) return absl::OkStatus();
  return InvalidField(field_, schema.string_ids
                                  ? " has int64 ids, but the points have strings; use string_ids."
                                  : " has string_ids, but the points have int64 ids; use ids.");
}

absl::StatusOr<std::string> ParseLabels(const v1::LabelList& labels, int64_t row) {
  VERNIER_ASSIGN_OR_RETURN(auto all, LabelsOf(labels.labels(), kMaxLabelsPerPoint, "Row ", row));
  return JoinLabels(std::move(all));
}

absl::Status CheckRequestId(const std::string& request_id) {
  if (request_id.size() <= kMaxRequestIdBytes) return absl::OkStatus();
  return InvalidField("request_id has ", request_id.size(), " bytes; the most is ",
                      kMaxRequestIdBytes, ".");
}

absl::StatusOr<Version> ApplyFilter(const v1::Filter& filter, const Snapshot& set,
                                    kernels::Engine& engine, Budget& cache) {
  std::string key = filter.SerializeAsString();
  if (Version cached = set.filtered.Find(key)) return cached;
  VERNIER_ASSIGN_OR_RETURN(Filter parsed, ParseFilter(filter, set));
  VERNIER_ASSIGN_OR_RETURN(Version view, Select(set, std::move(parsed), engine));
  int64_t bytes = 0;
  for (const auto& [segment, live] : view->segments) bytes += live ? live->bytes() : 0;
  set.filtered.Keep(std::move(key), view, bytes, cache);
  return view;
}

bool IsCached(const v1::Filter& filter, const Snapshot& set) {
  return set.filtered.Find(filter.SerializeAsString()) != nullptr;
}

}  // namespace vernier::server
