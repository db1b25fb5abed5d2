// What filters have made of one version of a set.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "server/budget.h"

namespace vernier::server {

struct Snapshot;

// A copy starts empty, since it belongs to another version. Thread-safe.
class FilterCache {
 public:
  FilterCache() = default;
  FilterCache(const FilterCache& /*other*/) {}
  FilterCache& operator=(const FilterCache& /*other*/) = delete;

  // Null if there is none. `key` is any text that tells one filter from another.
  std::shared_ptr<const Snapshot> Find(const std::string& key) const;
  // Keeps `view`, whose bitmaps take `bytes`, if dropping others makes room in `budget`.
  void Keep(std::string key, std::shared_ptr<const Snapshot> view, int64_t bytes, Budget& budget);

 private:
  struct Entry {
    std::shared_ptr<const Snapshot> view;
    Budget::Lease lease;
  };

  mutable std::mutex mutex_;
  absl::flat_hash_map<std::string, Entry> entries_;
};

}  // namespace vernier::server
