#include "server/catalog/follower.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "server/catalog/recovery.h"
#include "server/out_of_memory.h"
#include "server/quote.h"
#include "server/status_macros.h"
#include "server/storage/uuid.h"
#include "spdlog/spdlog.h"

namespace vernier::server {
namespace {

constexpr int kFailuresThatCount = 4;
constexpr int kMaxBackoffDoublings = 8;

// The change log is only a hint, so the directory is also checked slowly without it.
constexpr size_t kSweptPerPoll = 4;
constexpr int kPollsPerListing = 50;

}  // namespace

Follower::Follower(const storage::DataDirectory& directory, const Set::Context& context,
                   std::function<void(const std::string&, const Shown&)> show)
    : directory_(directory), context_(context), show_(std::move(show)) {}

void Follower::Load(const std::stop_token& stop) {
  // Enough polls to tell what is damaged from what vanished while it was read.
  for (int i = 0; i < kFailuresThatCount; ++i) {
    Poll([](const std::function<void()>& task) { task(); }, stop);
  }
  const std::scoped_lock lock(mutex_);
  loaded_ = true;
}

void Follower::Poll(const Executor& run, const std::stop_token& stop) {
  FindChanges();
  std::vector<std::function<void()>> tasks;
  {
    const std::scoped_lock lock(mutex_);
    for (const uint64_t uid : pending_) {
      Followed& set = sets_.at(uid);
      if (set.updating || polls_ < set.next_poll || !directory_failure_.ok()) continue;
      set.updating = std::exchange(set.due, std::nullopt);
      tasks.emplace_back(std::bind_front(&Follower::Update, this, uid, set.uuid, set.copy, stop));
    }
  }
  for (std::function<void()>& task : tasks) run(std::exchange(task, nullptr));
}

FollowerReport Follower::Report() const {
  const std::scoped_lock lock(mutex_);
  FollowerReport report = {.reloads = reloads_};
  absl::Status failure = directory_failure_;
  Clock::time_point current = polled_;
  for (const uint64_t uid : pending_) {
    const Followed& set = sets_.at(uid);
    const bool stale = set.failures >= kFailuresThatCount;
    if (stale) failure.Update(set.failure);
    report.stale_sets += stale ? 1 : 0;
    if (stale && !set.copy.set) continue;
    current = std::min({current, set.due.value_or(current), set.updating.value_or(current)});
  }
  report.lag = Clock::now() - current;
  report.last_error = std::string(failure.message());
  return report;
}

void Follower::FindChanges() {
  const Clock::time_point start = Clock::now();
  const std::optional<std::vector<uint64_t>> changed = directory_.changes().Read();
  std::unique_lock lock(mutex_);
  if (changed) {
    for (const uint64_t uid : *changed) {
      const auto found = sets_.find(uid);
      must_list_ |= found == sets_.end();
      if (found != sets_.end()) MarkDue(*found);
    }
    for (size_t i = 0; i < std::min(kSweptPerPoll, sets_.size()); ++i) {
      const auto next = sets_.upper_bound(swept_);
      Entry& entry = next == sets_.end() ? *sets_.begin() : *next;
      swept_ = entry.first;
      MarkDue(entry);
    }
  } else {
    for (Entry& entry : sets_) MarkDue(entry);
  }

  const bool routine = ++polls_ % kPollsPerListing == 0;
  if (std::exchange(must_list_, false) || !changed || routine) {
    lock.unlock();
    const absl::StatusOr<std::vector<std::string>> uuids = directory_.ListUuids();
    lock.lock();
    if (!uuids.ok() && uuids.status() != directory_failure_) {
      spdlog::warn("{} Trying again until that works.", std::string(uuids.status().message()));
    }
    directory_failure_ = uuids.status();
    must_list_ |= !uuids.ok();
    if (!uuids.ok()) return;
    Reconcile(*uuids);
  }
  polled_ = start;
}

void Follower::MarkDue(Entry& entry) {
  if (!entry.second.due) entry.second.due = polled_;
  pending_.insert(entry.first);
}

void Follower::Reconcile(const std::vector<std::string>& uuids) {
  std::set<uint64_t> listed;
  for (const std::string& uuid : uuids) {
    const auto [entry, added] = sets_.try_emplace(storage::UidOf(uuid), Followed{uuid});
    if (added) MarkDue(*entry);
    listed.insert(entry->first);
  }
  for (auto entry = sets_.begin(); entry != sets_.end();) {
    auto& [uid, set] = *entry;
    if (listed.contains(uid)) {
      ++entry;
      continue;
    }
    if (!set.name.empty()) spdlog::info("The writer deleted the set {}", Quote(set.name));
    Show(set, "", nullptr);
    pending_.erase(uid);
    entry = sets_.erase(entry);
  }
}

void Follower::Update(uint64_t uid, const std::string& uuid, const Copy& old,
                      const std::stop_token& stop) {
  if (stop.stop_requested()) return;
  storage::SetFiles files = directory_.FilesOf(uuid);
  const absl::StatusOr<Copy> copy = CatchOutOfMemory([&] { return Read(files, old, stop); });

  const std::scoped_lock lock(mutex_);
  const auto found = sets_.find(uid);
  // A set may have gone meanwhile, and even come back.
  if (stop.stop_requested() || found == sets_.end() || !found->second.updating ||
      found->second.copy.set != old.set) {
    return;
  }
  Followed& set = found->second;
  const absl::Status status = copy.ok() ? Adopt(set, files.name(), *copy) : copy.status();
  if (!status.ok()) Fail(set, files.name(), status);
  set.updating.reset();
  if (!set.due) pending_.erase(uid);
}

absl::StatusOr<Follower::Copy> Follower::Read(storage::SetFiles& files, const Copy& old,
                                              const std::stop_token& stop) const {
  VERNIER_RETURN_IF_ERROR(files.Open());
  if (old.set) {
    // A deletion that finds nothing makes a version and adds no record.
    const storage::format::Extent& last = files.last();
    if (last.checksum() == old.last.checksum() && last.version() == old.last.version()) return old;
    VERNIER_ASSIGN_OR_RETURN(auto rest, files.ReadAfter(old.last));
    if (rest) {
      VERNIER_RETURN_IF_ERROR(old.set->Advance([&](Snapshot& set) {
        return CatchUp(files, *std::move(rest), set, context_.shop, stop);
      }));
      return Copy{old.set, files.last()};
    }
  }
  VERNIER_ASSIGN_OR_RETURN(Recovered recovered, Recover(files, context_.shop, stop));
  return Copy{std::make_shared<Set>(context_, std::make_shared<Snapshot>(std::move(recovered.set)),
                                    Receipts(), std::nullopt),
              files.last()};
}

absl::Status Follower::Adopt(Followed& set, const std::string& name, const Copy& copy) {
  if (copy.set != set.copy.set) {
    // The other is usually one whose deletion the next poll will find.
    if (name != set.name && names_.contains(name)) {
      return absl::DataLossError(absl::StrCat("Another set is named ", Quote(name), "."));
    }
    reloads_ += set.copy.set ? 1 : 0;
    spdlog::info("Loaded the set {}: {} points", Quote(name), copy.set->latest()->rows());
    Show(set, name, copy.set);
    if (loaded_) copy.set->Maintain();
  }
  set.copy = copy;
  set.failures = 0;
  return absl::OkStatus();
}

void Follower::Fail(Followed& set, const std::string& name, const absl::Status& failure) {
  must_list_ = true;  // The set may have been deleted.
  set.due = set.updating;
  // A file that vanishes is named once, and one that is damaged every time.
  if (absl::IsDataLoss(failure) && failure != set.failure && set.failures < kFailuresThatCount) {
    set.failures = 0;
  }
  set.failure = failure;
  if (++set.failures < kFailuresThatCount) return;
  set.next_poll = polls_ + (1 << std::min(set.failures - kFailuresThatCount, kMaxBackoffDoublings));

  const bool free = !name.empty() && !names_.contains(name);
  const std::string shown = !set.name.empty() ? set.name : free ? name : set.uuid;
  const absl::Status told =
      LoadFailure(shown, failure, "This replica keeps trying; ask the writer.");
  if (set.failures == kFailuresThatCount) spdlog::error("{}", std::string(told.message()));
  // If it is the volume that fails, the last version is the best that any server has.
  if (!set.copy.set || !absl::IsFailedPrecondition(failure)) Show(set, shown, told);
}

// Drops the copy. With no name, the set is no longer shown.
void Follower::Show(Followed& set, const std::string& name, const Shown& shown) {
  if (set.copy.set) set.copy.set->StopMaintaining();
  set.copy = {};
  if (set.name != name && names_.erase(set.name) > 0) show_(set.name, nullptr);
  set.name = name;
  if (name.empty()) return;
  names_.insert(name);
  show_(name, shown);
}

}  // namespace vernier::server
