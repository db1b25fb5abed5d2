// Tells followers which sets to look at, so that they need not read every manifest.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "server/storage/file_system.h"

namespace vernier::storage {

// One file: a random epoch, and then the uid of each set that changed. It is only a hint. It is
// never synced, and whatever goes wrong with it makes followers look at every set. Thread-safe.
class ChangeLog {
 public:
  ChangeLog(FileSystem& files, std::string path) : files_(files), path_(std::move(path)) {}

  // For the writer. It restarts the log when it starts, since the last writer may have died before
  // it noted a change.
  void Restart();
  void Note(uint64_t uid);

  // For a follower: the sets noted since the last call, or nothing if any may have changed.
  std::optional<std::vector<uint64_t>> Read();

 private:
  void StartEpoch();
  bool Append(uint64_t word);

  FileSystem& files_;
  const std::string path_;
  std::mutex mutex_;    // Guards the rest.
  uint64_t epoch_ = 0;  // That was read last.
  int64_t length_ = 0;  // That has been written or read. 0 after a failure.
};

}  // namespace vernier::storage
