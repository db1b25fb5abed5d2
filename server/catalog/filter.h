// Filters, which become bitmaps.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/engine.h"
#include "server/catalog/snapshot.h"

namespace vernier::server {

// The conditions of a v1::Filter. It borrows its labels.
struct Filter {
  std::vector<std::string_view> any_labels;
  std::vector<std::string_view> all_labels;
  std::vector<std::string_view> no_labels;
  std::optional<std::vector<int64_t>> allowed;
  std::vector<int64_t> denied;
};

// The same version and segments as `set`, in which only the points that pass `filter` are live.
// Waits for the device.
absl::StatusOr<Version> Select(const Snapshot& set, Filter filter, kernels::Engine& engine);

}  // namespace vernier::server
