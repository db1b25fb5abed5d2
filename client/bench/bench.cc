#include "client/bench/bench.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/bench/parallel.h"
#include "client/bench/random.h"
#include "client/bench/rate_search.h"
#include "client/bench/text_report.h"
#include "client/internal/status_macros.h"

namespace vernier::bench {
namespace {

constexpr double kWarmupShare = 0.2;
constexpr double kTrialSeconds = 0.3;
constexpr int kMaxTrials = 8;

// The calls a second that one thread is given to send, which leaves it time to spare.
double SenderRate(Via via) { return via == Via::kPipeline ? 150'000 : 12'000; }

struct Reading {
  Nanos time;
  absl::StatusOr<ServerStats> stats;
};

void SetBatches(const Reading& before, const Reading& after, Step& step) {
  if (!before.stats.ok() || !after.stats.ok()) return;
  const ServerStats& from = *before.stats;
  const ServerStats& to = *after.stats;
  Batches& batches = *step.mutable_batches();
  batches.set_launches(static_cast<double>(to.launches - from.launches));
  if (batches.launches() > 0) {
    batches.set_mean_size(static_cast<double>(to.queries - from.queries) / batches.launches());
  }
  for (size_t i = 0; i < to.batch_sizes.size(); ++i) {
    const int64_t earlier = i < from.batch_sizes.size() ? from.batch_sizes[i] : 0;
    batches.add_sizes(static_cast<double>(to.batch_sizes[i] - earlier));
  }
  batches.set_device_busy(absl::ToDoubleSeconds(to.busy - from.busy) /
                          Seconds(after.time - before.time));
}

}  // namespace

Bench::Bench(Host host, Options options)
    : host_(std::move(host)),
      options_(std::move(options)),
      client_(host_.address, host_.client),
      observer_(Connect()) {}

Client Bench::Connect(Via via) const {
  ClientOptions settings = host_.client;
  settings.retry.max_attempts = 1;
  settings.connections = options_.connections;
  settings.pipelines = via == Via::kPipeline ? options_.pipelines : 0;
  return Client(host_.address, settings);
}

int64_t Bench::Shrunk(int64_t count) const {
  return std::max<int64_t>(count / options_.shrink, 16);
}

absl::StatusOr<Bench::Loaded> Bench::LoadSet(const Shape& shape, const Metric& metric) {
  const auto found = loaded_.find(shape);
  if (found != loaded_.end() && found->second.set.metric.kind == metric.kind) return found->second;

  host_.show_progress(absl::StrFormat("loading %d x %d points", shape.rows, shape.dimension));
  VERNIER_ASSIGN_OR_RETURN(const std::string name,
                           host_.create_set({.dimension = shape.dimension,
                                             .type = shape.type,
                                             .metrics = {metric},
                                             .ephemeral = !host_.has_replicas}));
  const Points points = Generate(shape, *options_.seed);
  const Nanos start = clock_.Now();
  VERNIER_RETURN_IF_ERROR(client_.Write(name, points).status());
  VERNIER_RETURN_IF_ERROR(client_.NearestTable(name, points.Slice(0, 1), {}).status());
  return loaded_[shape] = {
             {name, {metric.kind, metric.p}, points}, shape, Seconds(clock_.Now() - start)};
}

Points Bench::Queries(Shape like, int64_t rows) const {
  like.rows = rows;
  return Generate(like, ~*options_.seed);
}

Traffic Bench::MakeTraffic(const Workload& workload) const {
  return {Connect(workload.via), workload, *options_.seed, options_.checks};
}

std::vector<Step> Bench::Run(Load load, Traffic& traffic) const {
  const double peak = std::ranges::max(load.phases, {}, &Load::Phase::rate).rate;
  const double senders = std::ceil(peak / SenderRate(traffic.workload().via));
  load.senders = static_cast<int>(std::clamp(senders, 1.0, std::max(1.0, Cores() / 2.0)));
  load.seed = *options_.seed;

  std::vector<Reading> readings;
  std::vector<Step> steps(load.phases.size());
  Loop loop(std::move(load), traffic, clock_);
  loop.Run({.boundary = [&] { readings.push_back({clock_.Now(), ReadStats()}); },
            .progress = [&](const Step& step) { host_.show_progress(ProgressLine(step)); }});
  for (int i = 0; i < std::ssize(steps); ++i) {
    steps[i] = loop.StepOf(i);
    SetBatches(readings[i], readings[i + 1], steps[i]);
  }
  return steps;
}

absl::StatusOr<ServerStats> Bench::ReadStats() const {
  if (host_.has_replicas) return absl::UnavailableError("the writer does not see the load");
  return observer_.GetStats();
}

Step Bench::Measure(Load load, Traffic& traffic, double rate, double seconds) const {
  seconds = options_.duration.value_or(seconds);
  load.phases = {{options_.warmup.value_or(kWarmupShare * seconds), rate}, {seconds, rate}};
  return Run(std::move(load), traffic).back();
}

Step Bench::ClosedLoop(Traffic& traffic, int concurrency, double seconds) const {
  return Measure({.concurrency = concurrency}, traffic, 0, seconds);
}

Step Bench::OpenLoop(Traffic& traffic, double rate, double seconds) const {
  return Measure({}, traffic, rate, seconds);
}

absl::StatusOr<Step> Bench::Repeat(const std::function<absl::Status()>& call,
                                   double seconds) const {
  seconds = options_.duration.value_or(seconds);
  const Nanos warm = clock_.Now() + FromSeconds(options_.warmup.value_or(kWarmupShare * seconds));
  do {
    VERNIER_RETURN_IF_ERROR(call());
  } while (clock_.Now() < warm);

  const auto times = std::make_unique<Histogram>();
  const Reading before = {clock_.Now(), ReadStats()};
  Step step;
  step.set_concurrency(1);
  while (step.seconds() < seconds || step.answered() < 3) {
    const Nanos start = clock_.Now();
    VERNIER_RETURN_IF_ERROR(call());
    const Nanos time = clock_.Now() - start;
    times->Add(time);
    step.set_seconds(step.seconds() + Seconds(time));
    step.set_answered(step.answered() + 1);
    step.set_goodput(step.answered() / step.seconds());
    *step.mutable_latency_ms() = LatencyOf(*times);
    host_.show_progress(ProgressLine(step));
  }
  SetBatches(before, {clock_.Now(), ReadStats()}, step);
  return step;
}

void Bench::Sweep(Traffic& traffic, Result& result) const {
  const int crowd = static_cast<int>(Shrunk(traffic.workload().via == Via::kPipeline ? 4096 : 512));
  const Step& probe = AddStep(result, "probe", ClosedLoop(traffic, crowd, kTrialSeconds));
  result.set_unit(absl::StrFormat("calls/s with p99 under %g ms", options_.p99_limit_ms));
  RateSearch search(std::max(0.85 * probe.goodput(), 10.0));
  for (int trial = 0; trial < kMaxTrials && search.next(); ++trial) {
    const Step step = OpenLoop(traffic, *search.next(), kTrialSeconds);
    const bool passed = step.errors().empty() && step.answered() > 0 &&
                        step.latency_ms().p99() <= options_.p99_limit_ms;
    search.Record(passed);
    AddStep(result, passed ? "passed" : "failed", step);
    if (passed) result.set_value(std::max(result.value(), step.answered() / step.seconds()));
  }
}

absl::Status Bench::Check(const Traffic& traffic, Result& result) const {
  host_.show_progress("checking answers");
  VERNIER_ASSIGN_OR_RETURN(const int checked, traffic.Check(client_));
  result.set_checked(result.checked() + checked);
  return absl::OkStatus();
}

absl::Status Bench::CheckSome(int64_t count, const std::function<absl::Status(int64_t)>& check,
                              Result& result) const {
  host_.show_progress("checking answers");
  Random random(*options_.seed, count);
  for (int i = 0; i < options_.checks && count > 0; ++i) {
    VERNIER_RETURN_IF_ERROR(check(random.Below(count)));
    result.set_checked(result.checked() + 1);
  }
  return absl::OkStatus();
}

const Step& AddStep(Result& result, const char* label, Step step) {
  step.set_label(label);
  return *result.add_steps() = std::move(step);
}

void SetValue(Result& result, double value, const std::string& unit) {
  if (std::isfinite(value)) result.set_value(value);
  result.set_unit(unit);
}

}  // namespace vernier::bench
