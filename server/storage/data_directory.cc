#include "server/storage/data_directory.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "server/status_macros.h"
#include "server/storage/uuid.h"

namespace vernier::storage {
namespace {

absl::Status MakeDurably(FileSystem& files, const std::filesystem::path& path) {
  if (files.List(path).ok()) return absl::OkStatus();
  const std::filesystem::path parent = path.has_parent_path() ? path.parent_path() : ".";
  if (parent != path) VERNIER_RETURN_IF_ERROR(MakeDurably(files, parent));
  VERNIER_RETURN_IF_ERROR(files.MakeDirectory(path));
  absl::Status status = files.SyncDirectory(parent);
  if (!status.ok()) files.Remove(path).IgnoreError();  // Or the next start would trust it.
  return status;
}

}  // namespace

DataDirectory::DataDirectory(FileSystem& files, const std::string& path)
    : files_(&files),
      sets_(std::filesystem::path(path) / "sets"),
      changes_(std::make_unique<ChangeLog>(files, std::filesystem::path(path) / "CHANGES")) {}

absl::StatusOr<DataDirectory> DataDirectory::Open(FileSystem& files, const std::string& path) {
  DataDirectory directory(files, path);
  VERNIER_RETURN_IF_ERROR(MakeDurably(files, directory.sets_));
  auto lock = files.Lock(std::filesystem::path(path) / "LOCK");
  if (absl::IsAlreadyExists(lock.status())) {
    return absl::FailedPreconditionError(absl::StrCat("Another server is using the data directory ",
                                                      path,
                                                      "; stop it, or give another --data-dir."));
  }
  VERNIER_ASSIGN_OR_RETURN(directory.lock_, std::move(lock));
  return directory;
}

absl::StatusOr<DataDirectory> DataDirectory::Follow(FileSystem& files, const std::string& path) {
  return DataDirectory(files, path);
}

absl::StatusOr<std::vector<std::string>> DataDirectory::ListUuids() const {
  VERNIER_ASSIGN_OR_RETURN(std::vector<std::string> entries, files_->List(sets_));
  std::erase_if(entries, std::not_fn(IsUuid));
  return entries;
}

absl::StatusOr<std::vector<DataDirectory::Found>> DataDirectory::Scan() const {
  VERNIER_ASSIGN_OR_RETURN(std::vector<std::string> entries, files_->List(sets_));
  std::ranges::sort(entries);
  std::vector<Found> sets;
  for (const std::string& entry : entries) {
    if (!IsUuid(entry)) continue;
    SetFiles set = FilesOf(entry);
    absl::Status status = set.Open();
    if (absl::IsUnimplemented(status)) return absl::FailedPreconditionError(status.message());
    sets.push_back({std::move(set), std::move(status)});
  }
  // A process may have died between renaming a set and syncing that.
  VERNIER_RETURN_IF_ERROR(files_->SyncDirectory(sets_));
  for (const std::string& entry : entries) SetFiles::RemoveIfLeftOver(*files_, sets_, entry);
  return sets;
}

}  // namespace vernier::storage
