// bench.
#include <algorithm>
#include <list>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "client/bench/bench.h"
#include "client/bench/plot.h"
#include "client/bench/scenarios.h"
#include "client/bench/text_report.h"
#include "client/cli/commands.h"
#include "client/cli/connect.h"
#include "client/cli/inputs.h"
#include "client/cli/output_file.h"
#include "client/cli/terminal.h"
#include "client/internal/status_macros.h"

namespace vernier::cli {
namespace {

// The set of a custom load, and the shape of its queries. Uniform ones suit nearly every metric.
absl::StatusOr<bench::Bench::Loaded> ChooseSet(bench::Bench& bench, const Arguments& arguments,
                                               std::vector<Metric> metrics) {
  if (!arguments.set.empty()) {
    VERNIER_ASSIGN_OR_RETURN(const SetInfo set, bench.client().GetSet(SetName(arguments)));
    const Metric& metric = set.schema.metrics.at(0);
    return bench::Bench::Loaded{
        .set = {set.name, {metric.kind, metric.p}},
        .shape = {bench::Distribution::kUniform, 0, set.schema.dimension, set.schema.type}};
  }
  metrics.resize(1);
  AskForEstimates(metrics);
  const bool positive = metrics[0].kind == MetricKind::kJensenShannon;
  return bench.LoadSet({positive ? bench::Distribution::kUniform : bench::Distribution::kNormal,
                        arguments.bench.points, arguments.bench.dimension},
                       metrics[0]);
}

absl::StatusOr<bench::Workload> WorkloadOf(bench::Bench& bench, const Arguments& arguments) {
  const bench::Options& options = bench.options();
  bench::Workload workload = {
      .batch = options.batch, .k = options.k, .priority = arguments.priority, .via = options.via};
  VERNIER_ASSIGN_OR_RETURN(workload.mix, bench::ParseMix(options.mix));
  VERNIER_ASSIGN_OR_RETURN(const std::optional<double> radius, ParseReal("-r", arguments.radius));
  VERNIER_ASSIGN_OR_RETURN(const std::vector<Metric> metrics, MetricsOf(arguments));
  if (metrics.size() > 1) return absl::InvalidArgumentError("bench takes one --metric");
  if (!metrics.empty()) workload.metric = metrics[0];
  VERNIER_ASSIGN_OR_RETURN(const bench::Bench::Loaded loaded, ChooseSet(bench, arguments, metrics));
  workload.set = loaded.set;

  if (arguments.queries.empty()) {
    const int64_t enough = std::clamp<int64_t>((1 << 22) / loaded.shape.dimension, 1, 8192);
    workload.queries = bench.Queries(loaded.shape, enough + options.batch - 1);
  } else {
    const Schema schema = {.dimension = loaded.shape.dimension,
                           .metrics = {workload.metric.value_or(loaded.set.metric)}};
    VERNIER_ASSIGN_OR_RETURN(workload.queries,
                             ReadInput(arguments.queries, arguments.read, schema, arguments));
  }
  if (workload.queries.rows() < options.batch) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "--batch is %d, but there are only %d queries", options.batch, workload.queries.rows()));
  }

  // This also finds a bad request before it is sent thousands of times.
  VERNIER_ASSIGN_OR_RETURN(
      const NeighborTable first,
      bench.client().NearestTable(loaded.set.name, workload.queries.Slice(0, 1),
                                  {.k = options.k, .metric = workload.metric}));
  workload.radius = radius.value_or(first[0].distances.empty() ? 0 : first[0].distances.back());
  return workload;
}

absl::StatusOr<std::vector<bench::Scenario>> ScenariosOf(const Arguments& arguments) {
  if (!arguments.bench.scenario.empty()) return bench::FindScenarios(arguments.bench.scenario);
  if (arguments.bench.via == bench::Via::kBlocking &&
      (arguments.bench.sweep || !arguments.bench.rates.empty())) {
    return absl::InvalidArgumentError(
        "--via blocking waits for each answer, so it cannot keep a rate");
  }
  const auto custom = [&arguments](bench::Bench& bench, bench::Result& result) -> absl::Status {
    VERNIER_ASSIGN_OR_RETURN(const bench::Workload workload, WorkloadOf(bench, arguments));
    return bench::Custom(bench, workload, result);
  };
  return std::vector<bench::Scenario>{{"custom", custom}};
}

// The result always has a seed.
absl::StatusOr<bench::Options> BenchOptionsOf(const Client& client, const Arguments& arguments) {
  bench::Options options = arguments.bench;
  if (!options.seed) options.seed = std::random_device()();
  if (!arguments.set.empty() && options.checks > 0) {
    VERNIER_ASSIGN_OR_RETURN(const SetInfo set, client.GetSet(SetName(arguments)));
    if (set.schema.id_type == IdType::kString) {
      Note(arguments, "the set has string ids, so no answers are checked");
      options.checks = 0;
    }
  }
  return options;
}

}  // namespace

absl::Status Bench(const Client& client, const Arguments& arguments) {
  VERNIER_ASSIGN_OR_RETURN(const std::vector<bench::Scenario> scenarios, ScenariosOf(arguments));
  OutputFile json;
  OutputFile plot;
  if (!arguments.report.empty()) VERNIER_RETURN_IF_ERROR(json.Open(arguments.report));
  if (!arguments.plot.empty()) VERNIER_RETURN_IF_ERROR(plot.Open(arguments.plot));
  // Only the writer says what its device is, and replicas can be measured while it is down.
  const absl::StatusOr<ServerStats> server = client.GetStats();
  if (!HasReplicas(arguments)) VERNIER_RETURN_IF_ERROR(server.status());
  const std::string device = server.ok() ? server->device : "replicas";

  VERNIER_ASSIGN_OR_RETURN(const bench::Options options, BenchOptionsOf(client, arguments));
  bench::Report report;
  report.set_seed(*options.seed);
  report.set_device(device);
  report.set_shrink(options.shrink);
  Note(arguments, absl::StrFormat("measuring %s, with the seed %d", device, report.seed()));

  std::list<Undo> sets;
  const auto create_set = [&](const Schema& schema) -> absl::StatusOr<std::string> {
    std::string name = TemporaryName();
    VERNIER_RETURN_IF_ERROR(
        CreateProvisionally(client, arguments, name, schema, sets.emplace_back()));
    return name;
  };
  Progress progress(arguments);
  bench::Bench bench({AddressOf(arguments), ClientOptionsOf(arguments), HasReplicas(arguments),
                      create_set, [&](const std::string& text) { progress.Show(text); }},
                     options);

  absl::Status outcome;
  for (const bench::Scenario& scenario : scenarios) {
    bench::Result& result = *report.add_results();
    result.set_id(scenario.id);
    absl::Status status = scenario.run(bench, result);
    progress.Hide();
    if (!status.ok() && scenarios.size() == 1 && result.steps().empty()) return status;
    if (!status.ok()) {
      result.clear_value();
      result.set_error(std::string(status.message()));
    }
    outcome.Update(status);
    if (arguments.report != "-" && arguments.plot != "-") {
      VERNIER_RETURN_IF_ERROR(Print(bench::ToText(result)));
    }
  }
  if (!arguments.report.empty()) {
    VERNIER_ASSIGN_OR_RETURN(const std::string text, bench::ToJson(report));
    json.Write(text);
    VERNIER_RETURN_IF_ERROR(json.Finish());
  }
  if (!arguments.plot.empty()) {
    plot.Write(bench::ToSvg(report));
    VERNIER_RETURN_IF_ERROR(plot.Finish());
  }
  return outcome;
}

}  // namespace vernier::cli
