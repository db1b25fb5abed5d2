// Brings blocks into a version of a set. Writes and restarts both go through here.
#pragma once

#include <span>

#include "absl/status/status.h"
#include "server/catalog/block.h"
#include "server/catalog/snapshot.h"
#include "server/catalog/workshop.h"

namespace vernier::server {

// Writes or deletes the rows of `blocks` in turn, so that the last word on an id stands. They fit
// the schema, and no metric awaits an estimate unless they only delete. It adds one segment at
// most, and leaves the version and the id counter to the caller. After a failure, discard `set`.
absl::Status Apply(std::span<const Block* const> blocks, Snapshot& set, const Workshop& shop);

}  // namespace vernier::server
