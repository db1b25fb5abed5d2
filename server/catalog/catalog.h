// The sets, by name.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/engine.h"
#include "server/catalog/snapshot.h"

namespace vernier::server {

enum class WriteMode : uint8_t { kAppend, kReplace };

// Holds the latest version of each set. It trusts its callers to have checked schemas and rows.
// A name that it does not know is NOT_FOUND. Thread-safe; only Write waits for the device.
class Catalog {
 public:
  using Version = std::shared_ptr<const Snapshot>;

  static constexpr int kMaxSets = 65536;

  explicit Catalog(kernels::Engine& engine) : engine_(engine) {}

  // ALREADY_EXISTS if the name is taken; RESOURCE_EXHAUSTED past kMaxSets.
  absl::StatusOr<Version> Create(Schema schema);
  absl::StatusOr<Version> Find(const std::string& name) const;
  std::vector<Version> List() const;  // By name.
  absl::Status Delete(const std::string& name);

  // Makes the next version of the set that `schema` belongs to, with `chunks` as its last rows.
  // Writes to one set take turns. A failure changes nothing; INVALID_ARGUMENT means that the rows
  // do not allow an estimate that a metric awaits.
  absl::StatusOr<Version> Write(const Schema& schema, WriteMode mode,
                                std::span<const kernels::PointsView> chunks);

 private:
  struct Entry {
    Version latest;
    std::shared_ptr<std::mutex> writing = std::make_shared<std::mutex>();
  };

  absl::StatusOr<Entry> EntryOf(const Schema& schema) const;
  absl::Status Publish(Version version);

  kernels::Engine& engine_;
  mutable std::mutex mutex_;
  std::map<std::string, Entry> sets_;
};

}  // namespace vernier::server
