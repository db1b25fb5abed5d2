// What the scheduler tells of its work, for metrics.
#pragma once

#include <chrono>
#include <cstdint>

namespace vernier::server {

// Called from several threads at once, with no lock held, after a launch has run and before its
// results are handed out. It must be quick and must not throw.
class LaunchObserver {
 public:
  virtual ~LaunchObserver() = default;

  // The first slice of that many requests, which came together, was queued for this long.
  virtual void Waited(std::chrono::nanoseconds wait, int64_t requests) = 0;
  // A search of that many queries ran as one launch.
  virtual void Searched(int64_t queries) = 0;
};

}  // namespace vernier::server
