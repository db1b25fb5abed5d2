// Resident point sets, and how their points are written, deleted and read.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "client/ids.h"
#include "client/metric.h"
#include "client/points.h"

namespace vernier {

// What is fixed when a set is created.
struct Schema {
  int64_t dimension = 0;
  DataType type = DataType::kFloat64;  // Or kFloat32, which refuses a value that it would round.
  // The metrics to index for and to check writes against. The first is the default of queries,
  // and none means Euclidean.
  std::vector<Metric> metrics;
  // Makes the space periodic: one length for each axis, or 0 for an axis that does not wrap.
  std::vector<double> box;
  IdType id_type = IdType::kInt64;
  bool ephemeral = false;  // Keeps the set in memory only, so that it ends with the server.

  friend bool operator==(const Schema&, const Schema&) = default;
};

struct SetInfo {
  std::string name;
  Schema schema;        // Only GetSet fills in variances and inverse covariances.
  int64_t version = 0;  // 1 when the set is created, and one more after each write.
  int64_t point_count = 0;
  int64_t device_bytes = 0;
  absl::Status status;  // Only in ListSets: why the set failed to load. It then has only its name.
  uint64_t uid = 0;     // Tells it from an earlier or later set of that name.
};

// Rows to write, which something else owns.
struct WriteBatch {
  PointsView points;
  // One for each row, and none twice in a write. Either all the batches of a write have ids or none
  // has, and then the set numbers the rows. A set with string ids requires them.
  IdsView ids;
  std::span<const Labels> labels;  // One list for each row, or none at all.
};

// Gives the next batch of a write, which stays valid until the next call, or nothing at the end.
using WriteSource = std::function<absl::StatusOr<std::optional<WriteBatch>>()>;

struct WriteOptions {
  bool replace = false;  // Drops the set's points in the same step, and sets its counter to 0.
  // Up to 128 bytes. If the set has had this request, it gives the same result and writes nothing.
  // The default is a new random one, which all the attempts of this call share.
  std::string request_id;
  absl::Duration timeout = absl::InfiniteDuration();
};

struct WriteResult {
  SetInfo set;           // At `version` or a later one.
  int64_t first_id = 0;  // If the write had no ids, its row r has the id first_id + r.
  int64_t version = 0;   // That the write made.
};

struct DeleteOptions {
  std::string request_id;  // As in WriteOptions.
  absl::Duration timeout = absl::InfiniteDuration();
};

struct DeleteResult {
  SetInfo set;  // At `version` or a later one.
  int64_t deleted_count = 0;
  int64_t version = 0;  // That the deletion made.
};

struct ReadPointsOptions {
  // These points, each of which must exist, in this order. Without it, all the points in id order.
  std::optional<IdList> ids;
  Filter filter;
  absl::Duration timeout = absl::InfiniteDuration();
};

// The next whole rows of a read.
struct StoredPoints {
  SetInfo set;            // At the version that is read.
  int64_t row_count = 0;  // Of all the pieces.
  Points points;
  IdList ids;
  std::vector<Labels> labels;  // One list for each row.
};

}  // namespace vernier
