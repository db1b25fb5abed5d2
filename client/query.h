// What a query is about, and its options.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>

#include "absl/time/time.h"
#include "client/ids.h"
#include "client/metric.h"
#include "client/points.h"

namespace vernier {

// Some of a resident set's points. Queries and matrix columns keep this order and its repeats.
struct Subset {
  std::string set;
  IdsView ids;
};

// As the queries: the data themselves.
struct Self {};

// The data or the queries: a resident set by name, part of one, or points sent with the request,
// whose ids are their positions. What it views must outlive the call and its stream.
struct Side {
  // NOLINTBEGIN(google-explicit-constructor): a call site names any of these directly.
  Side(Self self) : source(self) {}
  Side(const char* set) : source(std::string(set)) {}
  Side(std::string set) : source(std::move(set)) {}
  Side(Subset subset) : source(std::move(subset)) {}
  Side(Points points) : source(std::move(points)) {}
  Side(PointsView points) : source(Points(points, nullptr)) {}
  // NOLINTEND(google-explicit-constructor)

  std::variant<Self, std::string, Subset, Points> source;
};

// A query's claim on a busy device. It changes no answer, and none shuts another out.
enum class Priority : uint8_t { kLow, kNormal, kHigh };

// In all the options, `metric` defaults to the first of the data's set, or else of the queries'
// set, or else to Euclidean. `exclude_self` leaves each query's own id out of its answer, and needs
// both sides to be of one set. `filter` keeps only some of the data, and never applies to the
// queries. `denied_per_query` has a list of points to leave out for each query, or is empty; it
// must outlive the stream. `timeout` runs from the call to the end of its stream.

struct NearestOptions {
  int64_t k = 1;
  std::optional<double> max_distance;  // Inclusive.
  std::optional<Metric> metric;
  bool exclude_self = false;
  Filter filter;
  std::span<const IdList> denied_per_query;
  Priority priority = Priority::kNormal;
  absl::Duration timeout = absl::InfiniteDuration();
};

struct RadiusOptions {
  std::optional<double> radius;   // Inclusive, in the units that the metric reports.
  std::span<const double> radii;  // Instead, one for each query. Must outlive the stream.
  // These two are for lists only.
  std::optional<int64_t> limit;  // Lists only this many of the nearest, with the true total.
  bool distances = true;         // False halves the reply.
  std::optional<Metric> metric;
  bool exclude_self = false;
  Filter filter;
  std::span<const IdList> denied_per_query;
  Priority priority = Priority::kNormal;
  absl::Duration timeout = absl::InfiniteDuration();
};

struct MatrixOptions {
  std::optional<Metric> metric;
  // kFloat32 or kFloat64. The default is kFloat32 if that holds the types of both sides.
  std::optional<DataType> type;
  bool paired = false;      // One column: query i with point i. The sides have the same count.
  bool similarity = false;  // 1 / (1 + d) instead of each distance d. Not for dot.
  Filter filter;
  Priority priority = Priority::kNormal;
  absl::Duration timeout = absl::InfiniteDuration();
};

}  // namespace vernier
