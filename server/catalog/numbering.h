// Gives the rows of writes their int64 ids.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "server/budget.h"
#include "server/catalog/snapshot.h"
#include "server/catalog/write.h"

namespace vernier::server {

// Takes writes in turn, each as if those before it had been applied to the set. It borrows the set
// and the writes.
class Numbering {
 public:
  Numbering(const Snapshot& set, Budget& host) : set_(set), host_(host), next_id_(set.next_id) {}

  // Fills in the ids of `write`, and returns Written::result. A write that fails counts for
  // nothing.
  absl::StatusOr<int64_t> Add(Write& write);

  int64_t next_id() const { return next_id_; }

 private:
  absl::StatusOr<int64_t> Count(Write& write);
  absl::Status TakeIds(const Write& write);
  absl::Status TakeStringIds(Write& write);
  int64_t Delete(Write& write);
  void Remember();
  std::optional<int64_t> IdOf(std::string_view string_id) const;
  bool IsLive(int64_t id) const;

  const Snapshot& set_;
  Budget& host_;
  int64_t next_id_;
  // What the writes so far have changed. The last is entered only if another follows, so that a
  // large write, which comes alone, does not pay for it.
  absl::flat_hash_map<int64_t, bool> live_;
  absl::flat_hash_map<std::string_view, int64_t> ids_;
  const Write* last_ = nullptr;
};

}  // namespace vernier::server
