// The directory that holds a server's sets.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/storage/change_log.h"
#include "server/storage/file_system.h"
#include "server/storage/set_files.h"

namespace vernier::storage {

// A writer's holds the directory's lock for as long as it lives. Thread-safe.
class DataDirectory {
 public:
  struct Found {
    SetFiles files;
    absl::Status status;  // Of opening them.
  };

  // Creates the directory and its parents if need be. FAILED_PRECONDITION if it is in use.
  static absl::StatusOr<DataDirectory> Open(FileSystem& files, const std::string& path);
  // For a follower, which may then only read. It takes no lock, and the directory need not exist.
  static absl::StatusOr<DataDirectory> Follow(FileSystem& files, const std::string& path);

  bool following() const { return lock_ == nullptr; }

  // These are for either kind.
  absl::StatusOr<std::vector<std::string>> ListUuids() const;
  SetFiles FilesOf(const std::string& uuid) const { return {*files_, sets_, uuid}; }
  ChangeLog& changes() const { return *changes_; }

  // The rest are for a writer.

  // Opens every set, by UUID, and removes the remains of unfinished creations and deletions. If any
  // file is of a newer format, that is FAILED_PRECONDITION and nothing is touched.
  absl::StatusOr<std::vector<Found>> Scan() const;

  absl::StatusOr<SetFiles> Create(const std::string& uuid, const std::string& name,
                                  const Update& first) const {
    return SetFiles::Create(*files_, sets_, uuid, name, first);
  }

 private:
  DataDirectory(FileSystem& files, const std::string& path);

  FileSystem* files_;
  std::string sets_;
  std::unique_ptr<ChangeLog> changes_;
  std::unique_ptr<File> lock_;
};

}  // namespace vernier::storage
