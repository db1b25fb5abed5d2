// Takes turns on the device.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "kernels/engine.h"
#include "server/options.h"
#include "server/scheduler/work.h"
#include "server/thread_pool.h"

namespace vernier::server {

// Runs jobs oldest first, and merges searches into shared launches. There is no timer: an idle
// device starts at once, and whatever arrives while it is busy forms the next batch. A long request
// queues one slice at a time, so requests take turns. Thread-safe.
class Scheduler {
 public:
  struct Counters {
    int64_t waiting = 0;   // Jobs in the queue now.
    int64_t launches = 0;  // Searches that the engine was given.
    int64_t queries = 0;   // In those launches.
  };

  Scheduler(kernels::Engine& engine, const SliceOptions& options);
  ~Scheduler();  // Runs what is still queued first. Those jobs must not submit more.

  // Returns at once. `job.done` runs exactly once, on another thread and with no lock held. It gets
  // CANCELLED if the job was withdrawn, and must not block.
  void Submit(Job job);

  Counters counters() const;

 private:
  void Loop();
  std::vector<Job> AwaitBatch();  // Empty once the scheduler is closed and has no jobs.
  absl::StatusOr<Outcome> Launch(const std::vector<Job>& batch);
  absl::StatusOr<kernels::SearchResult> Run(const Search& search);
  void Deliver(Job job, absl::StatusOr<Outcome> outcome);
  void Share(std::vector<Job> batch, absl::StatusOr<Outcome> outcome);

  kernels::Engine& engine_;
  const SliceOptions options_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Job> queue_;
  Counters counters_;
  bool closed_ = false;

  ThreadPool responders_;  // Run `done`, so that the device need not wait for it.
  std::jthread launcher_;
};

}  // namespace vernier::server
