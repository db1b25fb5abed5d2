// What a client knows of each set, which a replica's answer must not fall short of.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/time/time.h"
#include "client/sets.h"

namespace vernier::internal {

// One version of one set. A uid of 0 stands for no set.
struct Stamp {
  uint64_t uid = 0;
  int64_t version = 0;
};

struct Floor {
  // Uids have no order, so only the writer can say that another set of the name is a later one.
  bool Admits(Stamp answer) const {
    return answer.uid == stamp.uid && answer.version >= stamp.version;
  }

  Stamp stamp;
  absl::Time writer_until = absl::InfinitePast();  // Till then, no replica is likely to have it.
};

// The writer's replies may arrive out of order. So each comes with a ticket, taken before its
// request was sent, and never undoes what was noted since. Thread-safe.
class Floors {
 public:
  uint64_t Ticket() const;
  std::optional<Floor> Find(const std::string& name) const;

  // This client has changed the set, or deleted it.
  void Raise(const std::string& name, const Floor& floor, uint64_t ticket);
  // The writer has shown the set. That counts only the first time: a floor that followed every read
  // of a busy set would keep the replicas behind it for ever.
  void Learn(const std::string& name, const Floor& floor, uint64_t ticket);

  // Whether a list of all the sets, in the order of their names, is up to every floor.
  bool Admit(std::span<const SetInfo> sets) const;

 private:
  struct Entry {
    Floor floor;
    uint64_t ticket = 0;  // The first that was taken after it was noted.
  };

  void Put(const std::string& name, const Floor& floor);

  mutable std::mutex mutex_;
  absl::flat_hash_map<std::string, Entry> entries_;
  uint64_t ticket_ = 0;
};

}  // namespace vernier::internal
