// What the request path counts. Everything here is thread-safe, and takes no lock and no memory.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>

#include "server/scheduler/observer.h"

namespace vernier::server {

// Unlike prometheus-cpp's, it takes the many equal values of a batch for the price of one.
class Histogram {
 public:
  using Bounds = std::array<double, 18>;

  static constexpr Bounds kSeconds = {50e-6, 100e-6, 250e-6, 500e-6, 0.001, 0.0025,
                                      0.005, 0.01,   0.025,  0.05,   0.1,   0.25,
                                      0.5,   1,      2.5,    10,     60,    600};
  static constexpr Bounds kSizes = {1,   2,    4,    8,    16,   32,    64,    128,   256,
                                    512, 1024, 2048, 4096, 8192, 16384, 32768, 65536, 131072};

  explicit Histogram(const Bounds& bounds) : bounds_(bounds) {}

  void Add(double value, int64_t times = 1);

  // The largest value of each bucket but the last, which has no bound.
  const Bounds& bounds() const { return bounds_; }
  std::span<const std::atomic<int64_t>> counts() const { return counts_; }
  double sum() const { return sum_; }

 private:
  const Bounds& bounds_;
  std::array<std::atomic<int64_t>, std::tuple_size_v<Bounds> + 1> counts_ = {};
  std::atomic<double> sum_ = 0;
};

// How calls or queries of one kind have ended.
struct Outcomes {
  static constexpr size_t kCodes = 17;  // Of gRPC.

  void Add(int code, std::chrono::nanoseconds took, int64_t times = 1);

  std::array<std::atomic<int64_t>, kCodes> by_code = {};
  Histogram seconds{Histogram::kSeconds};
};

// As gRPC spells it: "NOT_FOUND".
std::string CodeName(int code);

struct Meters final : LaunchObserver {
  void Waited(std::chrono::nanoseconds wait, int64_t requests) override;
  void Searched(int64_t queries) override;

  std::map<std::string, Outcomes> calls;  // By method. Complete before the first call comes.
  Outcomes pipelined;                     // Queries, from when their message was read.
  Histogram queue_seconds{Histogram::kSeconds};
  Histogram batch_queries{Histogram::kSizes};
};

}  // namespace vernier::server
