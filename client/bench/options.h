// What to measure.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace vernier::bench {

// How queries reach the server.
enum class Via : uint8_t { kCalls, kPipeline, kBlocking };

struct Options {
  std::optional<uint64_t> seed;
  std::optional<double> duration;  // Seconds of each step. Every scenario has its own default.
  std::optional<double> warmup;    // Seconds before it.
  double p99_limit_ms = 10;
  int checks = 8;  // Answers to check in each scenario.
  int connections = 8;
  int pipelines = 8;

  std::string scenario;  // A regular expression for whole ids.
  int64_t shrink = 1;

  // The rest describe a custom load.
  int64_t points = 100'000;
  int64_t dimension = 128;
  std::vector<std::string> mix;  // Such as "knn:9".
  int64_t k = 10;
  int64_t batch = 1;
  Via via = Via::kCalls;
  std::vector<int> concurrencies;
  std::vector<double> rates;
  bool sweep = false;
};

}  // namespace vernier::bench
