#include "server/catalog/recovery.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/catalog/apply.h"
#include "server/catalog/compaction.h"
#include "server/catalog/records.h"
#include "server/catalog/shared_schema.h"
#include "server/quote.h"
#include "server/status_macros.h"
#include "server/storage/uuid.h"
#include "tbb/parallel_for.h"

namespace vernier::server {
namespace {

namespace format = storage::format;
using Records = std::span<const storage::Window::Record>;

// Parsed, a small record takes many times its size.
constexpr size_t kRecordsAtOnce = 1 << 16;
// A window's ids, tags, sorting and sorted copy take up to this many times as much as it does.
constexpr int64_t kWindowsInBudget = 3;

// Applies records to a set, many at a time, so that it ends up in few segments.
class Replay {
 public:
  // `set` may be empty. Receipts are passed over if there is nowhere to put them.
  Replay(const storage::SetFiles& files, Snapshot& set, Receipts* receipts, const Workshop& shop,
         const std::stop_token& stop)
      : files_(files),
        set_(set),
        receipts_(receipts),
        shop_(shop),
        stop_(stop),
        serving_(set.schema != nullptr) {}

  absl::Status Read(storage::RecordReader reader) {
    while (reader.remaining() > 0) {
      if (stop_.stop_requested()) return absl::CancelledError("The server is stopping.");
      const int64_t bytes = std::min(reader.remaining(), WindowBytes());
      const Budget::Lease lease = shop_.host.Overdraw(bytes);
      VERNIER_ASSIGN_OR_RETURN(const storage::Window window, reader.Next(bytes));
      for (Records rest = window.records; !rest.empty();) {
        const size_t count = std::min(rest.size(), kRecordsAtOnce);
        VERNIER_RETURN_IF_ERROR(Take(rest.first(count), reader));
        rest = rest.subspan(count);
      }
    }
    return absl::OkStatus();
  }

  absl::Status Finish() {
    set_.version = files_.last().version();
    set_.next_id = files_.manifest().next_id();
    const auto counted = [&](const kernels::LiveSegment& part) {
      return part.segment->ids().IdOf(part.segment->rows() - 1) < set_.next_id ||
             set_.next_id == std::numeric_limits<int64_t>::max();
    };
    if (!set_.schema || set_.schema->name != files_.name() || set_.version < 1 ||
        set_.next_id < 0 || !std::ranges::all_of(set_.segments, counted)) {
      return absl::DataLossError("Its manifest does not agree with its segment files.");
    }
    return absl::OkStatus();
  }

 private:
  // The first record comes alone, since the rest cannot be sized without the schema.
  int64_t WindowBytes() const {
    if (!set_.schema) return 0;
    const int64_t row_bytes = set_.schema->row_bytes();
    const int64_t rows =
        shop_.host.available() / kWindowsInBudget / (row_bytes + kBytesPerSortedRow);
    return std::min(shop_.layout.window_bytes, std::clamp<int64_t>(rows, 0, 1 << 28) * row_bytes);
  }

  absl::Status Take(Records records, const storage::RecordReader& reader) {
    const auto damage = [&](const absl::Status& cause) {
      return reader.Damage(absl::StrCat("holds what no server wrote (", cause.message(), ")"));
    };
    std::vector<format::Record> parsed(records.size());
    std::vector<size_t> with_rows;
    for (size_t i = 0; i < records.size(); ++i) {
      if (!records[i].Parse(parsed[i])) return reader.Damage("has a malformed record");
      absl::Status noted = Note(parsed[i]);
      if (!noted.ok()) return absl::IsResourceExhausted(noted) ? noted : damage(noted);
      if (parsed[i].has_written() || parsed[i].has_deleted()) with_rows.push_back(i);
    }
    if (with_rows.empty()) return absl::OkStatus();

    std::vector<absl::StatusOr<Block>> blocks(with_rows.size());
    tbb::parallel_for(size_t{0}, blocks.size(), [&](size_t i) {
      blocks[i] = ParseBlock(parsed[with_rows[i]], records[with_rows[i]].values, set_);
    });
    std::vector<const Block*> sound;
    for (const absl::StatusOr<Block>& block : blocks) {
      if (!block.ok()) return damage(block.status());
      sound.push_back(&*block);
    }
    return ApplyInParts(sound);
  }

  // Indexing takes more memory than it keeps, so what fitted write by write may not fit at once.
  absl::Status ApplyInParts(std::span<const Block* const> blocks) {
    if (!serving_) Compact();
    absl::Status status = Change([&](Snapshot& set) { return Apply(blocks, set, shop_); });
    if (!absl::IsResourceExhausted(status) || blocks.size() == 1) return status;
    VERNIER_RETURN_IF_ERROR(ApplyInParts(blocks.first(blocks.size() / 2)));
    return ApplyInParts(blocks.subspan(blocks.size() / 2));
  }

  // Changes the segments wholly or not at all.
  absl::Status Change(const std::function<absl::Status(Snapshot&)>& change) {
    Snapshot changed = set_;
    VERNIER_RETURN_IF_ERROR(change(changed));
    set_.segments = std::move(changed.segments);
    set_.tags = std::move(changed.tags);
    return absl::OkStatus();
  }

  // Takes in a record that has no rows.
  absl::Status Note(const format::Record& record) {
    if (record.has_schema()) {
      VERNIER_ASSIGN_OR_RETURN(Schema schema, ParseSchema(record.schema()));
      if (!set_.schema) {
        schema.uid = storage::UidOf(files_.uuid());
        VERNIER_ASSIGN_OR_RETURN(set_.schema, Share(std::move(schema), shop_.host));
      } else if (std::ranges::any_of(set_.metrics(), AwaitsEstimate) &&
                 schema.dim == set_.schema->dim && schema.box == set_.schema->box) {
        set_.fitted = std::move(schema.metrics);
      } else {
        return absl::DataLossError("a second schema");
      }
    }
    if (!set_.schema) return absl::DataLossError("no schema");
    if (record.kind_case() == format::Record::KIND_NOT_SET) {
      return absl::DataLossError("an unknown kind of record");
    }
    for (const format::Receipt& receipt : record.receipts().receipts()) {
      if (receipts_ == nullptr) break;
      receipts_->Add(
          {receipt.request_id(), receipt.fingerprint(), receipt.version(), receipt.result()});
    }
    return absl::OkStatus();
  }

  // Files keep dead rows longer than the device did, and the set might not fit with them.
  void Compact() {
    const std::vector<size_t> picks = PickMerge(set_, shop_.layout, shop_.layout.merged_bytes);
    const auto has_dead = [&](size_t pick) { return set_.segments[pick].live != nullptr; };
    if (std::ranges::none_of(picks, has_dead)) return;
    const absl::StatusOr<Merge> merge = Merge::Run(set_, picks, shop_);
    if (!merge.ok()) return;
    Change([&](Snapshot& set) { return merge->Install(set, shop_.engine); }).IgnoreError();
  }

  const storage::SetFiles& files_;
  Snapshot& set_;
  Receipts* receipts_;
  const Workshop& shop_;
  const std::stop_token& stop_;
  bool serving_;  // A set that is being served is compacted in the background.
};

}  // namespace

absl::StatusOr<Recovered> Recover(const storage::SetFiles& files, const Workshop& shop,
                                  const std::stop_token& stop) {
  Recovered state;
  Replay replay(files, state.set, &state.receipts, shop, stop);
  for (const format::Extent& extent : files.manifest().extents()) {
    VERNIER_ASSIGN_OR_RETURN(storage::RecordReader reader, files.Read(extent));
    VERNIER_RETURN_IF_ERROR(replay.Read(std::move(reader)));
  }
  VERNIER_RETURN_IF_ERROR(replay.Finish());
  return state;
}

absl::Status CatchUp(const storage::SetFiles& files, std::vector<storage::RecordReader> rest,
                     Snapshot& set, const Workshop& shop, const std::stop_token& stop) {
  Replay replay(files, set, nullptr, shop, stop);
  for (storage::RecordReader& reader : rest)
    VERNIER_RETURN_IF_ERROR(replay.Read(std::move(reader)));
  return replay.Finish();
}

absl::Status LoadFailure(const std::string& name, const absl::Status& cause, const char* remedy) {
  return {absl::IsUnimplemented(cause) ? absl::StatusCode::kFailedPrecondition : cause.code(),
          absl::StrCat("The set ", Quote(name), " did not load. ", cause.message(), " ", remedy)};
}

}  // namespace vernier::server
