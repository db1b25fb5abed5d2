// The durable side of a set.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <stop_token>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/catalog/receipts.h"
#include "server/catalog/snapshot.h"
#include "server/catalog/workshop.h"
#include "server/storage/set_files.h"

namespace vernier::server {

// Each of these is the records that leave a set's files saying `set`. They borrow their arguments.

// For files that start empty: at creation, or when `blocks` replace the points.
storage::Update StartWith(const Snapshot& set, std::span<const Block* const> blocks,
                          const Receipts& earlier, const std::deque<Receipt>& added);
// For files that say `before`.
storage::Update ContinueWith(const Snapshot& before, const Snapshot& set,
                             std::span<const Block* const> blocks,
                             const std::deque<Receipt>& added);
// For a checkpoint: only the live points, read back from the device. CANCELLED once `stop` asks.
storage::Update Restate(const Snapshot& set, const std::deque<Receipt>& receipts,
                        const Workshop& shop, std::stop_token stop);

// The most that Restate writes.
int64_t RestatedBytes(const Snapshot& set, const Receipts& receipts);

// Gives a failure of storage its reason.
absl::Status StorageError(const absl::Status& status);

}  // namespace vernier::server
