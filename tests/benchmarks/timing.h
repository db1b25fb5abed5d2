// Times a call.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"

namespace vernier::benchmarks {

// How much time to spend on a figure.
enum class Care : uint8_t {
  kGlance,    // One timed call, whose answer is not checked.
  kBrief,     // Good to about a tenth.
  kThorough,  // Good to a few percent.
};

// Fast calls are noisy and cheap to repeat; slow ones are neither.
inline bool IsEnough(Care care, size_t calls, double total_ms) {
  if (care == Care::kGlance) return calls >= 1;
  if (care == Care::kBrief) return total_ms > 15 || calls >= 9;
  return (calls >= 3 && total_ms > 300) || (calls >= 7 && total_ms > 100) ||
         (calls >= 15 && total_ms > 10) || calls >= 201;
}

// The median wall time of `call`, after one to warm up. `reset` runs before each, untimed.
inline double MedianMs(Care care, absl::FunctionRef<void()> call, absl::FunctionRef<void()> reset) {
  const auto time = [&] {
    reset();
    const auto start = std::chrono::steady_clock::now();
    call();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
  };
  time();  // Loads the kernels and fills the memory pool.
  std::vector<double> times;
  for (double total = 0; !IsEnough(care, times.size(), total); total += times.back()) {
    times.push_back(time());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace vernier::benchmarks
