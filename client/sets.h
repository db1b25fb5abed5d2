// Resident point sets, and writes to them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/time/time.h"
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
  bool ephemeral = false;  // Keeps the set in memory only, so that it ends with the server.

  friend bool operator==(const Schema&, const Schema&) = default;
};

struct SetInfo {
  std::string name;
  Schema schema;        // Only GetSet fills in variances and inverse covariances.
  int64_t version = 0;  // 1 when the set is created, and one more after each write.
  int64_t point_count = 0;
  int64_t device_bytes = 0;
};

struct WriteOptions {
  bool replace = false;  // Drops the set's points, and numbers the new ones from 0.
  absl::Duration timeout = absl::InfiniteDuration();
};

struct WriteResult {
  SetInfo set;           // At the version that the write made.
  int64_t first_id = 0;  // Row r of the write has the id first_id + r.
};

}  // namespace vernier
