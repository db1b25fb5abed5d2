// The attempts of one call: which server gets each, and whether its answer is new enough.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "client/connection.h"
#include "client/internal/context.h"
#include "client/internal/retry.h"

namespace vernier::internal {

// A read that a server cannot serve goes at once to another, and costs an attempt only when all
// have had their turn. A reader may be behind, so whatever it refuses goes to the writer, which has
// the last word. For one thread at a time, but for the const members.
class Route {
 public:
  enum class Kind : uint8_t {
    kQuery,       // To the readers in turn. Making the route may wait for the writer.
    kAsyncQuery,  // The same, but it goes to the writer rather than wait for it.
    kDescribe,    // To the writer, unless that is down.
    kWrite,       // To the writer alone.
    kManage,      // The same, and not idempotent.
  };

  // The names are those of the sets that the call uses, if any. `context` must outlive this.
  Route(const Context& context, Kind kind, absl::Time deadline, std::string_view data = {},
        std::string_view queries = {});

  // For the current attempt.
  const std::shared_ptr<Server>& server() const { return server_; }
  const Connection& connection() const { return *server_->connection; }
  absl::Time deadline() const { return deadline_; }
  Route Pinned() const;  // A route for a part of it, which makes no attempt of its own after that.

  // These fail if an answer is a reader's, and is older than what the client knew at the start.
  absl::Status Check(Stamp data, Stamp queries) const;
  absl::Status Check(const v1::PointSet& set) const;
  absl::Status Check(std::span<const SetInfo> all) const;

  // Notes what the call made of its set, which is empty after a deletion.
  void Changed(const v1::PointSet& set) const;

  // Counts a failed attempt, and picks the next server. How long to wait first; or nothing if the
  // call is over, and then `failure` becomes the most telling of its failures.
  std::optional<absl::Duration> DelayAfter(absl::Status& failure);
  bool WaitAfter(absl::Status& failure);  // The same, but waits. False if the call is over.

  // Repeats attempt(connection, deadline), which gives a Status or a StatusOr.
  template <typename Attempt>
  auto Run(const Attempt& attempt) {
    for (;;) {
      auto outcome = attempt(connection(), deadline_);
      if (outcome.ok()) return outcome;
      absl::Status failure = StatusOf(outcome);
      if (!WaitAfter(failure)) return decltype(outcome)(failure);
    }
  }

  // The same for method(connection, requests..., deadline).
  template <typename Method, typename... Requests>
  auto Call(Method method, const Requests&... requests) {
    return Run([&](const Connection& server, absl::Time deadline) {
      return std::invoke(method, server, requests..., deadline);
    });
  }

 private:
  struct Used {
    std::string name;  // Empty if the side is no set, or if any version will do.
    std::optional<Floor> floor;
  };

  static absl::Status StatusOf(const absl::Status& status) { return status; }
  template <typename T>
  static absl::Status StatusOf(const absl::StatusOr<T>& outcome) {
    return outcome.status();
  }

  bool reads() const { return kind_ != Kind::kWrite && kind_ != Kind::kManage; }
  bool at_writer() const { return server_ == members_->writer; }
  void FindFloor(Used& set);
  absl::Status Check(const Used& set, const Floor& answer) const;
  std::shared_ptr<Server> Pick() const;
  bool FailOver(absl::Status& failure);

  const Context* context_;
  Kind kind_;
  absl::Time deadline_;
  Attempts attempts_;
  std::shared_ptr<const Fleet::Members> members_;
  std::shared_ptr<Server> server_;
  std::array<Used, 2> sets_;
  uint64_t ticket_ = 0;
  bool pinned_ = false;
  bool writer_first_ = false;
  // Since the last wait.
  std::vector<const Server*> tried_;
  absl::Status writer_failure_;
  absl::Status reader_refusal_;
};

}  // namespace vernier::internal
