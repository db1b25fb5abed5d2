#include "server/scheduler/joined_rows.h"

#include <utility>
#include <vector>

#include "server/status_macros.h"

namespace vernier::server {

absl::StatusOr<JoinedRows> JoinedRows::Of(std::span<const kernels::QueryRows> parts,
                                          kernels::Engine& engine) {
  if (parts.size() == 1) return JoinedRows{parts.front()};
  std::vector<kernels::SegmentRows> runs;
  runs.reserve(parts.size());
  for (const kernels::QueryRows& part : parts) runs.push_back(std::get<kernels::SegmentRows>(part));
  VERNIER_ASSIGN_OR_RETURN(auto copy, engine.Gather(runs, {.box = runs.front().segment->box()}));
  const kernels::SegmentRows all = {copy.get(), 0, copy->rows()};
  return JoinedRows{all, std::move(copy)};
}

}  // namespace vernier::server
