// Quantiles of any number of times, in fixed memory.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <cmath>
#include <cstdint>

namespace vernier::bench {

using Nanos = std::chrono::nanoseconds;

// Each doubling of the time has 128 buckets, up to 19 hours. Thread-safe.
class Histogram {
 public:
  void Add(Nanos time) {
    const auto value = static_cast<uint64_t>(std::clamp<int64_t>(time.count(), 0, kLongest));
    const int shift = std::max(0, static_cast<int>(std::bit_width(value)) - kBits - 1);
    counts_[(shift << kBits) + (value >> shift)].fetch_add(1, std::memory_order_relaxed);
  }

  int64_t count() const {
    int64_t sum = 0;
    for (const std::atomic<int64_t>& each : counts_) sum += each;
    return sum;
  }

  // The least time that this share of the times do not exceed, rounded up to its bucket's end.
  Nanos Quantile(double share) const {
    auto rank = static_cast<int64_t>(std::ceil(share * static_cast<double>(count())));
    int bucket = 0;
    while ((rank -= counts_[bucket]) > 0) ++bucket;
    const int shift = std::max(0, (bucket >> kBits) - 1);
    return Nanos((int64_t{bucket - (shift << kBits) + 1} << shift) - 1);
  }

 private:
  static constexpr int kBits = 7;
  static constexpr int kLongestBits = 46;
  static constexpr int64_t kLongest = (int64_t{1} << kLongestBits) - 1;

  std::array<std::atomic<int64_t>, (kLongestBits - kBits + 1) << kBits> counts_ = {};
};

}  // namespace vernier::bench
