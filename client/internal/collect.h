// Runs a query for its whole answer. Nothing is handed out before the end, so any attempt can be
// thrown away: after a lost connection, or when its requests saw different versions of a set.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>

#include "absl/status/status.h"
#include "client/internal/plan.h"
#include "client/internal/status_macros.h"
#include "client/internal/wire.h"
#include "client/results.h"

namespace vernier::internal {

// Builds an answer from the messages of its replies. Each kind also has a Finish(), which gives it.
class Collector {
 public:
  virtual ~Collector() = default;

  // Starts an attempt, in which the queries are divided into this many consecutive shares.
  virtual void Reset(int shares) = 0;

  // The messages of a share come in order. Those of different shares come on different threads.
  virtual absl::Status Add(int share, const v1::TaggedAnswer& answer, const Place& place) = 0;
};

// Waits for the answer. If that is expected to take `bytes`, it may be shared among connections.
absl::Status Collect(Plan plan, Collector& collector, double bytes = 0);

// Uses one share. What the plan views is copied before this returns, and `done` runs once.
void CollectAsync(Plan plan, Collector& collector, std::function<void(absl::Status)> done);

template <typename Kind>
auto Await(Plan plan, Kind collector, double bytes = 0) -> decltype(collector.Finish()) {
  VERNIER_RETURN_IF_ERROR(Collect(std::move(plan), collector, bytes));
  return collector.Finish();
}

template <typename Kind, typename Answer>
void CallBack(Plan plan, Kind collector, Callback<Answer> done) {
  struct State {
    Kind collector;
    Callback<Answer> done;
  };
  auto* state = new State{std::move(collector), std::move(done)};
  CollectAsync(std::move(plan), state->collector, [state](const absl::Status& status) {
    const std::unique_ptr<State> owned(state);
    state->done(status.ok() ? state->collector.Finish() : status);
  });
}

}  // namespace vernier::internal
