#include "server/catalog/filter_cache.h"

#include <utility>

namespace vernier::server {

std::shared_ptr<const Snapshot> FilterCache::Find(const std::string& key) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(key);
  return found == entries_.end() ? nullptr : found->second.view;
}

void FilterCache::Keep(std::string key, std::shared_ptr<const Snapshot> view, int64_t bytes,
                       Budget& budget) {
  constexpr int64_t kEntryBytes = 4096;  // Allocations are not free, however small.
  bytes += kEntryBytes + std::ssize(key);
  const std::scoped_lock lock(mutex_);
  // A version may take no more than it leaves to the others. The table's order is random.
  while (!entries_.empty() && budget.available() < bytes * (std::ssize(entries_) + 1)) {
    entries_.erase(entries_.begin());
  }
  absl::StatusOr<Budget::Lease> lease = budget.Reserve(bytes);
  if (lease.ok())
    entries_.insert(std::pair(std::move(key), Entry{std::move(view), *std::move(lease)}));
}

}  // namespace vernier::server
