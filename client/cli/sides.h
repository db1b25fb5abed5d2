// Works out what SET and QUERIES stand for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/arguments.h"
#include "client/cli/undo.h"
#include "client/client.h"

namespace vernier::cli {

// The two sides of a query, its metric and its filters. A file goes with the request, or if
// it cannot, into a temporary set that lasts as long as this does.
class Sides {
 public:
  Sides(const Client& client, const Arguments& arguments)
      : client_(client), arguments_(arguments) {}

  // Call once, before the rest.
  absl::Status Resolve();

  const Side& data() const { return data_; }
  const Side& queries() const { return queries_; }
  IdType data_id_type() const { return data_id_type_; }
  IdType query_id_type() const;

  // Sets the options that queries share. They then view this.
  template <typename Options>
  void Complete(Options& options) const {
    options.metric = metric();
    options.filter = filter_;
    options.priority = arguments_.priority;
    if constexpr (requires { options.exclude_self; }) {
      options.exclude_self = arguments_.exclude_self;
      options.denied_per_query = denied_per_query_;
    }
  }

 private:
  const Metric& metric() const { return schema_.metrics.front(); }

  absl::Status FindSets();
  absl::Status ChooseMetric();
  absl::Status ReadFiles();
  absl::Status UploadWithIds();
  absl::StatusOr<Schema> SchemaOfData() const;
  absl::StatusOr<std::string> CreateTemporary(Schema schema, Undo& undo) const;
  absl::Status Send(PointsView points, Schema schema, Side& side, Undo& undo) const;
  absl::Status UploadIfNeeded();
  absl::Status PickByIds();

  const Client& client_;
  const Arguments& arguments_;

  std::optional<SetInfo> data_set_;
  std::optional<SetInfo> query_set_;
  Schema schema_;  // What both sides must fit, with the query's metric alone.
  IdType data_id_type_ = IdType::kInt64;
  IdList ids_;
  IdList query_ids_;
  Filter filter_;
  std::vector<IdList> denied_per_query_;
  Side data_ = Self{};
  Side queries_ = Self{};
  Undo temporary_data_;
  Undo temporary_queries_;
};

}  // namespace vernier::cli
