#include "server/scheduler/scheduler.h"

#include <algorithm>
#include <chrono>
#include <memory>
#include <utility>
#include <variant>

#include "server/scheduler/batch.h"
#include "server/status_macros.h"

namespace vernier::server {

Scheduler::Scheduler(kernels::Engine& engine, const SliceOptions& options)
    : engine_(engine),
      options_(options),
      responders_(std::clamp<int>(std::thread::hardware_concurrency() / 2, 2, 8)),
      launcher_([this] { Loop(); }) {}

Scheduler::~Scheduler() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  changed_.notify_one();
}

void Scheduler::Submit(Job job) {
  const std::scoped_lock lock(mutex_);
  queue_.push_back(std::move(job));
  changed_.notify_one();
}

Scheduler::Counters Scheduler::counters() const {
  const std::scoped_lock lock(mutex_);
  Counters counters = counters_;
  counters.waiting = std::ssize(queue_);
  return counters;
}

void Scheduler::Loop() {
  while (true) {
    std::vector<Job> batch = AwaitBatch();
    if (batch.empty()) return;
    absl::StatusOr<Outcome> outcome = Launch(batch);
    if (batch.size() == 1) {
      Deliver(std::move(batch.front()), std::move(outcome));
    } else {
      Share(std::move(batch), std::move(outcome));
    }
  }
}

std::vector<Job> Scheduler::AwaitBatch() {
  std::unique_lock lock(mutex_);
  while (true) {
    std::erase_if(queue_, [&](const Job& job) {
      if (!job.stop.stop_requested()) return false;
      responders_.Post([done = job.done] { done(absl::CancelledError()); });
      return true;
    });
    if (!queue_.empty()) return TakeBatch(queue_, options_);
    if (closed_) return {};
    changed_.wait(lock);
  }
}

absl::StatusOr<Outcome> Scheduler::Launch(const std::vector<Job>& batch) {
  const auto start = std::chrono::steady_clock::now();
  const auto& work = batch.front().slice.work;
  Outcome outcome;
  if (const auto* task = std::get_if<Task>(&work)) {
    VERNIER_RETURN_IF_ERROR((*task)(engine_));
  } else {
    VERNIER_ASSIGN_OR_RETURN(outcome.found,
                             batch.size() == 1 ? Run(std::get<Search>(work)) : Run(Join(batch)));
  }
  outcome.elapsed = std::chrono::steady_clock::now() - start;
  return outcome;
}

absl::StatusOr<kernels::SearchResult> Scheduler::Run(const Search& search) {
  {
    const std::scoped_lock lock(mutex_);
    ++counters_.launches;
    counters_.queries += search.count;
  }
  return engine_.Search({.set = search.data->segments,
                         .metric = search.metric,
                         .goal = search.goal,
                         .queries = search.queries,
                         .reaches = search.reaches});
}

void Scheduler::Deliver(Job job, absl::StatusOr<Outcome> outcome) {
  auto respond = [done = std::move(job.done), outcome = std::move(outcome)]() mutable {
    done(std::move(outcome));
  };
  if (counters().waiting == 0) {
    respond();  // With nothing else to launch, a change of thread would only add latency.
  } else {
    responders_.Post(std::move(respond));
  }
}

void Scheduler::Share(std::vector<Job> batch, absl::StatusOr<Outcome> outcome) {
  const auto all = std::make_shared<const absl::StatusOr<Outcome>>(std::move(outcome));
  int64_t first = 0;
  for (Job& job : batch) {
    const int64_t count = std::get<Search>(job.slice.work).count;
    responders_.Post([done = std::move(job.done), all, first, count] {
      done(all->ok() ? Outcome{Extract((*all)->found, first, count), (*all)->elapsed} : *all);
    });
    first += count;
  }
}

}  // namespace vernier::server
