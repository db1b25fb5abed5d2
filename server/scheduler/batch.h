// Which searches can share a launch, and how their queries are joined and their results split.
#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "kernels/engine.h"
#include "server/scheduler/work.h"

namespace vernier::server {

// Whether both are searches of one version with one metric, and both list or both count. Their k,
// radii and filters may differ. Marks cannot be told apart by query, so they never share.
bool CanShare(const Slice& a, const Slice& b);

// Answers the searches of `batch`, which can share, as one. Notes where each one's queries start.
absl::StatusOr<kernels::SearchResult> SearchTogether(kernels::Engine& engine, Entries& batch);

// The lists and totals of `count` queries from `first` on. It is a copy, so that a slow reader
// does not keep its batch-mates' results in memory.
kernels::SearchResult Extract(const kernels::SearchResult& result, int64_t first, int64_t count);

}  // namespace vernier::server
