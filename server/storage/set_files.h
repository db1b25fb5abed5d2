// The directory of one set: its segment files, and the manifest that says how much of them counts.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "server/storage/file_system.h"
#include "server/storage/format.pb.h"
#include "server/storage/record_file.h"

namespace vernier::storage {

// Records to write, and the state of the set once they have been read.
struct Update {
  std::function<absl::Status(RecordWriter&)> write;
  int64_t version = 0;
  int64_t next_id = 0;
};

// A change is durable if its call succeeds. If it fails, the set is as it was; or, if the disk went
// on to refuse the undoing too, a restart may find the change whole. Once a sync has failed, the
// disk's contents are in doubt and every change is refused. Not thread-safe, but for WriteSegment.
class SetFiles {
 public:
  // Makes a set in `parent`, under a UUID that is new.
  static absl::StatusOr<SetFiles> Create(FileSystem& files, const std::string& parent,
                                         const std::string& uuid, const std::string& name,
                                         const Update& first);

  // Open reads the manifest and changes nothing. It fails as RecordReader does, having set `name`
  // if any file still tells it.
  SetFiles(FileSystem& files, std::string parent, std::string uuid);
  absl::Status Open();

  const std::string& uuid() const { return uuid_; }
  const std::string& name() const { return manifest_.name(); }
  const format::Manifest& manifest() const { return manifest_; }
  const format::Extent& last() const { return *manifest_.extents().rbegin(); }
  int64_t bytes() const;  // Of the extents.

  absl::StatusOr<RecordReader> Read(const format::Extent& extent) const;
  // What has been written since `last` was the last extent; or nothing if the files do not go on
  // from there, and must be read from their start.
  absl::StatusOr<std::optional<std::vector<RecordReader>>> ReadAfter(
      const format::Extent& last) const;
  // Removes what a crash left behind. Call it only once every extent has been read.
  absl::Status Tidy();

  absl::Status Append(const Update& update);
  absl::Status Replace(const Update& update);  // Drops all earlier records.

  // A checkpoint swaps the extents so far for one file that says the same, while appends go on.
  // Seal ends those extents and returns the last; WriteSegment, which any thread may call at any
  // time, writes the file; Checkpoint swaps it in, or discards it if the set has been replaced.
  format::Extent Seal();
  absl::StatusOr<format::Extent> WriteSegment(const Update& update) const;
  absl::Status Checkpoint(const format::Extent& sealed, const format::Extent& written);

  // Deletes the set, or keeps its files untouched under a name that is not loaded.
  absl::Status Delete();
  absl::Status SetAside();

  // For an entry of the parent that may be left from a creation or a deletion.
  static void RemoveIfLeftOver(FileSystem& files, const std::string& parent,
                               const std::string& entry);

 private:
  std::string PathOf(const format::Extent& extent) const;
  absl::Status ReadManifest();
  void SalvageName();
  absl::StatusOr<RecordWriter> Write(format::Extent extent, const Update& update) const;
  absl::Status Commit(format::Manifest next, const Update& update);
  absl::Status Publish(format::Manifest next);
  absl::Status WriteManifest(const format::Manifest& manifest);
  void RemoveUnlisted(const format::Manifest& other) const;
  absl::Status Move(const std::string& from, const std::string& to);
  absl::Status Synced(absl::Status sync);

  FileSystem* files_;
  std::string parent_;
  std::string uuid_;
  std::string path_;
  format::Manifest manifest_;
  bool sealed_ = false;   // Whether the next append starts a file.
  absl::Status refusal_;  // Set by a failed sync.
};

}  // namespace vernier::storage
