#include "client/bench/scenarios.h"

#include <regex.h>

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"

namespace vernier::bench {
namespace {

auto IdleLatency(Shape shape) {
  return [shape](Bench& bench, Result& result) -> absl::Status {
    VERNIER_ASSIGN_OR_RETURN(const Workload workload, SingleQueries(bench, shape, Via::kBlocking));
    Traffic traffic = bench.MakeTraffic(workload);
    const Step& step = AddStep(result, "idle", bench.ClosedLoop(traffic, 1, 1));
    if (step.has_latency_ms()) SetValue(result, step.latency_ms().p50(), "ms at the median");
    return bench.Check(traffic, result);
  };
}

auto HighestRate(Shape shape, Via via) {
  return [shape, via](Bench& bench, Result& result) -> absl::Status {
    VERNIER_ASSIGN_OR_RETURN(const Workload workload, SingleQueries(bench, shape, via));
    Traffic traffic = bench.MakeTraffic(workload);
    bench.Sweep(traffic, result);
    return bench.Check(traffic, result);
  };
}

std::vector<Scenario> AllScenarios() {
  std::vector<Scenario> all = {
      {"rpc/latency/d128", IdleLatency(kD128)},
      {"rpc/latency/d3", IdleLatency(kD3)},
      {"rpc/rate/upload", Upload},
      {"rpc/rate/calls/d768", HighestRate(kD768, Via::kCalls)},
      {"rpc/rate/pipeline/d128", HighestRate(kD128, Via::kPipeline)},
      {"rpc/rate/pipeline/d768", HighestRate(kD768, Via::kPipeline)},
      {"rpc/rate/matrix", MatrixRate},
      {"rpc/radius/list", RadiusLists},
      {"rpc/isolation", Isolation},
  };
  for (const DataType type : {DataType::kFloat32, DataType::kFloat64}) {
    for (const MetricKind kind : {MetricKind::kEuclidean, MetricKind::kCityblock,
                                  MetricKind::kCosine, MetricKind::kCorrelation}) {
      all.push_back(
          {"rpc/similarity/" + NameOf(Metric{kind}) +
               (type == DataType::kFloat64 ? "/float64" : ""),
           [=](Bench& bench, Result& result) { return Similarities(bench, kind, type, result); }});
    }
  }
  all.push_back({"stress/overload", Overload});
  all.push_back({"stress/stalled", Stalled});
  return all;
}

}  // namespace

absl::StatusOr<std::vector<Scenario>> FindScenarios(const std::string& pattern) {
  regex_t expression;  // <regex> would double the time that this file takes to compile.
  if (regcomp(&expression, ("^(" + pattern + ")$").c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    return absl::InvalidArgumentError(
        absl::StrFormat("--scenario: %s is not a regular expression", internal::Quote(pattern)));
  }
  const absl::Cleanup release = [&expression] { regfree(&expression); };
  std::vector<Scenario> found = AllScenarios();
  std::erase_if(found, [&](const Scenario& scenario) {
    return regexec(&expression, scenario.id.c_str(), 0, nullptr, 0) != 0;
  });
  if (!found.empty()) return found;
  return absl::NotFoundError(
      absl::StrFormat("no scenario matches %s. They are:\n  %s", internal::Quote(pattern),
                      internal::Join(AllScenarios(), "\n  ", &Scenario::id)));
}

absl::Status Custom(Bench& bench, const Workload& workload, Result& result) {
  const Options& options = bench.options();
  Traffic traffic = bench.MakeTraffic(workload);
  if (options.sweep) {
    bench.Sweep(traffic, result);
    return bench.Check(traffic, result);
  }

  std::vector<int> concurrencies = options.concurrencies;
  if (concurrencies.empty() && options.rates.empty()) concurrencies = {1, 8, 64};
  const double seconds = concurrencies.size() + options.rates.size() == 1 ? 3 : 1;
  for (const int each : concurrencies) {
    AddStep(result, "closed", bench.ClosedLoop(traffic, each, seconds));
  }
  for (const double rate : options.rates) {
    AddStep(result, "open", bench.OpenLoop(traffic, rate, seconds));
  }
  SetValue(result, std::ranges::max(result.steps(), {}, &Step::goodput).goodput(),
           "calls/s at best");
  return bench.Check(traffic, result);
}

absl::StatusOr<Workload> SingleQueries(Bench& bench, Shape shape, Via via) {
  shape.rows = bench.Shrunk(shape.rows);
  VERNIER_ASSIGN_OR_RETURN(Bench::Loaded loaded, bench.LoadSet(shape));
  return Workload{.set = std::move(loaded.set),
                  .queries = bench.Queries(shape, bench.Shrunk(8192)),
                  .via = via};
}

}  // namespace vernier::bench
