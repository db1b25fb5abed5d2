// Keeps copies of the sets that another server writes.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/catalog/set.h"
#include "server/storage/data_directory.h"

namespace vernier::server {

struct FollowerReport {
  // The sets that are served have every write that was acknowledged this long ago.
  std::chrono::steady_clock::duration lag{};
  int64_t stale_sets = 0;  // That it keeps failing to bring up to date.
  int64_t reloads = 0;     // Of whole sets that it had already.
  std::string last_error;  // Of the directory, or else of such a set. Empty if all is well.
};

// Only reads the directory. Each set is updated by a task of its own, so a long load holds up no
// other. Files vanish under a reader, so a failure counts only if it comes again; then a set that
// is damaged or does not fit is withdrawn, rather than served ever staler. Thread-safe.
class Follower {
 public:
  using Shown = absl::StatusOr<std::shared_ptr<Set>>;  // Null once the set is gone.
  using Executor = std::function<void(std::function<void()>)>;

  static constexpr std::chrono::milliseconds kPollPeriod{100};

  // `show` is told what each name is to serve, one call at a time.
  Follower(const storage::DataDirectory& directory, const Set::Context& context,
           std::function<void(const std::string&, const Shown&)> show);

  // Loads the sets one by one, and starts no compaction.
  void Load(const std::stop_token& stop);
  // Gives `run` a task for each set that may have changed. For one thread at a time.
  void Poll(const Executor& run, const std::stop_token& stop);

  FollowerReport Report() const;

 private:
  using Clock = std::chrono::steady_clock;

  // What a set's files said when they were last read.
  struct Copy {
    std::shared_ptr<Set> set;
    storage::format::Extent last;
  };

  struct Followed {
    std::string uuid;
    std::string name;  // Under which it is shown, if it is.
    Copy copy;
    std::optional<Clock::time_point> due;       // Since when it may have been behind.
    std::optional<Clock::time_point> updating;  // The same, for what the running task will bring.
    absl::Status failure;
    int failures = 0;  // In a row.
    int64_t next_poll = 0;
  };

  using Entry = std::pair<const uint64_t, Followed>;  // By uid.

  void FindChanges();
  void MarkDue(Entry& entry);
  void Reconcile(const std::vector<std::string>& uuids);
  void Update(uint64_t uid, const std::string& uuid, const Copy& old, const std::stop_token& stop);
  absl::StatusOr<Copy> Read(storage::SetFiles& files, const Copy& old,
                            const std::stop_token& stop) const;
  absl::Status Adopt(Followed& set, const std::string& name, const Copy& copy);
  void Fail(Followed& set, const std::string& name, const absl::Status& failure);
  void Show(Followed& set, const std::string& name, const Shown& shown);

  const storage::DataDirectory& directory_;
  const Set::Context& context_;
  const std::function<void(const std::string&, const Shown&)> show_;

  mutable std::mutex mutex_;  // Guards the rest. It is never held while a file is read.
  std::map<uint64_t, Followed> sets_;
  std::set<uint64_t> pending_;  // Those that are due or updating.
  std::set<std::string> names_;
  bool loaded_ = false;
  bool must_list_ = true;
  absl::Status directory_failure_;
  Clock::time_point polled_ = Clock::now();  // The start of the last poll that did not fail.
  int64_t polls_ = 0;
  uint64_t swept_ = 0;  // The last uid to be checked without cause.
  int64_t reloads_ = 0;
};

}  // namespace vernier::server
