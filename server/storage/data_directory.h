// The directory that holds a server's sets.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/storage/file_system.h"
#include "server/storage/set_files.h"

namespace vernier::storage {

// Holds the directory's lock for as long as it lives. Thread-safe.
class DataDirectory {
 public:
  struct Found {
    SetFiles files;
    absl::Status status;  // Of opening them.
  };

  // Creates the directory and its parents if need be. FAILED_PRECONDITION if it is in use.
  static absl::StatusOr<DataDirectory> Open(FileSystem& files, const std::string& path);
  // Takes no lock and changes nothing.
  static absl::StatusOr<DataDirectory> Follow(FileSystem& files, const std::string& path);

  // Opens every set, by UUID, and removes the remains of unfinished creations and deletions. If any
  // file is of a newer format, that is FAILED_PRECONDITION and nothing is touched.
  absl::StatusOr<std::vector<Found>> Scan() const;

  absl::StatusOr<SetFiles> Create(const std::string& name, const Update& first) const {
    return SetFiles::Create(*files_, sets_, name, first);
  }

 private:
  FileSystem* files_ = nullptr;
  std::string sets_;
  std::unique_ptr<File> lock_;
};

}  // namespace vernier::storage
