// Shares the devices.
#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "kernels/engine.h"
#include "server/options.h"
#include "server/scheduler/observer.h"
#include "server/scheduler/queue.h"
#include "server/scheduler/work.h"

namespace vernier::server {

// Runs the launches that a Queue picks, and hands out their results. There is no batching timer: an
// idle device starts at once, and whatever arrives while it is busy forms the next batch. A query's
// answer does not depend on its batch. Thread-safe.
class Scheduler {
 public:
  struct Counters {
    int64_t waiting = 0;                    // Jobs in the queue now.
    int64_t refused = 0;                    // Requests.
    int64_t launches = 0;                   // Searches that the engine was given.
    int64_t queries = 0;                    // In those launches.
    std::array<int64_t, 32> batch_sizes{};  // Those launches, by floor(log2(queries)).
    std::chrono::nanoseconds busy{0};       // With at least one launch of any kind running.
  };

  // Whether the thread that submits a job has the time to run it, which saves waking another.
  enum class Thread : uint8_t { kBusy, kSpare };

  // `observer`, if there is one, must outlive the scheduler.
  Scheduler(kernels::Engine& engine, const Options& options, LaunchObserver* observer = nullptr);
  ~Scheduler();  // Runs what is still queued first, and whatever that submits.

  // Queues `job`. Its `done` then runs exactly once, with no lock held, and must neither block nor
  // throw. It gets CANCELLED or DEADLINE_EXCEEDED if the job's origin gave up before it started.
  // Only on a spare thread can it run before Submit returns.
  //
  // Under overload the job is refused instead, and the result is how long to wait before trying
  // again. `done` never runs then, nor if this throws std::bad_alloc.
  [[nodiscard]] std::optional<std::chrono::nanoseconds> Submit(Job job,
                                                               Thread thread = Thread::kBusy);

  // Ends the waiting jobs of `connection` that have been stopped, without waiting for their turn.
  void Withdraw(uint64_t connection);

  Counters counters() const;

 private:
  using Lock = std::unique_lock<std::mutex>;

  void Work();
  bool Launch(Lock& lock);
  void Run(Entries& launch, Clock::time_point start);
  void Count(const Entries& launch);
  bool Deliver(Lock& lock);
  void WakeIfNeeded();

  kernels::Engine& engine_;
  LaunchObserver* observer_;
  int devices_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  Queue queue_;
  Entries ended_;  // Their `done` is due.
  Counters counters_;
  Clock::time_point busy_until_;  // How far counters_.busy has counted.
  bool closed_ = false;

  std::vector<std::jthread> workers_;  // Each both launches and delivers.
};

}  // namespace vernier::server
