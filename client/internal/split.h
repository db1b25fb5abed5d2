// Divides a call's queries among as few requests as will hold them.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "client/query.h"

namespace vernier::internal {

// How many points a side sends or names by id. 0 for a whole set, which only the server can count.
int64_t CountListed(const Side& side);

// Queries, and what goes with each. It views those of the call.
struct Queries {
  int64_t count() const { return CountListed(side); }

  // INVALID_ARGUMENT unless they are listed, and have one of everything each.
  absl::Status CheckDivisible() const;
  Queries Slice(int64_t first, int64_t size) const;  // Of those that pass that.

  Side side;
  std::span<const double> radii;
  std::span<const IdList> denied;
};

// The queries of one request.
struct Part {
  int64_t first = 0;
  Queries queries;
  std::optional<Side> data;  // If they are divided too.
};

// INVALID_ARGUMENT if a side or a list of ids is malformed.
absl::Status CheckSides(const Side& data, const Queries& queries);

// At least one part, in query order, of sides that pass that. INVALID_ARGUMENT if what cannot be
// divided does not fit in `max_bytes`.
absl::StatusOr<std::vector<Part>> SplitQueries(const Side& data, const Queries& queries,
                                               int64_t max_bytes);

// The same for queries that each go with one point of the data, so that both sides are divided.
absl::StatusOr<std::vector<Part>> SplitPairs(const Side& data, const Queries& queries,
                                             int64_t max_bytes);

}  // namespace vernier::internal
