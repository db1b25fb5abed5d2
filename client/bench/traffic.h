// Queries of mixed kinds, as a Target.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "client/bench/loop.h"
#include "client/bench/options.h"
#include "client/bench/truth.h"
#include "client/client.h"

namespace vernier::bench {

// The mean is over each query's k nearest, and the sum over every point.
enum class Kind : uint8_t { kKnn, kRadius, kCount, kMean, kSum };

struct Weighted {
  Kind kind = Kind::kKnn;
  int64_t weight = 1;
};

// Reads words such as "knn:9" and "radius". None means knn alone.
absl::StatusOr<std::vector<Weighted>> ParseMix(std::span<const std::string> words);

struct Workload {
  Subject set;
  Points queries;     // Each call takes some at random.
  int64_t batch = 1;  // How many.
  std::vector<Weighted> mix = {Weighted{}};
  int64_t k = 10;
  double radius = 0;
  std::optional<Metric> metric;
  Priority priority = Priority::kNormal;
  Via via = Via::kCalls;
};

// Keeps a sample of the answers, spread evenly over time.
class Traffic final : public Target {
 public:
  Traffic(Client client, Workload workload, uint64_t seed, int samples);

  const Workload& workload() const { return workload_; }

  bool blocks() const override { return workload_.via == Via::kBlocking; }
  void Send(Loop& loop, Nanos due) override;

  // How many of the sample are right; or the first that is wrong; or, if no call has succeeded, why
  // the first failed. Not while a loop runs.
  absl::StatusOr<int> Check(const Client& client) const;

 private:
  struct Choice {
    Kind kind;
    PointsView queries;
  };

  struct Sample {
    Nanos due;
    std::variant<NeighborTable, CountBatch, ReducedTotal> answer;
  };

  // A function of the time, so that a callback needs nothing else to remember its query by.
  Choice Choose(Nanos due) const;

  template <typename Answer>
  void Receive(Nanos due, absl::StatusOr<Answer> answer);

  // False if the set has changed since the answer.
  absl::StatusOr<bool> Check(const Client& client, const Sample& sample) const;

  const Client client_;
  const Workload workload_;
  const Side data_;
  const uint64_t seed_;
  int64_t total_weight_ = 0;
  std::atomic<Loop*> loop_ = nullptr;

  std::atomic<Nanos> next_sample_ = Nanos::min();
  std::atomic<bool> has_failed_ = false;
  std::mutex mutex_;  // Guards the rest.
  const int capacity_;
  int64_t candidates_ = 0;
  std::vector<Sample> samples_;
  absl::Status first_failure_;
};

}  // namespace vernier::bench
