// Writes `id<TAB>figure` for each benchmark that a pattern matches, and notes to standard error.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <exception>
#include <iostream>
#include <random>
#include <regex>
#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "benchmark/benchmark.h"
#include "tests/benchmarks/workbench.h"
#include "tests/benchmarks/workload.h"

namespace vernier::benchmarks {
namespace {

struct Flags {
  std::string pattern;
  uint64_t seed = std::random_device()();
  std::string backend = "auto";
  int64_t shrink = 1;
  bool list = false;
  std::string file;
  int dim = 0;
};

class FigureReporter : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      const auto figure = run.counters.find("figure");
      if (run.run_type != Run::RT_Iteration || figure == run.counters.end()) continue;
      const std::string& id = run.run_name.function_name;
      GetOutputStream() << id << '\t' << figure->second.value << '\n' << std::flush;
      if (!run.report_label.empty()) GetErrorStream() << id << ": " << run.report_label << '\n';
    }
  }
};

std::vector<Workload> Select(const Flags& flags) {
  const std::regex pattern(flags.pattern);
  std::vector<Workload> workloads = AllWorkloads();
  if (!flags.file.empty()) AddScansOfFile(workloads, flags.file, flags.dim);
  std::erase_if(workloads,
                [&](const Workload& each) { return !std::regex_search(each.id, pattern); });
  if (workloads.empty()) throw std::runtime_error("no id matches " + flags.pattern);
  if (flags.shrink > 1) {
    for (Workload& workload : workloads) Shrink(workload, flags.shrink);
  }
  return workloads;
}

int RunAll(const Flags& flags) {
  const std::vector<Workload> workloads = Select(flags);
  if (flags.list) {
    for (const Workload& workload : workloads) std::cout << workload.id << '\n';
    return EXIT_SUCCESS;
  }

  std::cerr << "seed: " << flags.seed << '\n';
  Workbench workbench(ChooseBackend(flags.backend), flags.seed);
  int status = EXIT_SUCCESS;
  for (const Workload& workload : workloads) {
    // Google Benchmark reports a mean, so its one iteration is a whole measurement of the median.
    const auto measure = [&](benchmark::State& state) {
      try {
        while (state.KeepRunning()) {
          const Measurement measurement = workbench.Measure(workload);
          state.counters["figure"] = measurement.figure;
          state.SetLabel(measurement.note);
        }
      } catch (const std::exception& error) {
        std::cerr << workload.id << " FAILED: " << error.what() << '\n';
        state.SkipWithError(error.what());
        status = EXIT_FAILURE;
      }
    };
    benchmark::RegisterBenchmark(workload.id.c_str(), measure)->Iterations(1);
  }
  FigureReporter reporter;
  benchmark::RunSpecifiedBenchmarks(&reporter);
  return status;
}

int Main(int argc, char** argv) {
  Flags flags;
  CLI::App app(
      "Writes id<TAB>figure: the median milliseconds of one synchronised call, unless the id names "
      "another unit. Checks a sample of each answer. Also takes Google Benchmark's flags.");
  app.add_option("pattern", flags.pattern, "A regular expression to find in the ids");
  app.add_option("--seed", flags.seed, "For the inputs; random by default");
  app.add_option("--backend", flags.backend)->check(CLI::IsMember({"auto", "cpu", "cuda"}));
  app.add_option("--shrink", flags.shrink, "Divides the numbers of points and queries, for a trial")
      ->check(CLI::PositiveNumber);
  CLI::Option* dim =
      app.add_option("--dim", flags.dim, "Of the file's rows")->check(CLI::PositiveNumber);
  app.add_option("--file", flags.file, "Raw float32 rows, for the ids that end in /file")
      ->check(CLI::ExistingFile)
      ->needs(dim);
  app.add_flag("--list", flags.list, "Writes the ids only");
  app.allow_extras();
  CLI11_PARSE(app, argc, argv);

  std::vector<std::string> extras = app.remaining();
  std::vector<char*> rest = {argv[0]};
  for (std::string& extra : extras) rest.push_back(extra.data());
  int count = static_cast<int>(rest.size());
  benchmark::Initialize(&count, rest.data());
  if (benchmark::ReportUnrecognizedArguments(count, rest.data())) return EXIT_FAILURE;
  return RunAll(flags);
}

}  // namespace
}  // namespace vernier::benchmarks

int main(int argc, char** argv) {
  try {
    return vernier::benchmarks::Main(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "vernier-benchmarks: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
