// The flags of bench.
#include <vector>

#include "client/cli/syntax/syntax.h"

namespace vernier::cli {
namespace {

constexpr double kDay = 86400;

std::vector<Flag> CustomLoadFlags(Arguments& arguments) {
  bench::Options& options = arguments.bench;
  std::vector<Flag> flags = {
      {"--set", OrSet(Text("SET", arguments.set)), "Query this set, and write nothing"},
      {.names = "--points",
       .value = Whole("N", options.points, 1, 2'000'000'000),
       .help = "Instead, make a set of this many (default: 100000)",
       .excludes = {"--set"}},
      {.names = "--dimension",
       .value = Whole("D", options.dimension, 1, 1 << 22),
       .help = "And of this dimension (default: 128)",
       .excludes = {"--set"}},
      {"--queries", OrFile(Text("FILE", arguments.queries)),
       "Take queries from here (default: random)"},
      MetricFlag(arguments, "The set's first, or else"),
      {"--mix", List("KIND:W,...", options.mix),
       "Of knn, radius, count, mean and sum, with weights (default: knn)"},
      {"-k", Whole("K", options.k), "Of knn and mean (default: 10)"},
      {"-r,--radius", Text("R", arguments.radius),
       "Of radius and count (default: one that finds about K)"},
      {"--batch", Whole("N", options.batch, 1, 100'000'000), "Queries in each call (default: 1)"},
      PriorityFlag(arguments),
      {"--via",
       OneOf("HOW", {"calls", "pipeline", "blocking"}, options.via,
             {bench::Via::kCalls, bench::Via::kPipeline, bench::Via::kBlocking}),
       "Send as asynchronous calls, on a pipeline, or blocking (default: calls)"},
      {"--concurrency", Whole("N,...", options.concurrencies, 1, 32768),
       "Closed loops with this many calls open (default: 1,8,64)"},
      {"--rate", Real("R,...", options.rates, 1e-3, 1e8),
       "Open loops with this many calls a second"},
      {.names = "--sweep",
       .value = Switch(options.sweep),
       .help = "Find the highest rate within --p99",
       .excludes = {"--concurrency", "--rate"}}};
  for (Flag& flag : flags) flag.excludes.emplace_back("--scenario");
  return flags;
}

}  // namespace

CommandSyntax BenchCommand(Arguments& arguments) {
  bench::Options& options = arguments.bench;
  const std::vector<Flag> own = {
      {"--scenario", Text("REGEX", options.scenario), "Run the named measurements that match"},
      {.names = "--shrink",
       .value = Whole("N", options.shrink, 1, 1'000'000'000),
       .help = "Divide their sizes by this",
       .needs = {"--scenario"}},
      {"--duration", Real("SECONDS", options.duration, 1e-3, kDay),
       "How long to measure each step"},
      {"--warmup", Real("SECONDS", options.warmup, 0, kDay),
       "How long to run before that (default: a fifth as long)"},
      {"--p99", Real("MS", options.p99_limit_ms, 1e-3, kDay), "The limit of a sweep (default: 10)"},
      {"--connections", Whole("N", options.connections, 1, 256),
       "The most that a client makes to a server (default: 8)"},
      {"--pipelines", Whole("N", options.pipelines, 1, 256),
       "Pipeline streams, where they are used (default: 8)"},
      {"--check", Whole("N", options.checks, 0, 1'000'000),
       "Answers to check against a brute force (default: 8)"},
      {"--seed", Whole("N", options.seed), "Of the points and the arrivals (default: random)"},
      {"--json", OrFile(Text("FILE", arguments.report)),
       "Write every figure here, or to - instead of the table"},
      {"--plot", OrFile(Text("FILE", arguments.plot)),
       "Draw latency against throughput here, as SVG"}};
  return {.command = Command::kBench,
          .name = "bench",
          .summary = "Measure a server under load",
          .groups = {{"Arguments", own},
                     {"A custom load", CustomLoadFlags(arguments)},
                     {"Reading files", FileFlags(arguments)}},
          .details = "It checks a sample of the answers, and drops any set that it made.",
          .examples = {"vernier bench",
                       "vernier bench --set words --queries asked.npy --sweep --plot words.svg",
                       "vernier bench --scenario 'rpc/.*' --json rpc.json"}};
}

}  // namespace vernier::cli
