// The memory that makes a retried write safe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "server/catalog/write.h"

namespace vernier::server {

struct Receipt {
  std::string request_id;
  uint64_t fingerprint = 0;
  int64_t version = 0;  // These two are as in Written.
  int64_t result = 0;
};

// Tells a retry from another write that was given the same request id. It covers the kind, the
// size, and all of up to 2,047 evenly spaced rows, however they were cut into blocks.
uint64_t Fingerprint(const Write& write);

// The receipts of a set's latest writes that had a request id. Not thread-safe.
class Receipts {
 public:
  static constexpr size_t kKept = 16384;

  Receipts() = default;
  // NOLINTNEXTLINE(performance-noexcept-move-constructor): moving a deque allocates.
  Receipts(Receipts&&) = default;

  const Receipt* Find(const std::string& request_id) const;  // Null if there is none.
  void Add(Receipt receipt);
  const std::deque<Receipt>& all() const { return all_; }  // Oldest first.

 private:
  std::deque<Receipt> all_;
  absl::flat_hash_map<std::string_view, const Receipt*> index_;
};

}  // namespace vernier::server
