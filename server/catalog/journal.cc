#include "server/catalog/journal.h"

#include <cstddef>
#include <utility>
#include <vector>

#include "kernels/set.h"
#include "server/catalog/records.h"
#include "server/errors.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

using storage::RecordWriter;

absl::Status WriteAll(std::span<const Block* const> blocks, const std::deque<Receipt>& receipts,
                      RecordWriter& writer) {
  for (const Block* block : blocks) VERNIER_RETURN_IF_ERROR(WriteBlock(*block, writer));
  return WriteReceipts(receipts, writer);
}

}  // namespace

storage::Update StartWith(const Snapshot& set, std::span<const Block* const> blocks,
                          const Receipts& earlier, const std::deque<Receipt>& added) {
  const auto write = [&, blocks](RecordWriter& writer) {
    VERNIER_RETURN_IF_ERROR(WriteSchema(set, writer));
    VERNIER_RETURN_IF_ERROR(WriteReceipts(earlier.all(), writer));
    return WriteAll(blocks, added, writer);
  };
  return {write, set.version, set.next_id};
}

storage::Update ContinueWith(const Snapshot& before, const Snapshot& set,
                             std::span<const Block* const> blocks,
                             const std::deque<Receipt>& added) {
  const auto write = [&, blocks](RecordWriter& writer) {
    if (set.metrics() != before.metrics()) VERNIER_RETURN_IF_ERROR(WriteSchema(set, writer));
    return WriteAll(blocks, added, writer);
  };
  return {write, set.version, set.next_id};
}

storage::Update Restate(const Snapshot& set, const std::deque<Receipt>& receipts,
                        const Workshop& shop, std::stop_token stop) {
  const auto write = [&, stop = std::move(stop)](RecordWriter& writer) -> absl::Status {
    VERNIER_RETURN_IF_ERROR(WriteSchema(set, writer));
    VERNIER_ASSIGN_OR_RETURN(const Budget::Lease lease,
                             shop.host.Reserve(set.rows() * sizeof(int64_t)));
    const std::vector<int64_t> ids = kernels::ListLive(set.segments).ids;
    std::vector<std::byte> values;
    for (std::span rest = ids; !rest.empty();) {
      if (stop.stop_requested()) return absl::CancelledError();
      VERNIER_ASSIGN_OR_RETURN(const Block block,
                               set.Read(shop.engine, rest, kRecordBytes, values));
      VERNIER_RETURN_IF_ERROR(WriteBlock(block, writer));
      rest = rest.subspan(block.rows());
    }
    return WriteReceipts(receipts, writer);
  };
  return {write, set.version, set.next_id};
}

int64_t RestatedBytes(const Snapshot& set, const Receipts& receipts) {
  constexpr int64_t kSchemaBytes = 1024;
  constexpr int64_t kReceiptBytes = 168;
  constexpr int64_t kRowBytes = 16;  // An id, and the sizes of a string id and of labels.
  int64_t bytes = kSchemaBytes + std::ssize(set.schema->box) * 8 +
                  std::ssize(receipts.all()) * kReceiptBytes +
                  set.rows() * (set.schema->row_bytes() + kRowBytes);
  for (const kernels::Metric& metric : set.metrics()) {
    if (metric.whitening) bytes += std::ssize(metric.whitening->parameters()) * 8;
  }
  for (const auto& tags : set.tags) bytes += tags->text_bytes();
  return bytes;
}

absl::Status StorageError(const absl::Status& status) {
  if (status.ok()) return status;
  if (absl::IsResourceExhausted(status)) {
    return Error(v1::ERROR_REASON_DISK_FULL, status.message(),
                 " Nothing was changed; free some space.");
  }
  return Error(v1::ERROR_REASON_STORAGE_FAULT, status.message(), " Nothing was changed.");
}

}  // namespace vernier::server
