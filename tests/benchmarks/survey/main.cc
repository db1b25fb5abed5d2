// Times every form of request, and ranks each by its distance from its bound. See docs/survey.md.

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <optional>
#include <random>
#include <regex>
#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/strings/str_format.h"
#include "tests/benchmarks/survey/bounds.h"
#include "tests/benchmarks/survey/cases.h"
#include "tests/benchmarks/survey/service.h"
#include "tests/benchmarks/workbench.h"

namespace vernier::benchmarks {
namespace {

struct Flags {
  std::string pattern;
  uint64_t seed = std::random_device()();
  std::string backend = "auto";
  int64_t shrink = 1;
  double cap_ms = 60;
  size_t worst = 10;
  bool list = false;
};

struct Line {
  double ratio() const { return ms / bound.ms; }

  void Print() const {
    absl::PrintF("%s\t%d\t%.3g\t%.3g\t%.1f\t%s\n", id, queries, ms, bound.ms, ratio(),
                 std::string(bound.cause));
    std::fflush(stdout);
  }

  std::string id;
  int64_t queries;
  double ms;
  Bound bound;
};

class Survey {
 public:
  explicit Survey(const Flags& flags)
      : flags_(flags), backend_(ChooseBackend(flags.backend)), workbench_(backend_, flags.seed) {}

  // A call cannot be interrupted, so the queries grow in steps until the next would pass the cap.
  Line Measure(const Case& full) {
    const Workload& workload = full.workload;
    const bool scales =
        !workload.paired && workload.figure != Figure::kBuild && workload.figure != Figure::kNone;
    // Calls to the service cost more at any size.
    const int64_t step = full.call ? 32 : 8;
    const double cap_ms = flags_.cap_ms * (full.call ? step : 1);
    Case part = full;
    for (int64_t divisor = full.call ? step : step * step * step; divisor > 1; divisor /= step) {
      part.workload.queries = workload.queries / divisor;
      if (!scales || part.workload.queries < step) continue;
      if (Time(part, Care::kGlance).ms * static_cast<double>(step) > cap_ms)
        return Time(part, Care::kBrief);
    }
    return Time(full, Care::kBrief);
  }

 private:
  Line Time(const Case& each, Care care) {
    const Workload& workload = each.workload;
    if (each.call) {
      if (!service_) service_.emplace(backend_, flags_.seed);
      const auto [ms, bound] = service_->Measure(workload, each.call, care);
      return {workload.id, workload.queries, ms, bound};
    }
    const Measurement measured = workbench_.Measure(workload, care);
    return {workload.id, workload.queries, measured.figure,
            EngineBound(backend_, workload, measured.hits)};
  }

  const Flags& flags_;
  kernels::Backend backend_;
  Workbench workbench_;
  std::optional<Service> service_;
};

int RunAll(const Flags& flags) {
  const std::regex pattern(flags.pattern);
  std::vector<Case> cases = AllCases(flags.shrink);
  std::erase_if(cases,
                [&](const Case& each) { return !std::regex_search(each.workload.id, pattern); });
  Require(!cases.empty(), "no id matches " + flags.pattern);
  if (flags.list) {
    for (const Case& each : cases) absl::PrintF("%s\n", each.workload.id);
    return EXIT_SUCCESS;
  }

  absl::FPrintF(stderr, "seed: %d\n", flags.seed);
  Survey survey(flags);
  std::vector<Line> lines;
  for (const Case& each : cases) {
    try {
      lines.emplace_back(survey.Measure(each)).Print();
    } catch (const std::exception& error) {
      absl::FPrintF(stderr, "%s FAILED: %s\n", each.workload.id, error.what());
    }
  }
  const bool passed = lines.size() == cases.size();
  std::ranges::sort(lines, std::greater(), &Line::ratio);
  lines.resize(std::min(lines.size(), flags.worst));
  if (!lines.empty()) absl::PrintF("\nThe farthest from their bounds:\n");
  for (const Line& line : lines) line.Print();
  return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

int Main(int argc, char** argv) {
  Flags flags;
  CLI::App app(
      "Writes, between tabs, each case's id, queries, milliseconds, bound, their ratio and what "
      "sets "
      "the bound. Checks a sample of each answer.");
  app.add_option("pattern", flags.pattern, "A regular expression to find in the ids");
  app.add_option("--seed", flags.seed, "For the inputs; random by default");
  app.add_option("--backend", flags.backend)->check(CLI::IsMember({"auto", "cpu", "cuda"}));
  app.add_option("--shrink", flags.shrink, "Divides the numbers of points and queries")
      ->check(CLI::PositiveNumber);
  app.add_option("--cap", flags.cap_ms, "Milliseconds past which a case takes fewer queries")
      ->check(CLI::PositiveNumber);
  app.add_option("--worst", flags.worst, "How many cases to rank at the end");
  app.add_flag("--list", flags.list, "Writes the ids only");
  CLI11_PARSE(app, argc, argv);
  return RunAll(flags);
}

}  // namespace
}  // namespace vernier::benchmarks

int main(int argc, char** argv) try {
  return vernier::benchmarks::Main(argc, argv);
} catch (const std::exception& error) {
  absl::FPrintF(stderr, "vernier-survey: %s\n", error.what());
  return EXIT_FAILURE;
}
