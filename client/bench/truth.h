// Checks answers against a float64 brute force.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/client.h"

namespace vernier::bench {

// A resident set to measure.
struct Subject {
  std::string name;
  Metric metric;                 // Its default.
  std::optional<Points> points;  // If the bench made them: float32 or float64.
};

// The distances from one query to every point of a set. A check that fails is DATA_LOSS.
class Truth {
 public:
  // Computed here if the points are at hand and the metric is Euclidean, cityblock, cosine or
  // correlation. Otherwise it is a row of the server's float64 matrix, which no index touches.
  static absl::StatusOr<Truth> Find(const Client& client, const Subject& set, PointsView query,
                                    const Metric& metric);

  const std::vector<double>& distances() const { return distances_; }  // In the order of ids.

  // Whether an answer is from the version of the set that this is.
  bool Covers(const ReplyInfo& info) const { return !version_ || version_ == info.data_version; }

  // The list must be the nearest `k` points within `radius`, in order.
  absl::Status CheckList(const NeighborList& list, int64_t k,
                         double radius = std::numeric_limits<double>::infinity()) const;
  absl::Status CheckCount(int64_t count, double radius) const;

  double SumOfNearest(int64_t k) const;
  double SumOfMagnitudes() const;  // Of them all.

 private:
  Truth() = default;

  int64_t CountUpTo(double distance) const;

  std::vector<double> distances_;
  std::vector<int64_t> ids_;  // Empty if they are the positions.
  std::optional<int64_t> version_;
};

// DATA_LOSS, naming `what`, unless the error is within `tolerance` times the larger of `scale` and
// the truth.
absl::Status CheckNear(const char* what, double value, double truth, double tolerance,
                       double scale = 1);

}  // namespace vernier::bench
