#include "client/internal/floors.h"

#include <algorithm>

namespace vernier::internal {
namespace {

// Twice the sets that a server holds. To forget a floor costs one more question to the writer.
constexpr size_t kMaxFloors = 1 << 17;

}  // namespace

uint64_t Floors::Ticket() const {
  const std::scoped_lock lock(mutex_);
  return ticket_;
}

std::optional<Floor> Floors::Find(const std::string& name) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end()) return std::nullopt;
  return found->second.floor;
}

void Floors::Raise(const std::string& name, const Floor& floor, uint64_t ticket) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end() || found->second.ticket <= ticket ||
      found->second.floor.Admits(floor.stamp)) {
    Put(name, floor);
  } else if (found->second.floor.stamp.uid != floor.stamp.uid) {
    Put(name, {.writer_until = floor.writer_until});  // Either may be the later set.
  }
}

void Floors::Learn(const std::string& name, const Floor& floor, uint64_t ticket) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end() ||
      (found->second.ticket <= ticket && found->second.floor.stamp.uid != floor.stamp.uid)) {
    Put(name, floor);
  }
}

bool Floors::Admit(std::span<const SetInfo> sets) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(entries_, [&](const auto& entry) {
    const auto set = std::ranges::lower_bound(sets, entry.first, {}, &SetInfo::name);
    const bool listed = set != sets.end() && set->name == entry.first;
    return entry.second.floor.Admits(listed ? Stamp{set->uid, set->version} : Stamp());
  });
}

void Floors::Put(const std::string& name, const Floor& floor) {
  if (entries_.size() >= kMaxFloors) entries_.clear();
  entries_[name] = {floor, ++ticket_};
}

}  // namespace vernier::internal
