// Ids, labels and filters, checked on their way in.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "google/protobuf/repeated_field.h"
#include "kernels/engine.h"
#include "server/budget.h"
#include "server/catalog/block.h"
#include "server/catalog/snapshot.h"
#include "vernier/v1/ids.pb.h"

namespace vernier::server {

using IdField = google::protobuf::RepeatedField<int64_t>;
using StringField = google::protobuf::RepeatedPtrField<std::string>;

// The ids in an IdList or a Subset, which it borrows. `field` names them in errors.
class WireIds {
 public:
  template <typename Message>
  WireIds(const Message& message, std::string field)
      : ids_(message.ids()), strings_(message.string_ids()), field_(std::move(field)) {}

  int64_t size() const { return ids_.size() + strings_.size(); }

  // Each of these refuses ids of the kind that the set does not have.
  // The ids in their order. NOT_FOUND unless each is live.
  absl::StatusOr<std::vector<int64_t>> Existing(const Snapshot& set) const;
  // The same, passing over those that are not.
  absl::StatusOr<std::vector<int64_t>> Live(const Snapshot& set) const;
  // Gives them to the rows of `block`. Errors count those from `first_row`.
  absl::Status CopyTo(Block& block, const Schema& schema, int64_t first_row) const;

 private:
  absl::StatusOr<std::vector<int64_t>> Resolve(const Snapshot& set, bool strict) const;
  absl::Status CheckKind(const Schema& schema) const;

  const IdField& ids_;
  const StringField& strings_;
  std::string field_;
};

// A point's labels, as JoinLabels gives them. `row` names it in errors.
absl::StatusOr<std::string> ParseLabels(const v1::LabelList& labels, int64_t row);

absl::Status CheckRequestId(const std::string& request_id);

// `set`, with only the points that pass `filter` live. It waits for the device unless IsCached.
absl::StatusOr<Version> ApplyFilter(const v1::Filter& filter, const Snapshot& set,
                                    kernels::Engine& engine, Budget& cache);
bool IsCached(const v1::Filter& filter, const Snapshot& set);

}  // namespace vernier::server
