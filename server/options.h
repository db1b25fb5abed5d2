// The settings of a server.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>
#include <thread>

#include "kernels/options.h"

namespace vernier::server {

// How requests are cut into launches and joined into them. No answer depends on these.
struct SliceOptions {
  static SliceOptions For(kernels::Backend backend) {
    if (backend == kernels::Backend::kCpu) return {};
    return {.min_queries = 256,
            .duration = std::chrono::milliseconds(1),
            .matrix_terms = int64_t{1} << 34,
            .reduce_terms = int64_t{1} << 33};
  }

  // The fewest queries that keep the device efficient. A long request starts with a slice this
  // large, and grows its slices until they take `duration`.
  int64_t min_queries = 64;
  std::chrono::nanoseconds duration = std::chrono::milliseconds(10);
  // Several requests may bring this many queries to one launch, or as many as take twice
  // `duration`.
  int64_t batch_queries = 512;
  // The most entries times dimensions in a slice of a matrix. A costly metric divides this,
  // `reduce_terms`, `batch_queries` and `min_queries` by its CostOf.
  int64_t matrix_terms = int64_t{1} << 28;
  // The most pairs times dimensions in a slice of a reduction, unless one query has more.
  int64_t reduce_terms = int64_t{1} << 28;
  // The most bytes of results in one launch. A reply holds two slices at most.
  int64_t window = 32 << 20;
  // How many launches may run side by side: 1 or 2.
  int lanes = 2;
};

// When a new request is refused rather than queued.
struct QueueOptions {
  // For the first slices of requests. A caller with a backlog gets only a part, by its priority.
  int64_t memory = 256 << 20;
  // A caller is also refused once its backlog is this old, if this many requests wait in all.
  // Fewer are not an overload, however slow they are.
  std::chrono::milliseconds wait = std::chrono::milliseconds(200);
  int64_t crowd = 1024;
};

struct Options {
  std::string listen = "127.0.0.1:7450";  // Port 0 picks a free one.
  // For the network, and as many again for launches and their results. More than there are lanes.
  int threads = std::clamp<int>(std::thread::hardware_concurrency() / 2, 4, 16);
  int max_calls = 4096;  // Streaming calls open at once.
  // How long a call may wait for its client to read or to write before it is cancelled.
  std::chrono::milliseconds stall_timeout = std::chrono::seconds(60);
  // How long calls in flight get to finish when the server stops.
  std::chrono::milliseconds grace = std::chrono::seconds(5);
  // For uncommitted writes, open queries, and the rows that those widen or pick by id.
  int64_t staging_memory = int64_t{4} << 30;
  // For results that wait to be sent. Windows shrink as it fills.
  int64_t reply_memory = int64_t{1} << 30;
  QueueOptions queue;
  SliceOptions slices;
};

}  // namespace vernier::server
