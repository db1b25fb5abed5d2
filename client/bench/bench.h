// What the scenarios share: their sets, and the ways to measure.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "client/bench/generate.h"
#include "client/bench/loop.h"
#include "client/bench/options.h"
#include "client/bench/report.pb.h"
#include "client/bench/traffic.h"
#include "client/bench/truth.h"
#include "client/client.h"

namespace vernier::bench {

// What the bench needs of the program around it.
struct Host {
  std::string address;
  ClientOptions client;
  bool has_replicas = false;  // Which see only durable sets, and keep statistics of their own.
  // Makes a set that is dropped however the program ends, and gives its name.
  std::function<absl::StatusOr<std::string>(const Schema&)> create_set;
  std::function<void(const std::string&)> show_progress;
};

class Bench {
 public:
  struct Loaded {
    Subject set;
    Shape shape;
    double seconds = 0;  // From the first byte of the upload to the answer of a first search.
  };

  // `options` has a seed.
  Bench(Host host, Options options);

  const Options& options() const { return options_; }
  const Client& client() const { return client_; }

  // A client with connections of its own. It never retries, though it passes over a lost replica.
  Client Connect(Via via = Via::kCalls) const;

  int64_t Shrunk(int64_t count) const;

  // Makes and uploads the points, unless an earlier scenario has.
  absl::StatusOr<Loaded> LoadSet(const Shape& shape, const Metric& metric = {});

  // Points that are drawn as the set's are, but are not among them.
  Points Queries(Shape like, int64_t rows) const;

  Traffic MakeTraffic(const Workload& workload) const;

  // Runs the load, and gives a step for each phase.
  std::vector<Step> Run(Load load, Traffic& traffic) const;

  // These warm up, and then measure for --duration, or else for `seconds`.
  Step ClosedLoop(Traffic& traffic, int concurrency, double seconds) const;
  Step OpenLoop(Traffic& traffic, double rate, double seconds) const;
  absl::StatusOr<Step> Repeat(const std::function<absl::Status()>& call, double seconds) const;

  // Finds the highest rate with no errors and a p99 within the limit.
  void Sweep(Traffic& traffic, Result& result) const;

  // Checks the traffic's sample, and counts it in the result.
  absl::Status Check(const Traffic& traffic, Result& result) const;

  // Calls check(i) for a sample of the numbers below `count`, and counts them in the result.
  absl::Status CheckSome(int64_t count, const std::function<absl::Status(int64_t)>& check,
                         Result& result) const;

 private:
  absl::StatusOr<ServerStats> ReadStats() const;
  Step Measure(Load load, Traffic& traffic, double rate, double seconds) const;

  Host host_;
  Options options_;
  Client client_;
  Client observer_;  // Reads the statistics, and must not wait to retry.
  Clock clock_;
  std::map<Shape, Loaded> loaded_;
};

// Appends a step, and returns it.
const Step& AddStep(Result& result, const char* label, Step step);

void SetValue(Result& result, double value, const std::string& unit);

}  // namespace vernier::bench
