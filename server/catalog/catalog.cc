#include "server/catalog/catalog.h"

#include <cstddef>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/quote.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

// Merging stops at segments this large, which bounds what it adds to one write.
constexpr int64_t kMaxMergedBytes = 256 << 20;

absl::Status NoSuchSet(const std::string& name) {
  return absl::NotFoundError(
      absl::StrCat("There is no set named ", Quote(name), "; check the name, or create the set."));
}

absl::Status DeletedMeanwhile(const Schema& schema) {
  return absl::NotFoundError(
      absl::StrCat("The set ", Quote(schema.name), " was deleted during the write."));
}

// Appends `chunks`, in one segment with the trailing segments that are not much larger. Sizes then
// at least halve from one small segment to the next, so n appends leave O(log n) of them and
// reload each row O(log n) times.
absl::Status AppendAndMerge(kernels::Engine& engine, std::span<const kernels::PointsView> chunks,
                            Snapshot& set) {
  const Schema& schema = *set.schema;
  const Snapshot before = set;
  for (int64_t rows = CountRows(chunks); !set.segments.empty(); set.segments.pop_back()) {
    const int64_t last = set.segments.back().segment->rows();
    if (last >= 2 * rows || (last + rows) * schema.row_bytes() > kMaxMergedBytes) break;
    rows += last;
  }

  std::vector<int64_t> ids(before.rows() - set.rows());
  if (ids.empty()) return set.Append(engine, chunks);
  std::iota(ids.begin(), ids.end(), set.rows());
  std::vector<std::byte> values(ids.size() * schema.row_bytes());
  VERNIER_RETURN_IF_ERROR(before.Read(engine, ids, values));

  std::vector<kernels::PointsView> all = {
      {values.data(), schema.type, std::ssize(ids), schema.dim}};
  all.insert(all.end(), chunks.begin(), chunks.end());
  return set.Append(engine, all);
}

}  // namespace

absl::StatusOr<Catalog::Version> Catalog::Create(Schema schema) {
  Version empty = std::make_shared<Snapshot>(
      Snapshot{.schema = std::make_shared<Schema>(std::move(schema)), .version = 1});
  const std::string& name = empty->schema->name;

  const std::scoped_lock lock(mutex_);
  if (sets_.contains(name)) {
    return absl::AlreadyExistsError(absl::StrCat("There is already a set named ", Quote(name),
                                                 "; delete it, or choose another name."));
  }
  if (std::ssize(sets_) == kMaxSets) {
    return absl::ResourceExhaustedError(
        absl::StrCat("The server holds ", kMaxSets, " sets, which is the most; delete one."));
  }
  sets_[name].latest = empty;
  return empty;
}

absl::StatusOr<Catalog::Version> Catalog::Find(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = sets_.find(name);
  if (found == sets_.end()) return NoSuchSet(name);
  return found->second.latest;
}

std::vector<Catalog::Version> Catalog::List() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Version> versions;
  versions.reserve(sets_.size());
  for (const auto& [name, entry] : sets_) versions.push_back(entry.latest);
  return versions;
}

absl::Status Catalog::Delete(const std::string& name) {
  std::unique_lock lock(mutex_);
  const auto removed = sets_.extract(name);
  lock.unlock();  // Before the segments are freed.
  return removed ? absl::OkStatus() : NoSuchSet(name);
}

absl::StatusOr<Catalog::Version> Catalog::Write(const Schema& schema, WriteMode mode,
                                                std::span<const kernels::PointsView> chunks) {
  VERNIER_ASSIGN_OR_RETURN(Entry entry, EntryOf(schema));
  const std::shared_ptr<std::mutex> writing = entry.writing;
  const std::scoped_lock turn(*writing);
  // Again, for what the writes ahead of this one made. Holding that version also means that
  // Publish frees no segment under the catalog's lock.
  VERNIER_ASSIGN_OR_RETURN(entry, EntryOf(schema));

  auto next = std::make_shared<Snapshot>(*entry.latest);
  ++next->version;
  if (mode == WriteMode::kReplace) next->segments.clear();
  VERNIER_RETURN_IF_ERROR(AppendAndMerge(engine_, chunks, *next));
  VERNIER_RETURN_IF_ERROR(Publish(next));
  return next;
}

absl::StatusOr<Catalog::Entry> Catalog::EntryOf(const Schema& schema) const {
  const std::scoped_lock lock(mutex_);
  const auto found = sets_.find(schema.name);
  if (found == sets_.end() || found->second.latest->schema.get() != &schema) {
    return DeletedMeanwhile(schema);
  }
  return found->second;
}

absl::Status Catalog::Publish(Version version) {
  const std::scoped_lock lock(mutex_);
  const auto found = sets_.find(version->schema->name);
  if (found == sets_.end() || found->second.latest->schema != version->schema) {
    return DeletedMeanwhile(*version->schema);
  }
  found->second.latest = std::move(version);
  return absl::OkStatus();
}

}  // namespace vernier::server
