#include "server/scheduler/scheduler.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <memory>
#include <utility>
#include <variant>

#include "server/out_of_memory.h"
#include "server/scheduler/batch.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

// A worker takes this many results at a time: enough to be worth waking it for.
constexpr int64_t kDeliveries = 8;

absl::Status Compute(kernels::Engine& engine, Entries& launch, Outcome& outcome) {
  if (const auto* task = std::get_if<Task>(&launch.front().job.slice.work)) return (*task)(engine);
  VERNIER_ASSIGN_OR_RETURN(outcome.found, SearchTogether(engine, launch));
  return absl::OkStatus();
}

absl::StatusOr<Outcome> ShareOf(Entry& entry) {
  VERNIER_RETURN_IF_ERROR(entry.status);
  Outcome& all = *entry.outcome;
  if (entry.alone) return std::move(all);
  const int64_t count = std::get<Search>(entry.job.slice.work).count;
  return Outcome{Extract(all.found, entry.first, count), all.elapsed};
}

void Complete(Entries entries) {
  for (; !entries.empty(); entries.pop_front()) {
    Entry& entry = entries.front();
    absl::StatusOr<Outcome> outcome = CatchOutOfMemory([&] { return ShareOf(entry); });
    entry.outcome.reset();
    entry.job.done(std::move(outcome));
  }
}

uint32_t CountQueries(const Entries& launch) {
  uint32_t queries = 0;
  for (const Entry& entry : launch) queries += QueriesOf(entry.job.slice);
  return queries;
}

void Report(const Entries& launch, Clock::time_point start, LaunchObserver& observer) {
  for (const Entry& entry : launch) {
    if (!entry.job.resumes) observer.Waited(start - entry.since, entry.job.origin.requests);
  }
  if (const uint32_t queries = CountQueries(launch); queries > 0) observer.Searched(queries);
}

}  // namespace

Scheduler::Scheduler(kernels::Engine& engine, const Options& options, LaunchObserver* observer)
    : engine_(engine),
      observer_(observer),
      devices_(static_cast<int>(engine.Report().size())),
      queue_(options.slices, options.queue, devices_) {
  const int threads = options.threads + options.slices.lanes * (devices_ - 1);
  for (int i = 0; i < threads; ++i) workers_.emplace_back([this] { Work(); });
}

Scheduler::~Scheduler() {
  const Lock lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

std::optional<std::chrono::nanoseconds> Scheduler::Submit(Job job, Thread thread) {
  Entries one;
  const Job& queued = one.emplace_back(std::move(job)).job;
  if (const auto* search = std::get_if<Search>(&queued.slice.work)) {
    one.front().footprint = engine_.FootprintOf(search->data->segments);
  }
  const bool lends = thread == Thread::kSpare && !Queue::IsBulk(queued);
  const Clock::time_point now = Clock::now();

  Lock lock(mutex_);
  // Withdraw may have come and gone, but not between this and the Push.
  one.front().status = queued.origin.Check(now);
  if (!one.front().status.ok()) {
    ended_.splice(ended_.end(), one);
  } else if (const auto delay = queue_.Refusal(queued, now)) {
    counters_.refused += queued.origin.requests;
    return delay;
  } else {
    const Clock::time_point expiry = queue_.next_expiry();
    queue_.Push(one, now);
    if (queue_.next_expiry() < expiry) changed_.notify_all();
    if (lends && queue_.waiting() == 1 && Launch(lock)) Deliver(lock);
  }
  WakeIfNeeded();
  return std::nullopt;
}

void Scheduler::Withdraw(uint64_t connection) {
  const Lock lock(mutex_);
  queue_.Withdraw(connection, Clock::now(), ended_);
  WakeIfNeeded();
}

Scheduler::Counters Scheduler::counters() const {
  const Lock lock(mutex_);
  Counters counters = counters_;
  counters.waiting = queue_.waiting();
  return counters;
}

void Scheduler::Work() {
  Lock lock(mutex_);
  while (true) {
    queue_.Expire(Clock::now(), ended_);
    if (Launch(lock) || Deliver(lock)) continue;
    if (closed_) return;  // If jobs are waiting, it is for a launch whose worker will be back.
    if (queue_.next_expiry() == Clock::time_point::max()) {
      changed_.wait(lock);
    } else {
      changed_.wait_until(lock, queue_.next_expiry());
    }
  }
}

// Runs the next launch, with the lock released meanwhile. False if there is none.
bool Scheduler::Launch(Lock& lock) {
  const Clock::time_point start = Clock::now();
  Entries launch = queue_.Take(start, ended_);
  if (launch.empty()) return false;
  if (queue_.running() == 1) busy_until_ = start;
  Count(launch);
  WakeIfNeeded();
  lock.unlock();

  Run(launch, start);
  const std::chrono::nanoseconds elapsed = Clock::now() - start;
  if (observer_ != nullptr) Report(launch, start, *observer_);

  lock.lock();
  const Clock::time_point end = Clock::now();
  counters_.busy += end - std::exchange(busy_until_, end);
  queue_.Finish(launch, elapsed);
  if (launch.size() == 1 && launch.front().job.resumes) {
    // Its next slice should be in the queue when the next launch is picked, or two long requests
    // would simply alternate, whatever their priorities.
    lock.unlock();
    Complete(std::move(launch));
    lock.lock();
  } else {
    ended_.splice(ended_.end(), launch);
  }
  return true;
}

// Gives each entry its status and its outcome. A batch that runs out of memory is halved, until
// only the searches that are too large by themselves fail.
void Scheduler::Run(Entries& launch, Clock::time_point start) {
  std::shared_ptr<Outcome> outcome;
  const absl::Status status = CatchOutOfMemory([&] {
    outcome = std::make_shared<Outcome>();
    return Compute(engine_, launch, *outcome);
  });
  if (absl::IsResourceExhausted(status) && launch.size() > 1) {
    Entries rest;
    rest.splice(rest.end(), launch, std::next(launch.begin(), std::ssize(launch) / 2),
                launch.end());
    Run(launch, start);
    Run(rest, start);
    launch.splice(launch.end(), rest);
    return;
  }
  if (status.ok()) outcome->elapsed = Clock::now() - start;
  for (Entry& entry : launch) {
    entry.status = status;
    entry.outcome = outcome;
    entry.alone = launch.size() == 1;
  }
}

void Scheduler::Count(const Entries& launch) {
  const uint32_t queries = CountQueries(launch);
  if (queries == 0) return;
  ++counters_.launches;
  counters_.queries += queries;
  ++counters_.batch_sizes[std::bit_width(queries) - 1];
}

// Completes some jobs that have ended, with the lock released meanwhile. False if there are none.
bool Scheduler::Deliver(Lock& lock) {
  if (ended_.empty()) return false;
  Entries some;
  some.splice(some.end(), ended_, ended_.begin(),
              std::next(ended_.begin(), std::min(std::ssize(ended_), kDeliveries)));
  WakeIfNeeded();
  lock.unlock();
  Complete(std::move(some));
  lock.lock();
  return true;
}

// Whoever takes work calls this again, so as many workers wake as there is work for.
void Scheduler::WakeIfNeeded() {
  if (!ended_.empty() || queue_.Ready(Clock::now())) changed_.notify_one();
}

}  // namespace vernier::server
