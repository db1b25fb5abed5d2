// One set, as it changes.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "absl/status/status.h"
#include "server/catalog/receipts.h"
#include "server/catalog/snapshot.h"
#include "server/catalog/workshop.h"
#include "server/catalog/write.h"
#include "server/storage/change_log.h"
#include "server/storage/set_files.h"

namespace vernier::server {

// Each runs a task later, on a thread that may block.
struct Executors {
  std::function<void(std::function<void()>)> writing;
  std::function<void(std::function<void()>)> upkeep;
};

// NOT_FOUND, for a write to the set that had `schema`.
absl::Status DeletedMeanwhile(const Schema& schema);

// Takes writes in order, and compacts its segments and its files behind them. There is no timer: a
// write starts at once, and the small ones that arrive meanwhile share the next segment and the
// next sync. Thread-safe.
class Set : public std::enable_shared_from_this<Set> {
 public:
  struct Context {
    Workshop shop;
    Executors post;
    storage::ChangeLog& changes;
  };

  // `files` is absent if the set is ephemeral, or is a follower's.
  Set(const Context& context, Version first, Receipts receipts,
      std::optional<storage::SetFiles> files);

  Version latest() const;
  bool Remembers(const std::string& request_id) const;

  // Calls `done` exactly once, with no lock held, when the write is durable and visible or has
  // failed and changed nothing. Until then it borrows the values.
  void Submit(Write write, WriteDone done);

  // For a follower: makes the next version by `change`, unless that fails.
  absl::Status Advance(const std::function<absl::Status(Snapshot&)>& change);

  // Starts whatever compaction is due.
  void Maintain();
  // Abandons compaction for good. Writes still work.
  void StopMaintaining() { stop_.request_stop(); }

  // Waits for the write in progress and deletes the files. Later writes are NOT_FOUND.
  absl::Status Drop();

 private:
  struct Pending {
    Write write;
    WriteDone done;
    uint64_t fingerprint = 0;
    absl::StatusOr<Written> outcome = Written();
  };

  void Drain();
  std::vector<Pending> TakeGroup();
  void Commit(std::span<Pending> group);
  absl::Status TryCommit(std::span<Pending> group);
  bool AnswerFromReceipt(Pending& pending) const;
  void Publish(Version version);
  void TellFollowers() const;

  // In set_upkeep.cc.
  void MaintainInTurn();
  void RunMerge();
  absl::Status TryMerge(const Snapshot& set, std::span<const size_t> picks);
  int64_t MergeCeiling() const;
  void RunCheckpoint();

  const Context& context_;
  std::stop_source stop_;

  mutable std::mutex mutex_;  // Guards these three, and is never held for long.
  Version latest_;
  std::deque<Pending> queue_;
  bool draining_ = false;

  std::mutex turn_;    // Held to make the next version. Guards the rest.
  Receipts receipts_;  // Changed under both mutexes, so read under either.
  std::optional<storage::SetFiles> files_;
  bool dropped_ = false;
  bool merging_ = false;
  bool checkpointing_ = false;
  // After a failure, merges stay smaller for a while, and a checkpoint waits for larger files.
  int64_t merge_ceiling_ = 0;
  std::chrono::steady_clock::time_point merge_ceiling_ends_;
  int64_t checkpoint_floor_ = 0;
};

}  // namespace vernier::server
