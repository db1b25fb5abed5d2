// Decides what waits, what is refused, and what the device does next.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "server/options.h"
#include "server/scheduler/work.h"

namespace vernier::server {

// The scheduler's policy. It has no clock, thread or device: each decision follows from what it has
// been told and the time that it is given. Only Push can throw. Not thread-safe.
//
// Jobs wait in flows, one for each connection, set and priority. The flow that has had the least
// device time, weighted by priority, leads the next launch, and searches that can share it ride
// along. Every flow in a launch is charged for all of it, so a crowd gains nothing by its numbers.
//
// A job is bulk if it is a Task or resumes a request, and otherwise prompt. The two never share a
// flow or a launch. With two lanes, this may start beside a launch that is running:
//
//   running   prompt                                 bulk
//   prompt    unless it could still gather a batch   no; if it leads, nothing else starts either
//   bulk      at once                                if no prompt job has come for kQuiet
//
// With several devices, a launch counts for as many as its footprint is wide. The table applies
// once all of them are taken, beside the oldest launch. A search also gathers a batch whenever each
// copy of its set has one running.
class Queue {
 public:
  static constexpr std::chrono::milliseconds kQuiet{100};

  Queue(const SliceOptions& slices, const QueueOptions& limits, int devices = 1);

  // If `job` should be refused, how long its caller should wait before trying again. A job that
  // resumes never is: the work that went into it would be lost.
  std::optional<std::chrono::nanoseconds> Refusal(const Job& job, Clock::time_point now) const;

  // Takes the only entry of `one`, unless it throws.
  void Push(Entries& one, Clock::time_point now);

  // Whether Take has something to do.
  bool Ready(Clock::time_point now) const;
  // The next launch, which may be empty. Otherwise it holds a lane until it is passed to Finish.
  // Jobs that nobody wants any more go to `dropped` instead, with their status, here and below.
  Entries Take(Clock::time_point now, Entries& dropped);
  void Finish(const Entries& launch, std::chrono::nanoseconds elapsed);

  // Drops the jobs of a connection that have been stopped.
  void Withdraw(uint64_t connection, Clock::time_point now, Entries& dropped);
  // Drops the jobs that are past their deadline. It does nothing before next_expiry().
  void Expire(Clock::time_point now, Entries& dropped);
  Clock::time_point next_expiry() const { return next_expiry_; }

  int64_t waiting() const { return waiting_.jobs; }
  int running() const { return static_cast<int>(running_.size()); }

  static bool IsBulk(const Job& job);

 private:
  struct Key {
    static Key Of(const Job& job);
    friend auto operator<=>(const Key&, const Key&) = default;

    uint64_t connection;
    uint64_t set;
    Priority priority;
    bool bulk;
  };

  struct Flow {
    Entries jobs;
    int64_t running = 0;  // Jobs.
    double charged = 0;   // In weighted nanoseconds, on the scale of `level_`.
    int64_t pace = 0;     // How many queries a batch has time for, going by the last one.
  };
  using Flows = std::map<Key, Flow>;

  struct Running {
    const Job* leader;
    int width;
    double charged;  // To its flow, when it started.
  };

  struct Load {
    void Add(const Job& job, int64_t sign);

    int64_t jobs = 0;
    int64_t requests = 0;
    int64_t bytes = 0;
    int64_t prompt_queries = 0;
  };

  // What a launch still has room for.
  struct Room {
    bool Admits(const Slice& leader, const Slice& rider) const;

    int64_t queries;
    int64_t bytes;
    bool mixes;  // Lists with and without totals.
  };

  bool Precedes(const Flows::value_type& a, const Flows::value_type& b) const;
  bool Gathers(const Flow& flow) const;
  const Key* Choose(Clock::time_point now) const;
  void Board(Clock::time_point now, Entries& launch, Entries& dropped);
  void BoardFrom(Flow& flow, Room& room, Clock::time_point now, Entries& launch, Entries& dropped);
  bool Move(Flow& flow, Entries::iterator entry, Clock::time_point now, Entries& launch,
            Entries& dropped);
  bool Drop(Flow& flow, Entries::iterator entry, Clock::time_point now, Entries& dropped);
  void Sweep(Flow& flow, Clock::time_point now, Entries& dropped);

  const SliceOptions slices_;
  const QueueOptions limits_;
  const int devices_;

  Flows flows_;
  std::vector<Flows::value_type*> riders_;  // Scratch, with room for every flow.
  std::vector<Running> running_;
  int lanes_taken_ = 0;  // On all the devices.
  Load waiting_;
  double level_ = 0;  // What a flow is charged when it starts to wait: idleness earns no credit.
  Clock::time_point quiet_from_ = Clock::time_point::min();
  Clock::time_point next_expiry_ = Clock::time_point::max();
};

}  // namespace vernier::server
