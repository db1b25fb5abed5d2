#include "server/catalog/catalog.h"

#include <algorithm>
#include <condition_variable>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/catalog/journal.h"
#include "server/catalog/recovery.h"
#include "server/catalog/shared_schema.h"
#include "server/errors.h"
#include "server/out_of_memory.h"
#include "server/quote.h"
#include "server/status_macros.h"
#include "server/storage/uuid.h"
#include "spdlog/spdlog.h"

namespace vernier::server {
namespace {

constexpr int kWriters = 8;  // Sets that can wait for the disk at once.
constexpr int kUpkeepThreads = 3;

auto PostingTo(ThreadPool& pool) {
  return [&pool](std::function<void()> task) { pool.Post(std::move(task)); };
}

absl::Status NoSuchSet(const std::string& name) {
  return absl::NotFoundError(
      absl::StrCat("There is no set named ", Quote(name), "; check the name, or create the set."));
}

absl::Status ReadOnly() {
  return Error(v1::ERROR_REASON_READ_ONLY,
               "This server is a read replica; send writes to the writer.");
}

}  // namespace

Catalog::Catalog(const Workshop& shop, storage::DataDirectory directory, Executors executors)
    : directory_(std::move(directory)), context_{shop, std::move(executors), directory_.changes()} {
  if (directory_.following()) {
    follower_.emplace(directory_, context_, std::bind_front(&Catalog::Show, this));
  }
  if (context_.post.writing) return;
  context_.post.writing = PostingTo(writers_.emplace(kWriters));
  context_.post.upkeep = PostingTo(upkeep_.emplace(kUpkeepThreads));
}

Catalog::~Catalog() {
  closing_.request_stop();
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, entry] : sets_) {
    if (entry.set) entry.set->StopMaintaining();
  }
}

absl::Status Catalog::Load(const std::stop_token& stop) {
  if (follower_) {
    follower_->Load(stop);
  } else {
    VERNIER_RETURN_IF_ERROR(LoadAll(stop));
  }
  VERNIER_RETURN_IF_ERROR(context_.shop.engine.health());
  if (stop.stop_requested()) return absl::CancelledError("Stopped while loading the sets.");
  // Only now, so that merges do not take the memory that later sets need to load.
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, entry] : sets_) {
    if (entry.set) entry.set->Maintain();
  }
  if (!follower_ || !writers_) return absl::OkStatus();
  poller_ = std::jthread([this](const std::stop_token& ending) {
    std::mutex unshared;
    std::unique_lock waiting(unshared);
    std::condition_variable_any alarm;
    while (!alarm.wait_for(waiting, ending, Follower::kPollPeriod,
                           [&] { return ending.stop_requested(); })) {
      Poll();
    }
  });
  return absl::OkStatus();
}

std::optional<FollowerReport> Catalog::follower_report() const {
  if (!follower_) return std::nullopt;
  return follower_->Report();
}

void Catalog::Show(const std::string& name, const Follower::Shown& set) {
  Entry entry = {.set = set.value_or(nullptr), .failure = set.status()};
  const std::scoped_lock lock(mutex_);
  std::swap(sets_[name], entry);  // The old one is freed after the lock.
  if (set.ok() && *set == nullptr) sets_.erase(name);
}

absl::Status Catalog::LoadAll(const std::stop_token& stop) {
  VERNIER_ASSIGN_OR_RETURN(std::vector<storage::DataDirectory::Found> all, directory_.Scan());
  directory_.changes().Restart();
  // Of two directories with one name, a sound one keeps it.
  std::ranges::stable_partition(all, [](const auto& found) { return found.status.ok(); });
  const std::scoped_lock lock(mutex_);
  for (storage::DataDirectory::Found& found : all) {
    std::string name = found.files.name();
    if (sets_.contains(name) && found.status.ok()) {
      found.status = absl::DataLossError(absl::StrCat("Another set is named ", Quote(name), "."));
    }
    if (name.empty() || sets_.contains(name)) name = found.files.uuid();
    const absl::StatusOr<std::shared_ptr<Set>> set =
        CatchOutOfMemory([&] { return LoadSet(found, stop); });
    if (stop.stop_requested()) break;
    VERNIER_RETURN_IF_ERROR(context_.shop.engine.health());
    Entry& entry = sets_[name];
    if (set.ok()) {
      entry.set = *set;
      spdlog::info("Loaded the set {}: {} points", Quote(name), entry.set->latest()->rows());
    } else {
      entry.failure = LoadFailure(
          name, set.status(),
          "Its files are untouched; put that right and restart the server, or delete the set.");
      entry.files = std::make_unique<storage::SetFiles>(std::move(found.files));
      spdlog::error("{}", std::string(entry.failure.message()));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<Set>> Catalog::LoadSet(storage::DataDirectory::Found& found,
                                                      const std::stop_token& stop) {
  VERNIER_RETURN_IF_ERROR(found.status);
  VERNIER_ASSIGN_OR_RETURN(Recovered recovered, Recover(found.files, context_.shop, stop));
  if (const absl::Status tidied = found.files.Tidy(); !tidied.ok()) {
    spdlog::warn("{}", std::string(tidied.message()));
  }
  return std::make_shared<Set>(context_, std::make_shared<Snapshot>(std::move(recovered.set)),
                               std::move(recovered.receipts), std::move(found.files));
}

absl::StatusOr<Version> Catalog::Create(Schema schema) {
  if (following()) return ReadOnly();
  const std::string name = schema.name;
  std::unique_lock lock(mutex_);
  if (const auto taken = sets_.find(name); taken != sets_.end()) {
    VERNIER_RETURN_IF_ERROR(taken->second.failure);
    return absl::AlreadyExistsError(absl::StrCat("There is already a set named ", Quote(name),
                                                 "; delete it, or choose another name."));
  }
  if (std::ssize(sets_) >= kMaxSets) {
    return Error(v1::ERROR_REASON_TOO_MANY_SETS, "The server holds ", kMaxSets,
                 " sets, which is the most; delete one.");
  }
  Entry& entry = sets_[name];
  lock.unlock();
  const auto set = CatchOutOfMemory([&] { return MakeSet(std::move(schema)); });
  lock.lock();
  if (!set.ok()) {
    sets_.erase(name);
    return set.status();
  }
  entry.set = *set;
  return entry.set->latest();
}

absl::StatusOr<std::shared_ptr<Set>> Catalog::MakeSet(Schema schema) {
  const std::string uuid = storage::RandomUuid();
  schema.uid = storage::UidOf(uuid);
  VERNIER_ASSIGN_OR_RETURN(auto shared, Share(std::move(schema), context_.shop.host));
  const Version empty =
      std::make_shared<Snapshot>(Snapshot{.schema = std::move(shared), .version = 1});
  std::optional<storage::SetFiles> files;
  if (!empty->schema->ephemeral) {
    auto created = directory_.Create(uuid, empty->schema->name, StartWith(*empty, {}, {}, {}));
    directory_.changes().Note(empty->schema->uid);
    VERNIER_RETURN_IF_ERROR(StorageError(created.status()));
    files = *std::move(created);
  }
  return std::make_shared<Set>(context_, empty, Receipts(), std::move(files));
}

absl::StatusOr<Version> Catalog::Find(const std::string& name) const {
  VERNIER_ASSIGN_OR_RETURN(const std::shared_ptr<Set> set, SetNamed(name));
  return set->latest();
}

std::vector<Catalog::Listed> Catalog::List() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Listed> all;
  all.reserve(sets_.size());
  for (const auto& [name, entry] : sets_) {
    if (entry.set) all.push_back({name, entry.set->latest()});
    if (!entry.failure.ok()) all.push_back({name, entry.failure});
  }
  return all;
}

absl::Status Catalog::Delete(const std::string& name) {
  if (following()) return ReadOnly();
  std::shared_ptr<Set> set;  // Outlives the lock, so that its segments are not freed under it.
  std::unique_lock lock(mutex_);
  const auto found = sets_.find(name);
  if (found == sets_.end()) return NoSuchSet(name);
  set = found->second.set;
  std::unique_ptr<storage::SetFiles> files = std::move(found->second.files);
  if (!set && !files) return NoSuchSet(name);
  lock.unlock();
  // Only one of several callers gets past this, so the entry is still there.
  const absl::Status status = set ? set->Drop() : StorageError(files->SetAside());
  if (files) directory_.changes().Note(storage::UidOf(files->uuid()));
  lock.lock();
  if (status.ok()) {
    sets_.erase(found);
  } else if (files) {
    found->second.files = std::move(files);
  }
  return status;
}

void Catalog::Submit(const Schema& schema, Write write, WriteDone done) {
  const absl::StatusOr<std::shared_ptr<Set>> set = SetNamed(schema.name);
  if (following()) {
    done(ReadOnly());
  } else if (set.ok() && (*set)->latest()->schema.get() == &schema) {
    (*set)->Submit(std::move(write), std::move(done));
  } else {
    done(DeletedMeanwhile(schema));
  }
}

bool Catalog::Remembers(const std::string& name, const std::string& request_id) const {
  const absl::StatusOr<std::shared_ptr<Set>> set = SetNamed(name);
  return set.ok() && (*set)->Remembers(request_id);
}

absl::StatusOr<std::shared_ptr<Set>> Catalog::SetNamed(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = sets_.find(name);
  if (found == sets_.end()) return NoSuchSet(name);
  VERNIER_RETURN_IF_ERROR(found->second.failure);
  if (!found->second.set) return NoSuchSet(name);
  return found->second.set;
}

}  // namespace vernier::server
