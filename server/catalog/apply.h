// Brings blocks into a version of a set. Writes and restarts both go through here.
#pragma once

#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "server/catalog/block.h"
#include "server/catalog/snapshot.h"
#include "server/catalog/workshop.h"

namespace vernier::server {

// The most that Apply holds for a row that is out of order, besides its values and its tags.
inline constexpr int64_t kBytesPerSortedRow = 128;

// Writes or deletes the rows of `blocks` in turn, so that the last word on an id stands. They fit
// the schema, and no metric awaits an estimate unless they only delete. It adds one segment at
// most, and leaves the version and the id counter to the caller. After a failure, discard `set`.
absl::Status Apply(std::span<const Block* const> blocks, Snapshot& set, const Workshop& shop);

}  // namespace vernier::server
