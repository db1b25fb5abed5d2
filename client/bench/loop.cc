#include "client/bench/loop.h"

#include <sys/prctl.h>

#include <algorithm>
#include <random>
#include <thread>
#include <utility>

#include "client/bench/random.h"

namespace vernier::bench {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

constexpr Nanos kTick = 2ms;
constexpr Nanos kProgressStep = 250ms;
// A sender that is still behind this long after the end gives up the rest.
constexpr Nanos kGrace = 250ms;

}  // namespace

Nanos Clock::Now() const { return std::chrono::steady_clock::now().time_since_epoch(); }

void Clock::SleepUntil(Nanos time) const {
  std::this_thread::sleep_until(std::chrono::steady_clock::time_point(time));
}

Loop::Loop(Load load, Target& target, const Clock& clock)
    : load_(std::move(load)),
      target_(target),
      clock_(clock),
      tallies_(load_.phases.size()),
      bounds_{clock.Now()} {
  for (const Load::Phase& phase : load_.phases) {
    bounds_.push_back(bounds_.back() + FromSeconds(phase.seconds));
  }
}

void Loop::Run(const Observer& observer) {
  observer.boundary();
  std::vector<std::jthread> threads;
  if (load_.concurrency == 0) {
    for (int i = 0; i < load_.senders; ++i) threads.emplace_back([this, i] { SendOnSchedule(i); });
  }
  // Each place's first call is due at the start, and so is sent however late its thread is.
  for (int i = 0; i < load_.concurrency; ++i) {
    const Nanos due = bounds_.front() + Nanos(i);
    if (target_.blocks()) {
      threads.emplace_back([this, due] {
        for (Send(due); SendNow();) continue;
      });
    } else {
      Send(due);
    }
  }

  Nanos shown = bounds_.front();
  for (int phase = 0; phase < std::ssize(tallies_); ++phase) {
    for (Nanos now; (now = clock_.Now()) < bounds_[phase + 1];) {
      for (int idle = idle_.exchange(0); idle > 0; --idle) SendNow();
      if (now - shown >= kProgressStep) {
        observer.progress(StepOf(phase));
        shown = now;
      }
      clock_.SleepUntil(std::min(now + kTick, bounds_[phase + 1]));
    }
    observer.boundary();
  }
  threads.clear();
  while (open_ > 0) clock_.SleepUntil(clock_.Now() + kTick);
}

void Loop::SendOnSchedule(int sender) {
  Random random(load_.seed, sender);
  std::exponential_distribution<double> gap;
  for (int phase = 0; phase < std::ssize(tallies_); ++phase) {
    const double rate = load_.phases[phase].rate / load_.senders;
    // Linux wakes a thread 50 us late by default, which only a busy sender is the better for.
    prctl(PR_SET_TIMERSLACK, rate < 5000 ? 1000UL : 50'000UL);
    for (double at = 0; (at += gap(random) / rate) < load_.phases[phase].seconds;) {
      const Nanos due = std::min(bounds_[phase] + FromSeconds(at), bounds_[phase + 1] - 1ns);
      const Nanos now = clock_.Now();
      if (now < due) clock_.SleepUntil(due);
      if (open_ >= load_.max_open || now > bounds_.back() + kGrace) {
        ++tallies_[phase].errors[kUnsent];
      } else {
        Send(due);
      }
    }
  }
}

void Loop::Send(Nanos due) {
  ++open_;
  target_.Send(*this, due);
}

bool Loop::SendNow() {
  const Nanos now = clock_.Now();
  if (now >= bounds_.back()) return false;
  Send(now);
  return true;
}

void Loop::Finish(Nanos due, absl::StatusCode code) {
  const Nanos now = clock_.Now();
  Tally& tally = tallies_[PhaseAt(due)];
  const bool ok = code == absl::StatusCode::kOk;
  if (ok) {
    tally.latency.Add(now - due);
    if (now < bounds_.back()) ++tallies_[PhaseAt(now)].arrived;
  } else {
    const auto index = static_cast<size_t>(code);
    ++tally.errors[index < tally.errors.size() ? index
                                               : static_cast<size_t>(absl::StatusCode::kUnknown)];
  }
  if (load_.concurrency > 0 && !target_.blocks()) {
    if (ok) SendNow();
    if (!ok) ++idle_;  // A failure may come at once, so the next call waits for a tick.
  }
  --open_;  // Last, since Run may then return.
}

int Loop::PhaseAt(Nanos time) const {
  return static_cast<int>(std::ranges::upper_bound(bounds_, time) - bounds_.begin()) - 1;
}

Step Loop::StepOf(int phase) const {
  const Tally& tally = tallies_[phase];
  Step step;
  step.set_seconds(Seconds(std::min(clock_.Now(), bounds_[phase + 1]) - bounds_[phase]));
  if (load_.concurrency > 0) step.set_concurrency(load_.concurrency);
  if (load_.concurrency == 0) step.set_offered(load_.phases[phase].rate);
  step.set_answered(static_cast<double>(tally.latency.count()));
  if (step.seconds() > 0) step.set_goodput(static_cast<double>(tally.arrived) / step.seconds());
  if (step.answered() > 0) *step.mutable_latency_ms() = LatencyOf(tally.latency);
  for (int code = 0; code < std::ssize(tally.errors); ++code) {
    if (tally.errors[code] == 0) continue;
    const std::string name =
        code == kUnsent ? "UNSENT" : absl::StatusCodeToString(static_cast<absl::StatusCode>(code));
    (*step.mutable_errors())[name] = static_cast<double>(tally.errors[code]);
  }
  return step;
}

Latency LatencyOf(const Histogram& times) {
  const auto at = [&](double share) { return 1e3 * Seconds(times.Quantile(share)); };
  Latency latency;
  latency.set_p50(at(0.5));
  latency.set_p90(at(0.9));
  latency.set_p99(at(0.99));
  latency.set_p999(at(0.999));
  latency.set_max(at(1));
  return latency;
}

}  // namespace vernier::bench
