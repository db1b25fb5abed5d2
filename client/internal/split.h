// Divides a call's queries among as few requests as will hold them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "client/query.h"

namespace vernier::internal {

// The queries of one request. It views those of the call.
struct Part {
  int64_t first = 0;
  Side queries;
  std::span<const double> radii;
  std::optional<Side> data;  // If they are divided too.
};

// How many points a side sends or names by id. 0 for a whole set, which only the server can count.
int64_t CountListed(const Side& side);

// Some of the points that a side lists.
Side Slice(const Side& side, int64_t first, int64_t count);

// INVALID_ARGUMENT if a side is malformed.
absl::Status CheckSides(const Side& data, const Side& queries);

// At least one part, in query order. `radii` may be empty. INVALID_ARGUMENT if a side is malformed,
// or what cannot be divided does not fit in `max_bytes`.
absl::StatusOr<std::vector<Part>> SplitQueries(const Side& data, const Side& queries,
                                               std::span<const double> radii, int64_t max_bytes);

// The same for queries that each go with one point of the data, so that both sides are divided.
absl::StatusOr<std::vector<Part>> SplitPairs(const Side& data, const Side& queries,
                                             int64_t max_bytes);

}  // namespace vernier::internal
