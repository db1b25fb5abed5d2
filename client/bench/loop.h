// Sends calls in an open or a closed loop, and times them.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <vector>

#include "absl/status/status.h"
#include "client/bench/histogram.h"
#include "client/bench/report.pb.h"

namespace vernier::bench {

inline double Seconds(Nanos time) { return std::chrono::duration<double>(time).count(); }
inline Nanos FromSeconds(double seconds) { return Nanos(std::llround(seconds * 1e9)); }

// The machine's steady clock, unless a test overrides it.
class Clock {
 public:
  virtual ~Clock() = default;
  virtual Nanos Now() const;
  virtual void SleepUntil(Nanos time) const;
};

struct Load {
  struct Phase {
    double seconds = 0;
    double rate = 0;  // Of an open loop, in calls a second.
  };

  std::vector<Phase> phases;  // One after another, with no pause.
  int concurrency = 0;        // Of a closed loop. With 0 the loop is open.
  int senders = 1;            // The threads of an open loop.
  int64_t max_open = 32768;   // Past this, an open loop counts its arrivals as UNSENT.
  uint64_t seed = 0;
};

class Loop;

// What is under test.
class Target {
 public:
  virtual ~Target() = default;

  // Whether Send waits for the answer.
  virtual bool blocks() const = 0;

  // Makes one call, and then calls loop.Finish(due, ...) once, from any thread.
  virtual void Send(Loop& loop, Nanos due) = 0;
};

// One run of a load, whose time starts when this is made. A call is timed from when it was due, so
// a server that stalls is charged for the calls that it held back as well.
class Loop {
 public:
  // Called on Run's thread. `boundary` runs before each phase and after the last.
  struct Observer {
    std::function<void()> boundary;
    std::function<void(const Step&)> progress;
  };

  Loop(Load load, Target& target, const Clock& clock);

  // Sends the whole load, and waits for every call to end.
  void Run(const Observer& observer);

  // One sender's part of an open loop: a Poisson process with its share of the rate.
  void SendOnSchedule(int sender);

  void Finish(Nanos due, absl::StatusCode code);

  // What has happened so far in a phase.
  Step StepOf(int phase) const;

 private:
  static constexpr int kUnsent = 0;  // Takes the place of OK among the errors.

  struct Tally {
    Histogram latency;
    std::array<std::atomic<int64_t>, 17> errors = {};
    std::atomic<int64_t> arrived = 0;
  };

  int PhaseAt(Nanos time) const;  // The number of phases, once they are over.
  void Send(Nanos due);
  bool SendNow();  // False once the phases are over.

  const Load load_;
  Target& target_;
  const Clock& clock_;
  std::vector<Tally> tallies_;
  std::vector<Nanos> bounds_;  // The start of each phase, and the end of the last.
  std::atomic<int64_t> open_ = 0;
  std::atomic<int> idle_ = 0;  // The places of a closed loop that have no call.
};

Latency LatencyOf(const Histogram& times);

}  // namespace vernier::bench
