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

// How sets are laid out on the device and on disk. No answer depends on these.
struct LayoutOptions {
  // A write joins the smallest segment if the two stay within these. That copy is cheaper than one
  // more segment for every query to search.
  int64_t tail_rows = 8192;
  int64_t tail_bytes = 4 << 20;
  // Compaction merges segments until each is this many times as large as all the smaller ones.
  int64_t growth = 16;
  // It makes none larger than this, since old and new are resident together.
  int64_t merged_bytes = int64_t{8} << 30;
  // A set's files are rewritten once they hold twice what they need to, and this much more.
  int64_t slack_bytes = 1 << 20;
  // The most of a file that is in memory while a set loads.
  int64_t window_bytes = int64_t{4} << 30;
};

// The paths of files, which are empty if they are not used. See docs/security.md.
struct SecurityOptions {
  std::string certificate;
  std::string key;
  std::string client_authorities;
  std::string read_tokens;
  std::string write_tokens;
  bool insecure = false;  // Allows any address without TLS or without credentials.
  // How often the files are read. A change applies when it has been seen twice.
  std::chrono::milliseconds poll = std::chrono::milliseconds(500);
};

struct Options {
  // Divides `bytes` among the four kinds of host memory below.
  void ShareHostMemory(int64_t bytes) {
    transport_memory = std::min(bytes / 4, int64_t{1} << 30);
    reply_memory = std::min(bytes / 8, int64_t{1} << 30);
    filter_memory = reply_memory / 4;
    staging_memory = bytes - reply_memory - transport_memory - filter_memory;
  }

  std::string listen = "127.0.0.1:7450";  // Port 0 picks a free one.
  std::string data_directory;
  bool follow = false;  // Another server writes to the directory, and this one only reads it.
  // For the network, and as many again for launches and their results. More than there are lanes.
  int threads = std::clamp<int>(std::thread::hardware_concurrency() / 2, 4, 16);
  int max_calls = 4096;  // Streaming calls open at once.
  // How long a call may wait for its client to read or to write before it is cancelled.
  std::chrono::milliseconds stall_timeout = std::chrono::seconds(60);
  // How long calls in flight get to finish when the server stops.
  std::chrono::milliseconds grace = std::chrono::seconds(5);
  // For uncommitted writes, open queries, sets that are loading, and sets' string ids and labels.
  int64_t staging_memory = int64_t{4} << 30;
  // For results that wait to be sent. Windows shrink as it fills.
  int64_t reply_memory = int64_t{1} << 30;
  int64_t transport_memory = int64_t{1} << 30;  // For requests that are still arriving.
  int64_t filter_memory = 256 << 20;            // For cached filters.
  SecurityOptions security;
  QueueOptions queue;
  LayoutOptions layout;
  SliceOptions slices;
};

}  // namespace vernier::server
