// A file system in memory, which can fail and can lose power.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "server/storage/file_system.h"

namespace vernier::test {

// It promises no more than storage::FileSystem does. Relative paths start at the root.
class FakeDisk final : public storage::FileSystem {
 public:
  // Is told each operation, such as "Sync", and its path. If it returns an error, the operation
  // fails with that; an Append still writes half of its bytes.
  using Hook = std::function<absl::Status(const std::string& operation, const std::string& path)>;

  // What a crash does to the changes that were not synced.
  enum class Unsynced : uint8_t { kLost, kKept, kPartlyLost };

  FakeDisk();

  void SetHook(Hook hook);
  // Call it with no file open.
  void Crash(Unsynced unsynced, uint64_t seed = 0);

  // Every file's contents, by path; and a way to set them that is durable and skips the hook.
  std::map<std::string, std::string> Files();
  void Put(const std::string& path, std::string contents);

  absl::StatusOr<std::vector<std::string>> List(const std::string& directory) override;
  absl::StatusOr<int64_t> Size(const std::string& path) override;
  absl::Status Read(const std::string& path, int64_t offset, std::span<std::byte> out) override;
  absl::StatusOr<std::unique_ptr<storage::File>> Open(const std::string& path,
                                                      int64_t length) override;
  absl::Status MakeDirectory(const std::string& path) override;
  absl::Status SyncDirectory(const std::string& path) override;
  absl::Status Rename(const std::string& from, const std::string& to) override;
  absl::Status Remove(const std::string& path) override;
  absl::StatusOr<std::unique_ptr<storage::File>> Lock(const std::string& path) override;

 private:
  struct Node;
  class OpenFile;
  using Entries = std::map<std::string, std::shared_ptr<Node>>;

  absl::Status Ask(const std::string& operation, const std::string& path);
  absl::StatusOr<std::shared_ptr<Node>> Find(const std::string& path, bool create_file = false);
  // Calls `body` with the node at `path` and the lock held, if the hook allows.
  absl::Status With(const std::string& operation, const std::string& path,
                    const std::function<absl::Status(Node&)>& body);

  std::mutex mutex_;
  Hook hook_;
  std::shared_ptr<Node> root_;
};

}  // namespace vernier::test
