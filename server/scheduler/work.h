// What the scheduler runs.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/engine.h"
#include "server/catalog/snapshot.h"

namespace vernier::server {

// Neighbour queries, which may share a launch with others. The rows are borrowed.
struct Search {
  std::shared_ptr<const Snapshot> data;
  kernels::Metric metric;
  kernels::Goal goal = kernels::Goal::kList;
  std::vector<kernels::QueryRows> queries;
  std::vector<kernels::Reach> reaches;  // One for each query, or one for all.
  int64_t count = 0;                    // Of queries.
};

// Any other use of the device, which it has to itself.
using Task = std::function<absl::Status(kernels::Engine&)>;

// A piece of a request that is short enough to run without interruption.
struct Slice {
  std::variant<Search, Task> work;
  int64_t bytes = 0;  // The most that its results can take.
};

struct Outcome {
  kernels::SearchResult found;          // Of a Search, for its own queries only.
  std::chrono::nanoseconds elapsed{0};  // Of the whole launch.
};

struct Job {
  Slice slice;
  std::stop_token stop;  // Withdraws the job, if it has not started.
  std::function<void(absl::StatusOr<Outcome>)> done;
};

}  // namespace vernier::server
