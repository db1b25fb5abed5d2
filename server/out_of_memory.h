// Keeps a failed allocation from ending the process.
#pragma once

#include <new>

#include "absl/status/status.h"

namespace vernier::server {

// Calls `body`, which returns a Status or a StatusOr, and turns a failed allocation into an error.
template <typename Body>
auto CatchOutOfMemory(const Body& body) -> decltype(body()) {
  try {
    return body();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("The server is out of host memory; send fewer points.");
  }
}

}  // namespace vernier::server
