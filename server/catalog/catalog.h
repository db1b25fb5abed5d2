// The sets, by name.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/catalog/follower.h"
#include "server/catalog/set.h"
#include "server/catalog/snapshot.h"
#include "server/catalog/workshop.h"
#include "server/catalog/write.h"
#include "server/storage/data_directory.h"
#include "server/thread_pool.h"

namespace vernier::server {

// Holds the latest version of each set. It trusts its callers to have checked schemas and rows.
// A name that it does not know is NOT_FOUND, and a set that failed to load gives that failure to
// every call but Delete. Thread-safe. Load, Create and Delete wait for the disk.
class Catalog {
 public:
  struct Listed {
    std::string name;
    absl::StatusOr<Version> set;
  };

  static constexpr int kMaxSets = 65536;

  // Tests may give `executors`, to choose when writes and compactions run.
  Catalog(const Workshop& shop, storage::DataDirectory directory, Executors executors = {});
  ~Catalog();  // Finishes the writes that it has taken, and abandons compaction.

  // Loads the directory's sets. Call it once, first. It fails only if no set can be trusted: the
  // directory is unreadable or of a newer format, or the device has failed; or with CANCELLED, once
  // `stop` asks. A follower outlasts the first two, and goes on to keep its sets up to date.
  absl::Status Load(const std::stop_token& stop = {});

  // A follower refuses Create, Delete and Submit with READ_ONLY.
  bool following() const { return follower_.has_value(); }
  std::optional<FollowerReport> follower_report() const;
  // Looks for the writer's changes. Only tests that give executors need to call it.
  void Poll() { follower_->Poll(context_.post.writing, closing_.get_token()); }

  // ALREADY_EXISTS if the name is taken; RESOURCE_EXHAUSTED past kMaxSets.
  absl::StatusOr<Version> Create(Schema schema);
  absl::StatusOr<Version> Find(const std::string& name) const;
  std::vector<Listed> List() const;  // By name.
  absl::Status Delete(const std::string& name);

  // Set::Submit, for the set that `schema` belongs to. `done` may run before this returns.
  void Submit(const Schema& schema, Write write, WriteDone done);
  // Whether a write to the set has had this request id. Never waits for a write.
  bool Remembers(const std::string& name, const std::string& request_id) const;

 private:
  // With no set and no failure, it holds the name for a set that is being created.
  struct Entry {
    std::shared_ptr<Set> set;
    absl::Status failure;
    std::unique_ptr<storage::SetFiles> files;  // With a failure.
  };

  absl::Status LoadAll(const std::stop_token& stop);
  void Show(const std::string& name, const Follower::Shown& set);
  absl::StatusOr<std::shared_ptr<Set>> LoadSet(storage::DataDirectory::Found& found,
                                               const std::stop_token& stop);
  absl::StatusOr<std::shared_ptr<Set>> MakeSet(Schema schema);
  absl::StatusOr<std::shared_ptr<Set>> SetNamed(const std::string& name) const;

  storage::DataDirectory directory_;
  Set::Context context_;
  mutable std::mutex mutex_;
  std::map<std::string, Entry> sets_;
  std::stop_source closing_;
  std::optional<Follower> follower_;
  // Last, and in this order: each may still post to those before it as it ends.
  std::optional<ThreadPool> upkeep_;
  std::optional<ThreadPool> writers_;
  std::jthread poller_;
};

}  // namespace vernier::server
