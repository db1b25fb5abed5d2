// What a server has been doing.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "absl/time/time.h"

namespace vernier {

// Counts run from the server's start, and cover all its callers.
struct ServerStats {
  std::string device;
  int64_t launches = 0;              // Of neighbour searches.
  int64_t queries = 0;               // In those launches.
  std::vector<int64_t> batch_sizes;  // Entry i counts those with from 2^i to 2^(i+1) - 1 queries.
  absl::Duration busy;               // The time in which the device had work.
  int64_t refused = 0;               // Requests that met overload.
  int64_t waiting = 0;               // Slices of work that wait for the device now.
  bool read_only = false;            // Whether it is a read replica.
};

}  // namespace vernier
