// Makes one run of query rows out of many.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <variant>

#include "absl/status/statusor.h"
#include "kernels/engine.h"

namespace vernier::server {

inline int64_t CountOf(const kernels::QueryRows& rows) {
  const auto* host = std::get_if<kernels::PointsView>(&rows);
  return host ? host->rows : std::get<kernels::SegmentRows>(rows).count;
}

// Writes scatter a set's rows over its segments, and the engine pays for each run that it is given.
struct JoinedRows {
  // `parts` are a single one, or are resident rows of one type, which it copies on the device.
  static absl::StatusOr<JoinedRows> Of(std::span<const kernels::QueryRows> parts,
                                       kernels::Engine& engine);

  kernels::QueryRows rows;
  std::shared_ptr<const kernels::Segment> copy;  // If `rows` lie in one.
};

}  // namespace vernier::server
