// The one seam between storage and the operating system.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace vernier::storage {

// An open file, which closes when it is destroyed.
class File {
 public:
  virtual ~File() = default;

  virtual absl::Status Append(std::span<const std::byte> bytes) = 0;
  virtual absl::Status Sync() = 0;
};

// A crash may undo any change to a file since its last Sync, and any change to the entries of a
// directory since its last SyncDirectory.
//
// A full disk is RESOURCE_EXHAUSTED, a path that does not exist is NOT_FOUND, and any other failure
// is FAILED_PRECONDITION. Thread-safe.
class FileSystem {
 public:
  static FileSystem& Posix();

  virtual ~FileSystem() = default;

  virtual absl::StatusOr<std::vector<std::string>> List(const std::string& directory) = 0;
  virtual absl::StatusOr<int64_t> Size(const std::string& path) = 0;
  // Fills `out`. DATA_LOSS if the file ends first.
  virtual absl::Status Read(const std::string& path, int64_t offset, std::span<std::byte> out) = 0;

  // Cuts the file to `length` bytes, and opens it for appending. Only a length of 0 may create it.
  virtual absl::StatusOr<std::unique_ptr<File>> Open(const std::string& path, int64_t length) = 0;
  // OK if it exists already.
  virtual absl::Status MakeDirectory(const std::string& path) = 0;
  virtual absl::Status SyncDirectory(const std::string& path) = 0;
  // Atomic, even if it replaces a file.
  virtual absl::Status Rename(const std::string& from, const std::string& to) = 0;
  // A file, or an empty directory.
  virtual absl::Status Remove(const std::string& path) = 0;

  // Creates the file if need be, and locks it until the result is destroyed or the process ends.
  // ALREADY_EXISTS if it is locked.
  virtual absl::StatusOr<std::unique_ptr<File>> Lock(const std::string& path) = 0;
};

}  // namespace vernier::storage
