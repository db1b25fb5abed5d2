// Which jobs share a launch, and how their queries are joined and their results split.
#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <vector>

#include "kernels/engine.h"
#include "server/options.h"
#include "server/scheduler/work.h"

namespace vernier::server {

// Removes the next launch from `queue`, which is not empty: the oldest job, and each later search
// that has its data, metric and goal and still fits in options.batch_queries and options.window.
std::vector<Job> TakeBatch(std::deque<Job>& queue, const SliceOptions& options);

// One search with the queries of all these jobs, which TakeBatch put together, in order.
Search Join(std::span<const Job> jobs);

// The lists and totals of `count` queries from `first` on. It is a copy, so that a slow reader
// does not keep its batch-mates' results in memory.
kernels::SearchResult Extract(const kernels::SearchResult& result, int64_t first, int64_t count);

}  // namespace vernier::server
