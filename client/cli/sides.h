// Works out what SET and QUERIES stand for.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "client/cli/arguments.h"
#include "client/cli/undo.h"
#include "client/client.h"

namespace vernier::cli {

// The two sides of a query and its metric. A file goes with the request, or if
// it cannot, into a temporary set that lasts as long as this does.
class Sides {
 public:
  Sides(const Client& client, const Arguments& arguments)
      : client_(client), arguments_(arguments) {}

  // Call once, before the rest.
  absl::Status Resolve();

  const Side& data() const { return data_; }
  const Side& queries() const { return queries_; }
  const Metric& metric() const { return schema_.metrics.front(); }

 private:
  absl::Status FindSets();
  absl::Status ChooseMetric();
  absl::Status ReadFiles();
  absl::Status Upload(PointsView points, Schema schema, Side& side, Undo& undo) const;
  absl::Status UploadIfNeeded();
  absl::Status PickByIds();

  const Client& client_;
  const Arguments& arguments_;

  std::optional<SetInfo> data_set_;
  std::optional<SetInfo> query_set_;
  Schema schema_;  // What both sides must fit, with the query's metric alone.
  std::vector<int64_t> ids_;
  std::vector<int64_t> query_ids_;
  Side data_ = Self{};
  Side queries_ = Self{};
  Undo temporary_data_;
  Undo temporary_queries_;
};

}  // namespace vernier::cli
