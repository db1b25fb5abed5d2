// Joins the queries of many threads into shared messages on Pipeline streams.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/time/time.h"
#include "client/connection.h"

namespace vernier::internal {

// A query is serialized by the thread that brings it, so all that threads share is an append. A
// stream opens on first use, and again after it ends. Thread-safe.
class Batcher {
 public:
  // A larger query gains nothing from company, and would hold the others up.
  static constexpr size_t kMaxQueryBytes = 64 << 10;

  Batcher(std::shared_ptr<const Connection> connection, int streams);
  // Cancels the streams without waiting, so a callback may do this.
  ~Batcher();

  // As Connection::Fetch. The query fails if its stream ends first, and with UNAVAILABLE if too
  // many wait to be sent.
  void Fetch(const v1::TaggedQuery& query, absl::Time deadline, Connection::Fetched done);

 private:
  class Session;

  struct alignas(64) Lane {
    std::mutex mutex;
    std::shared_ptr<Session> session;
  };

  std::shared_ptr<const Connection> connection_;
  std::vector<Lane> lanes_;
};

}  // namespace vernier::internal
