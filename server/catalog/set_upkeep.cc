// What a Set does in the background.
#include <malloc.h>

#include <algorithm>
#include <condition_variable>
#include <utility>

#include "server/catalog/compaction.h"
#include "server/catalog/journal.h"
#include "server/catalog/set.h"
#include "server/out_of_memory.h"
#include "server/quote.h"
#include "server/status_macros.h"
#include "spdlog/spdlog.h"

namespace vernier::server {
namespace {

constexpr std::chrono::seconds kMergeBackoff(30);

// A follower that has not read a sealed file by the time it goes must load the set anew. So the
// file of a set that is slow to load stays for this long.
constexpr std::chrono::milliseconds kTimeForFollowers(500);
constexpr int64_t kSlowToLoadBytes = 4 << 20;

// glibc keeps what is freed for the thread that allocated it, where no budget counts it.
void ReturnFreedMemory([[maybe_unused]] int64_t freed_bytes) {
#ifdef __GLIBC__
  if (freed_bytes >= 16 << 20) malloc_trim(0);
#endif
}

}  // namespace

void Set::Maintain() {
  const std::scoped_lock turn(turn_);
  MaintainInTurn();
}

void Set::MaintainInTurn() {
  if (stop_.stop_requested()) return;
  const Version set = latest();
  const LayoutOptions& layout = context_.shop.layout;
  if (!merging_ && !PickMerge(*set, layout, MergeCeiling()).empty()) {
    merging_ = true;
    context_.post.upkeep([self = shared_from_this()] { self->RunMerge(); });
  }
  if (files_ && !checkpointing_ &&
      files_->bytes() >
          std::max(2 * RestatedBytes(*set, receipts_) + layout.slack_bytes, checkpoint_floor_)) {
    checkpointing_ = true;
    context_.post.upkeep([self = shared_from_this()] { self->RunCheckpoint(); });
  }
}

void Set::RunMerge() {
  std::unique_lock turn(turn_);
  Version set = latest();
  const std::vector<size_t> picks = PickMerge(*set, context_.shop.layout, MergeCeiling());
  turn.unlock();

  int64_t bytes = 0;
  int64_t text_bytes = 0;
  for (const size_t pick : picks) {
    bytes += set->segments[pick].count() * set->schema->row_bytes();
    text_bytes += set->tags[pick]->text_bytes();
  }
  const absl::Status status = picks.empty() || stop_.stop_requested()
                                  ? absl::OkStatus()
                                  : CatchOutOfMemory([&] { return TryMerge(*set, picks); });
  if (!status.ok()) {
    spdlog::warn("Could not compact the set {}: {}", Quote(set->schema->name), status.ToString());
  }
  set.reset();  // Frees the old segments while writes can still go on.
  if (status.ok()) ReturnFreedMemory(text_bytes);

  turn.lock();
  if (!status.ok()) {
    merge_ceiling_ = bytes / 2;
    merge_ceiling_ends_ = std::chrono::steady_clock::now() + kMergeBackoff;
  }
  merging_ = false;
  MaintainInTurn();
}

absl::Status Set::TryMerge(const Snapshot& set, std::span<const size_t> picks) {
  VERNIER_ASSIGN_OR_RETURN(const Merge merge, Merge::Run(set, picks, context_.shop));
  const std::scoped_lock turn(turn_);
  const auto next = std::make_shared<Snapshot>(*latest());
  VERNIER_RETURN_IF_ERROR(merge.Install(*next, context_.shop.engine));
  Publish(next);
  return absl::OkStatus();
}

int64_t Set::MergeCeiling() const {
  const bool lowered = std::chrono::steady_clock::now() < merge_ceiling_ends_;
  return lowered ? merge_ceiling_ : context_.shop.layout.merged_bytes;
}

void Set::RunCheckpoint() {
  std::unique_lock turn(turn_);
  if (stop_.stop_requested()) return;
  Version set = latest();
  const std::deque<Receipt> receipts = receipts_.all();
  const storage::format::Extent sealed = files_->Seal();
  const auto followed = std::chrono::steady_clock::now() + kTimeForFollowers;
  turn.unlock();

  const absl::StatusOr<storage::format::Extent> written = CatchOutOfMemory([&] {
    return files_->WriteSegment(Restate(*set, receipts, context_.shop, stop_.get_token()));
  });
  set.reset();

  turn.lock();
  if (written.ok() && written->length() >= kSlowToLoadBytes) {
    std::condition_variable_any().wait_until(turn, stop_.get_token(), followed,
                                             [] { return false; });
  }
  if (stop_.stop_requested()) return;
  const absl::Status status =
      written.ok() ? files_->Checkpoint(sealed, *written) : written.status();
  if (!status.ok()) {
    spdlog::warn("Could not rewrite the files of the set {}: {}", Quote(latest()->schema->name),
                 status.ToString());
  }
  checkpoint_floor_ = status.ok() ? 0 : files_->bytes() + files_->bytes() / 4;
  checkpointing_ = false;
  MaintainInTurn();
}

}  // namespace vernier::server
