#include "server/storage/set_files.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "server/status_macros.h"
#include "server/storage/uuid.h"

namespace vernier::storage {
namespace {

constexpr char kManifest[] = "/MANIFEST";
constexpr char kNextManifest[] = "/MANIFEST.tmp";
constexpr char kSegmentSuffix[] = ".seg";
constexpr char kTemporarySuffix[] = ".tmp";
constexpr char kSetAsideSuffix[] = ".damaged";

// Random, so that no crash or rollback can bring a name back for a reader to mistake.
format::Extent NewExtent() {
  format::Extent extent;
  extent.set_id(RandomBits());
  return extent;
}

auto Find(const format::Manifest& manifest, const format::Extent& extent) {
  return std::find_if(manifest.extents().begin(), manifest.extents().end(),
                      [&](const format::Extent& each) { return each.id() == extent.id(); });
}

// What stays is removed at the next start.
void RemoveDirectory(FileSystem& files, const std::string& path) {
  for (const std::string& entry : files.List(path).value_or(std::vector<std::string>())) {
    files.Remove(absl::StrCat(path, "/", entry)).IgnoreError();
  }
  files.Remove(path).IgnoreError();
}

absl::Status ReadFirst(FileSystem& files, const std::string& path,
                       google::protobuf::MessageLite& message) {
  VERNIER_ASSIGN_OR_RETURN(RecordReader reader, RecordReader::OpenWhole(files, path));
  VERNIER_ASSIGN_OR_RETURN(const Window window, reader.Next(0));
  return window.records.front().Parse(message) ? absl::OkStatus() : reader.Damage("is malformed");
}

}  // namespace

SetFiles::SetFiles(FileSystem& files, std::string parent, std::string uuid)
    : files_(&files),
      parent_(std::move(parent)),
      uuid_(std::move(uuid)),
      path_(absl::StrCat(parent_, "/", uuid_)) {}

// The set is made under another name, so a set's directory with no manifest is always damage.
absl::StatusOr<SetFiles> SetFiles::Create(FileSystem& files, const std::string& parent,
                                          const std::string& uuid, const std::string& name,
                                          const Update& first) {
  SetFiles set(files, parent, uuid);
  const std::string final_path = std::exchange(set.path_, set.path_ + kTemporarySuffix);
  set.manifest_.set_uuid(set.uuid_);
  set.manifest_.set_name(name);
  VERNIER_RETURN_IF_ERROR(files.MakeDirectory(set.path_));
  absl::Status status = set.Replace(first);
  if (status.ok()) status = set.Move(set.path_, final_path);
  if (!status.ok()) {
    RemoveIfLeftOver(files, parent, set.uuid_ + kTemporarySuffix);
    return status;
  }
  set.path_ = final_path;
  return set;
}

absl::Status SetFiles::Open() {
  if (absl::Status status = ReadManifest(); !status.ok()) {
    SalvageName();
    return status;
  }
  absl::Status worst;
  for (const format::Extent& extent : manifest_.extents()) {
    const absl::Status status = Read(extent).status();
    if (worst.ok() || absl::IsUnimplemented(status)) worst = status;
  }
  return worst;
}

absl::Status SetFiles::ReadManifest() {
  format::Manifest manifest;
  VERNIER_RETURN_IF_ERROR(ReadFirst(*files_, path_ + kManifest, manifest));
  if (manifest.uuid() != uuid_ || manifest.extents().empty()) {
    return absl::DataLossError(absl::StrCat(path_, kManifest, " is not that of its directory."));
  }
  manifest_ = std::move(manifest);
  return absl::OkStatus();
}

void SetFiles::SalvageName() {
  for (const std::string& entry : files_->List(path_).value_or(std::vector<std::string>())) {
    format::Record record;
    if (absl::EndsWith(entry, kSegmentSuffix) &&
        ReadFirst(*files_, absl::StrCat(path_, "/", entry), record).ok() && record.has_schema()) {
      manifest_.set_name(record.schema().name());
    }
  }
}

int64_t SetFiles::bytes() const {
  int64_t bytes = 0;
  for (const format::Extent& extent : manifest_.extents()) bytes += extent.length();
  return bytes;
}

absl::StatusOr<RecordReader> SetFiles::Read(const format::Extent& extent) const {
  return RecordReader::Open(*files_, PathOf(extent), extent);
}

absl::StatusOr<std::optional<std::vector<RecordReader>>> SetFiles::ReadAfter(
    const format::Extent& last) const {
  std::vector<RecordReader> readers;
  auto extent = Find(manifest_, last);
  if (extent != manifest_.extents().end()) {
    VERNIER_ASSIGN_OR_RETURN(RecordReader reader, Read(*extent));
    VERNIER_ASSIGN_OR_RETURN(const bool continues, reader.Skip(last));
    if (!continues) return std::nullopt;
    readers.push_back(std::move(reader));
  } else {
    extent = manifest_.extents().begin();
    // The version tells whether the checkpoint has been appended to.
    if (extent->restates() != last.checksum() || extent->version() != last.version()) {
      return std::nullopt;
    }
  }
  while (++extent != manifest_.extents().end()) {
    VERNIER_ASSIGN_OR_RETURN(RecordReader reader, Read(*extent));
    readers.push_back(std::move(reader));
  }
  return readers;
}

absl::Status SetFiles::Tidy() {
  // A process may have died before it synced the manifest that is now about to be relied on.
  VERNIER_RETURN_IF_ERROR(Synced(files_->SyncDirectory(path_)));
  VERNIER_ASSIGN_OR_RETURN(const std::vector<std::string> entries, files_->List(path_));
  for (const std::string& entry : entries) {
    const std::string path = absl::StrCat(path_, "/", entry);
    const bool listed = std::any_of(manifest_.extents().begin(), manifest_.extents().end(),
                                    [&](const auto& extent) { return PathOf(extent) == path; });
    if (absl::EndsWith(entry, kSegmentSuffix) && !listed) {
      VERNIER_RETURN_IF_ERROR(files_->Remove(path));
    }
  }
  return absl::OkStatus();
}

absl::Status SetFiles::Append(const Update& update) {
  format::Manifest next = manifest_;
  if (sealed_) *next.add_extents() = NewExtent();
  return Commit(std::move(next), update);
}

absl::Status SetFiles::Replace(const Update& update) {
  format::Manifest next = manifest_;
  next.clear_extents();
  *next.add_extents() = NewExtent();
  return Commit(std::move(next), update);
}

format::Extent SetFiles::Seal() {
  sealed_ = true;
  return last();
}

absl::StatusOr<format::Extent> SetFiles::WriteSegment(const Update& update) const {
  const format::Extent extent = NewExtent();
  absl::StatusOr<RecordWriter> writer = Write(extent, update);
  absl::Status status = writer.ok() ? writer->Sync() : writer.status();
  if (status.ok()) return writer->extent();
  files_->Remove(PathOf(extent)).IgnoreError();
  return status;
}

absl::Status SetFiles::Checkpoint(const format::Extent& sealed, const format::Extent& written) {
  const auto found = Find(manifest_, sealed);
  if (found == manifest_.extents().end() || !refusal_.ok()) {
    files_->Remove(PathOf(written)).IgnoreError();
    return refusal_;
  }
  format::Manifest next = manifest_;
  next.mutable_extents()->DeleteSubrange(0, static_cast<int>(found - manifest_.extents().begin()));
  *next.mutable_extents(0) = written;
  next.mutable_extents(0)->set_restates(sealed.checksum());
  return Publish(std::move(next));
}

absl::Status SetFiles::Delete() {
  VERNIER_RETURN_IF_ERROR(Move(path_, path_ + kTemporarySuffix));
  RemoveDirectory(*files_, path_ + kTemporarySuffix);
  return absl::OkStatus();
}

absl::Status SetFiles::SetAside() { return Move(path_, path_ + kSetAsideSuffix); }

void SetFiles::RemoveIfLeftOver(FileSystem& files, const std::string& parent,
                                const std::string& entry) {
  const std::string uuid = entry.substr(0, kUuidSize);
  // Until the parent is synced, a crash could give the directory its other name back.
  if (IsUuid(uuid) && entry == uuid + kTemporarySuffix && files.SyncDirectory(parent).ok()) {
    RemoveDirectory(files, absl::StrCat(parent, "/", entry));
  }
}

std::string SetFiles::PathOf(const format::Extent& extent) const {
  return absl::StrFormat("%s/%016x%s", path_, extent.id(), kSegmentSuffix);
}

absl::StatusOr<RecordWriter> SetFiles::Write(format::Extent extent, const Update& update) const {
  extent.set_version(update.version);
  VERNIER_ASSIGN_OR_RETURN(RecordWriter writer,
                           RecordWriter::Open(*files_, PathOf(extent), extent));
  VERNIER_RETURN_IF_ERROR(update.write(writer));
  VERNIER_RETURN_IF_ERROR(writer.Flush());
  return writer;
}

// Writes `update` at the end of the last extent of `next`, and makes that the manifest.
absl::Status SetFiles::Commit(format::Manifest next, const Update& update) {
  VERNIER_RETURN_IF_ERROR(refusal_);
  format::Extent& last = *next.mutable_extents()->rbegin();
  absl::StatusOr<RecordWriter> writer = Write(last, update);
  if (absl::Status status = writer.ok() ? Synced(writer->Sync()) : writer.status(); !status.ok()) {
    // Gives the space back, which matters most if the disk is full.
    if (last.length() > 0) files_->Open(PathOf(last), last.length()).IgnoreError();
    RemoveUnlisted(next);
    return status;
  }
  last = writer->extent();
  *writer = {};  // Frees its descriptor, for want of which a sync would seem to fail.
  next.set_next_id(update.next_id);
  VERNIER_RETURN_IF_ERROR(Publish(std::move(next)));
  sealed_ = false;
  return absl::OkStatus();
}

absl::Status SetFiles::Publish(format::Manifest next) {
  const bool adds_file = std::any_of(
      next.extents().begin(), next.extents().end(),
      [&](const auto& extent) { return Find(manifest_, extent) == manifest_.extents().end(); });
  absl::Status status = adds_file ? Synced(files_->SyncDirectory(path_)) : absl::OkStatus();
  if (status.ok()) status = WriteManifest(next);
  if (status.ok()) {
    status = Synced(files_->SyncDirectory(path_));
    if (!status.ok()) {
      // The disk may hold either manifest, so the files of both stay.
      if (WriteManifest(manifest_).ok()) files_->SyncDirectory(path_).IgnoreError();
      return status;
    }
    std::swap(manifest_, next);
  }
  RemoveUnlisted(next);
  return status;
}

absl::Status SetFiles::WriteManifest(const format::Manifest& manifest) {
  VERNIER_ASSIGN_OR_RETURN(RecordWriter writer,
                           RecordWriter::Open(*files_, path_ + kNextManifest, {}));
  VERNIER_RETURN_IF_ERROR(writer.Add(manifest));
  VERNIER_RETURN_IF_ERROR(writer.Flush());
  VERNIER_RETURN_IF_ERROR(Synced(writer.Sync()));
  return files_->Rename(path_ + kNextManifest, path_ + kManifest);
}

// Removes the files that `other` lists and the manifest does not. Tidy gets any that stay.
void SetFiles::RemoveUnlisted(const format::Manifest& other) const {
  for (const format::Extent& extent : other.extents()) {
    if (Find(manifest_, extent) == manifest_.extents().end()) {
      files_->Remove(PathOf(extent)).IgnoreError();
    }
  }
}

// Renames the directory durably, or tries to leave it where it was.
absl::Status SetFiles::Move(const std::string& from, const std::string& to) {
  VERNIER_RETURN_IF_ERROR(files_->Rename(from, to));
  absl::Status status = Synced(files_->SyncDirectory(parent_));
  // NOLINTNEXTLINE(readability-suspicious-call-argument): this is the way back.
  if (!status.ok() && files_->Rename(to, from).ok()) files_->SyncDirectory(parent_).IgnoreError();
  return status;
}

absl::Status SetFiles::Synced(absl::Status sync) {
  if (!sync.ok()) {
    refusal_ = absl::FailedPreconditionError(absl::StrCat(
        "The set takes no writes until the server restarts, as a sync failed. ", sync.message()));
  }
  return sync;
}

}  // namespace vernier::storage
