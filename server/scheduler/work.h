// What the scheduler runs.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <span>
#include <stop_token>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/engine.h"
#include "server/catalog/snapshot.h"

namespace vernier::server {

using Clock = std::chrono::steady_clock;

// A timeout too long to matter is none, since adding it might overflow.
inline Clock::time_point DeadlineAfter(std::chrono::microseconds timeout, Clock::time_point start) {
  return timeout < std::chrono::years(1) ? start + timeout : Clock::time_point::max();
}

// Neighbour queries, which may share a launch with others. The rows are borrowed.
struct Search {
  Version data;
  kernels::Metric metric;
  kernels::Goal goal = kernels::Goal::kList;
  std::vector<kernels::QueryRows> queries;
  std::vector<kernels::Reach> reaches;  // One for each query, or one for all.
  int64_t count = 0;                    // Of queries.
  Version view;  // If it is neither null nor `data`: the points of that which pass a filter.
  std::vector<std::span<const int64_t>> denied;  // Ids: a list for each query, or no lists.
};

// Any other use of the device, which is a launch of its own.
using Task = std::function<absl::Status(kernels::Engine&)>;

// A piece of a request that is short enough to run without interruption.
struct Slice {
  std::variant<Search, Task> work;
  int64_t bytes = 0;  // The most that its results can take.
};

inline int64_t QueriesOf(const Slice& slice) {
  const auto* search = std::get_if<Search>(&slice.work);
  return search != nullptr ? search->count : 0;
}

struct Outcome {
  kernels::SearchResult found;          // Of a Search, for its own queries only.
  std::chrono::nanoseconds elapsed{0};  // Of the whole launch.
};

enum class Priority : uint8_t { kLow, kNormal, kHigh };

// On whose behalf a request runs, and for how long they want it.
struct Origin {
  // OK while it is still wanted.
  absl::Status Check(Clock::time_point now) const {
    static const absl::Status late = absl::DeadlineExceededError(
        "The deadline passed before the device got to the query; allow more time.");
    if (now >= deadline) return late;
    return stop.stop_requested() ? absl::CancelledError() : absl::OkStatus();
  }

  uint64_t connection = 0;
  uint64_t set = 0;  // Like `connection`, it only has to differ from the others.
  Priority priority = Priority::kNormal;
  Clock::time_point deadline = Clock::time_point::max();
  std::stop_token stop;
  int64_t requests = 1;  // More, if it stands for a bundle of them.
};

struct Job {
  Slice slice;
  Origin origin;
  bool resumes = false;  // Whether its request has had a slice before.
  std::function<void(absl::StatusOr<Outcome>)> done;
};

// A job on its way through the scheduler. It moves between lists by splicing, which cannot fail.
struct Entry {
  Job job;
  Clock::time_point since;       // When it was queued.
  kernels::Footprint footprint;  // Of a search's set.

  absl::Status status;
  std::shared_ptr<Outcome> outcome;  // Of its whole launch, if `status` is OK.
  int64_t first = 0;                 // Where its queries start in that launch.
  bool alone = false;                // Whether it had the launch to itself.
};

using Entries = std::list<Entry>;

}  // namespace vernier::server
