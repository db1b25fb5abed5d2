// The named measurements. Each fills in its result as far as it gets.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/bench/bench.h"

namespace vernier::bench {

struct Scenario {
  std::string id;
  std::function<absl::Status(Bench&, Result&)> run;
};

// Those whose whole id matches a regular expression. If none does, the failure lists them all.
absl::StatusOr<std::vector<Scenario>> FindScenarios(const std::string& pattern);

// The load that the options describe.
absl::Status Custom(Bench& bench, const Workload& workload, Result& result);

// Single queries, of k = 10, on a set of this shape before it is shrunk.
absl::StatusOr<Workload> SingleQueries(Bench& bench, Shape shape, Via via);

inline constexpr Shape kD128 = {Distribution::kNormal, 1'000'000, 128};
inline constexpr Shape kD768 = {Distribution::kNormal, 1'000'000, 768};
inline constexpr Shape kD3 = {Distribution::kUniform, 15'000'000, 3};

// In bulk.cc.
absl::Status Upload(Bench& bench, Result& result);
absl::Status RadiusLists(Bench& bench, Result& result);
absl::Status MatrixRate(Bench& bench, Result& result);
absl::Status Similarities(Bench& bench, MetricKind metric, DataType type, Result& result);

// In stress.cc.
absl::Status Isolation(Bench& bench, Result& result);
absl::Status Overload(Bench& bench, Result& result);
absl::Status Stalled(Bench& bench, Result& result);

}  // namespace vernier::bench
