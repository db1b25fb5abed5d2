// Between the catalog's types and the records of a segment file.
#pragma once

#include <cstdint>
#include <deque>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/catalog/block.h"
#include "server/catalog/receipts.h"
#include "server/catalog/snapshot.h"
#include "server/storage/record_file.h"

namespace vernier::server {

// About the most that a record of rows holds, unless one row is larger.
inline constexpr int64_t kRecordBytes = 4 << 20;

absl::Status WriteSchema(const Snapshot& set, storage::RecordWriter& writer);
absl::Status WriteBlock(const Block& block, storage::RecordWriter& writer);
absl::Status WriteReceipts(const std::deque<Receipt>& receipts, storage::RecordWriter& writer);

// These check all that the catalog and the engine take on trust, and say what is wrong if it fails.
absl::StatusOr<Schema> ParseSchema(const storage::format::Schema& record);
// For a record of written or deleted rows. The block borrows `values`.
absl::StatusOr<Block> ParseBlock(const storage::format::Record& record,
                                 std::span<const std::byte> values, const Snapshot& set);

}  // namespace vernier::server
