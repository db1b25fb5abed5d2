// Files of checksummed records: segment files and manifests. docs/storage.md gives the layout.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "google/protobuf/message_lite.h"
#include "server/storage/file_system.h"
#include "server/storage/format.pb.h"

namespace vernier::storage {

inline constexpr uint64_t kFormatVersion = 1;

// Appends records to a file. After an error, only destroy it. Not thread-safe.
class RecordWriter {
 public:
  // Goes on from the end of `extent`. One of no length starts the file.
  static absl::StatusOr<RecordWriter> Open(FileSystem& files, const std::string& path,
                                           format::Extent extent);

  // Each of the two takes less than 2 GiB.
  absl::Status Add(const google::protobuf::MessageLite& message,
                   std::span<const std::byte> values = {});
  absl::Status Flush();
  absl::Status Sync() { return file_->Sync(); }  // What has been flushed.

  const format::Extent& extent() const { return extent_; }  // With all that was added.

 private:
  void Put(std::span<const std::byte> bytes);
  void Seal(size_t start);

  std::unique_ptr<File> file_;
  format::Extent extent_;
  std::vector<std::byte> buffer_;
};

// Consecutive records that have passed their checksums, and the memory that they lie in.
struct Window {
  struct Record {
    bool Parse(google::protobuf::MessageLite& into) const {
      return into.ParseFromArray(message.data(), static_cast<int>(message.size()));
    }

    std::span<const std::byte> message;
    std::span<const std::byte> values;  // Aligned for a double.
  };

  std::unique_ptr<std::byte, std::function<void(std::byte*)>> memory;
  std::vector<Record> records;
};

// Reads a file's records by copying them, on all cores. It trusts nothing in the file: a missing,
// short or altered one is DATA_LOSS. Not thread-safe.
class RecordReader {
 public:
  // Reads the header. UNIMPLEMENTED if it is sound and of a newer format.
  static absl::StatusOr<RecordReader> Open(FileSystem& files, std::string path,
                                           const format::Extent& extent);
  // The same for all of a file, whatever its id and its last checksum.
  static absl::StatusOr<RecordReader> OpenWhole(FileSystem& files, std::string path);

  int64_t remaining() const { return length_ - offset_; }  // In bytes.

  // Goes to where `earlier`, an extent of this file, ended. False if the file no longer has those
  // bytes, as when its writer has undone a write.
  absl::StatusOr<bool> Skip(const format::Extent& earlier);

  // The next records: as many as fit in `max_bytes`, but at least one. There must be bytes left.
  absl::StatusOr<Window> Next(int64_t max_bytes);

  // DATA_LOSS, naming the file.
  absl::Status Damage(const std::string& what) const;

 private:
  absl::Status Read(int64_t offset, std::span<std::byte> out) const;

  FileSystem* files_ = nullptr;
  std::string path_;
  uint64_t id_ = 0;
  int64_t length_ = 0;
  int64_t offset_ = 0;
  uint64_t checksum_ = 0;  // The 8 bytes before `offset_`.
};

// XXH3, as the files have it.
uint64_t Checksum(std::span<const std::byte> bytes, uint64_t seed);

}  // namespace vernier::storage
