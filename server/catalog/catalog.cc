#include "server/catalog/catalog.h"

#include <algorithm>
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

absl::Status LoadFailure(const std::string& name, const absl::Status& cause) {
  return {cause.code(),
          absl::StrCat("The set ", Quote(name), " did not load. ", cause.message(),
                       " Its files are untouched; put that right and restart the server, or "
                       "delete the set.")};
}

}  // namespace

Catalog::Catalog(const Workshop& shop, storage::DataDirectory directory, Executors executors)
    : directory_(std::move(directory)), context_{shop, std::move(executors)} {
  if (context_.post.writing) return;
  context_.post.writing = PostingTo(writers_.emplace(kWriters));
  context_.post.upkeep = PostingTo(upkeep_.emplace(kUpkeepThreads));
}

Catalog::~Catalog() {
  for (const auto& [name, entry] : sets_) {
    if (entry.set) entry.set->StopMaintaining();
  }
}

absl::Status Catalog::Load() {
  VERNIER_ASSIGN_OR_RETURN(std::vector<storage::DataDirectory::Found> all, directory_.Scan());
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
        CatchOutOfMemory([&] { return LoadSet(found); });
    VERNIER_RETURN_IF_ERROR(context_.shop.engine.health());
    Entry& entry = sets_[name];
    if (set.ok()) {
      entry.set = *set;
      spdlog::info("Loaded the set {}: {} points", Quote(name), entry.set->latest()->rows());
    } else {
      entry.failure = LoadFailure(name, set.status());
      entry.files = std::make_unique<storage::SetFiles>(std::move(found.files));
      spdlog::error("{}", std::string(entry.failure.message()));
    }
  }
  // Only now, so that merges do not take the memory that later sets need to load.
  for (const auto& [name, entry] : sets_) {
    if (entry.set) entry.set->Maintain();
  }
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<Set>> Catalog::LoadSet(storage::DataDirectory::Found& found) {
  VERNIER_RETURN_IF_ERROR(found.status);
  VERNIER_ASSIGN_OR_RETURN(Recovered recovered, Recover(found.files, context_.shop));
  if (const absl::Status tidied = found.files.Tidy(); !tidied.ok()) {
    spdlog::warn("{}", std::string(tidied.message()));
  }
  return std::make_shared<Set>(context_, std::make_shared<Snapshot>(std::move(recovered.set)),
                               std::move(recovered.receipts), std::move(found.files));
}

absl::StatusOr<Version> Catalog::Create(Schema schema) {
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
  VERNIER_ASSIGN_OR_RETURN(auto shared, Share(std::move(schema), context_.shop.host));
  const Version empty =
      std::make_shared<Snapshot>(Snapshot{.schema = std::move(shared), .version = 1});
  std::optional<storage::SetFiles> files;
  if (!empty->schema->ephemeral) {
    auto created = directory_.Create(empty->schema->name, StartWith(*empty, {}, {}, {}));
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
  if (set.ok() && (*set)->latest()->schema.get() == &schema) {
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
