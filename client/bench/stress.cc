// The scenarios in which other callers get in the way.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <future>
#include <span>
#include <vector>

#include "client/bench/scenarios.h"
#include "client/internal/status_macros.h"

namespace vernier::bench {
namespace {

// Sums each query's distances, over and over. Gives the sums of the last pass that got farthest.
absl::StatusOr<std::vector<double>> SumUntil(const std::atomic<bool>& stop, const Client& client,
                                             const Subject& set, const Points& queries) {
  std::vector<double> sums;
  for (;;) {
    for (const absl::StatusOr<ReducedBatch>& batch : client.ReducePerQuery(set.name, queries)) {
      VERNIER_RETURN_IF_ERROR(batch.status());
      for (const ReducedQuery& each : *batch) {
        sums.resize(std::max<size_t>(sums.size(), each.query + 1));
        sums[each.query] = each.value.value_or(0);
      }
      if (stop) return sums;
    }
  }
}

// The seconds until the first of the steps from which on all are as good as `normal`, or else NaN.
double Recovery(std::span<const Step> steps, const Step& normal) {
  const auto is_normal = [&](const Step& step) {
    return step.errors().empty() && step.latency_ms().p99() <= 2 * normal.latency_ms().p99();
  };
  if (!is_normal(steps.back())) return NAN;
  while (!steps.empty() && is_normal(steps.back())) steps = steps.first(steps.size() - 1);
  double seconds = 0;
  for (const Step& step : steps) seconds += step.seconds();
  return seconds;
}

}  // namespace

absl::Status Isolation(Bench& bench, Result& result) {
  VERNIER_ASSIGN_OR_RETURN(const Workload workload, SingleQueries(bench, kD128, Via::kBlocking));
  const Shape cloud = {Distribution::kUniform, bench.Shrunk(1'000'000), 3};
  VERNIER_ASSIGN_OR_RETURN(const Bench::Loaded loaded, bench.LoadSet(cloud));
  const Points others = bench.Queries(cloud, cloud.rows);
  Traffic traffic = bench.MakeTraffic(workload);

  std::atomic<bool> stop = false;
  auto job = std::async(std::launch::async,
                        [&] { return SumUntil(stop, bench.Connect(), loaded.set, others); });
  const Step& step = AddStep(result, "beside", bench.ClosedLoop(traffic, 1, 1.5));
  stop = true;
  VERNIER_ASSIGN_OR_RETURN(const std::vector<double> sums, job.get());
  if (step.has_latency_ms()) SetValue(result, step.latency_ms().p99(), "ms at p99");

  const auto check = [&](int64_t query) -> absl::Status {
    VERNIER_ASSIGN_OR_RETURN(const Truth truth,
                             Truth::Find(bench.client(), loaded.set, others.Slice(query, 1), {}));
    return CheckNear("a sum", sums[query], truth.SumOfNearest(cloud.rows), 3e-6);
  };
  VERNIER_RETURN_IF_ERROR(bench.CheckSome(std::ssize(sums), check, result));
  return bench.Check(traffic, result);
}

// Cityblock has no index, so the device is full long before a client on the same machine is.
absl::Status Overload(Bench& bench, Result& result) {
  VERNIER_ASSIGN_OR_RETURN(Workload workload, SingleQueries(bench, kD128, Via::kCalls));
  workload.metric = Metric{MetricKind::kCityblock};
  workload.batch = 16;
  Traffic traffic = bench.MakeTraffic(workload);

  const double seconds = bench.options().duration.value_or(3);
  const double unit = std::min(seconds / 3, 1.0);
  const Load crowd = {.phases = {{unit / 4}, {unit}},
                      .concurrency = static_cast<int>(bench.Shrunk(256))};
  const double capacity = AddStep(result, "peak", bench.Run(crowd, traffic).back()).goodput();
  if (capacity == 0) {
    VERNIER_RETURN_IF_ERROR(bench.Check(traffic, result));
    return absl::FailedPreconditionError(
        "the server answers too slowly to be overloaded in steps: try --shrink");
  }

  constexpr int kAfter = 6;
  const int during = static_cast<int>(std::min(std::round(seconds / unit), 600.0));
  Load load = {.phases = {{unit / 2, capacity / 4}}};
  load.phases.insert(load.phases.end(), during, {seconds / during, 3 * capacity});
  load.phases.insert(load.phases.end(), kAfter, {unit / 4, capacity / 4});
  const std::vector<Step> steps = bench.Run(load, traffic);

  double mean = 0;
  double least = INFINITY;
  AddStep(result, "before", steps.front());
  for (const Step& step : std::span(steps).subspan(1, during)) {
    mean += AddStep(result, "overload", step).goodput() / during;
    least = std::min(least, step.goodput());
  }
  for (const Step& step : std::span(steps).last(kAfter)) AddStep(result, "after", step);
  SetValue(result, 100 * mean / capacity, "% of peak goodput");
  auto& figures = *result.mutable_figures();
  figures[std::string("worst_step_percent")] = 100 * least / capacity;
  const double recovery = Recovery(std::span(steps).last(kAfter), steps.front());
  if (!std::isnan(recovery)) figures[std::string("recovery_seconds")] = recovery;
  return bench.Check(traffic, result);
}

absl::Status Stalled(Bench& bench, Result& result) {
  VERNIER_ASSIGN_OR_RETURN(const Workload workload, SingleQueries(bench, kD128, Via::kBlocking));
  // Its matrix, of 17 GB, fills any buffer.
  VERNIER_ASSIGN_OR_RETURN(const Bench::Loaded wide,
                           bench.LoadSet({Distribution::kUniform, 65'536, 2}));
  Traffic traffic = bench.MakeTraffic(workload);
  constexpr int kCallers = 4;
  const Step& alone = AddStep(result, "alone", bench.ClosedLoop(traffic, kCallers, 0.7));

  const Client idler = bench.Connect();
  std::vector<Stream<MatrixBlock>> streams;
  while (std::ssize(streams) < bench.Shrunk(1000)) {
    streams.push_back(idler.Matrix(wide.set.name, Self{}));
    VERNIER_RETURN_IF_ERROR(
        (*streams.back().begin()).status());  // It is open, and is read no more.
  }
  AddStep(result, "filling", bench.ClosedLoop(traffic, kCallers, 0.7));
  const Step& beside = AddStep(result, "stalled", bench.ClosedLoop(traffic, kCallers, 0.7));
  (*result.mutable_figures())["streams"] = static_cast<double>(streams.size());
  streams.clear();
  if (beside.has_latency_ms()) {
    SetValue(result, beside.latency_ms().p99() / alone.latency_ms().p99(), "times the p99 alone");
  }
  return bench.Check(traffic, result);
}

}  // namespace vernier::bench
