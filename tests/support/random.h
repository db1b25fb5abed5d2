// Random numbers that are cheap to seed and do not depend on the standard library's choices.
#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <utility>

namespace vernier::test {

// SplitMix64. Each (seed, stream) starts a sequence of its own, so rows can be drawn in parallel.
class Random {
 public:
  explicit Random(uint64_t seed, uint64_t stream = 0) : state_(Mix(Mix(seed) + stream)) {}

  uint64_t Bits() { return Mix(state_ += 0x9e3779b97f4a7c15); }

  // In [0, 1), and in [low, high).
  double Uniform() { return static_cast<double>(static_cast<int64_t>(Bits() >> 11)) * 0x1p-53; }
  double Uniform(double low, double high) { return low + (high - low) * Uniform(); }

  int64_t Below(int64_t count) { return static_cast<int64_t>(Bits() % count); }
  bool OneIn(int64_t count) { return Below(count) == 0; }

  template <typename Range>
  auto Pick(const Range& choices) {
    return std::begin(choices)[Below(std::ssize(choices))];
  }
  template <typename T>
  T Pick(std::initializer_list<T> choices) {
    return Pick<std::initializer_list<T>>(choices);
  }

  // Marsaglia's polar method, which yields two at a time.
  double Normal() {
    if (spare_) return *std::exchange(spare_, std::nullopt);
    while (true) {
      const double x = Uniform(-1, 1);
      const double y = Uniform(-1, 1);
      const double square = x * x + y * y;
      if (square >= 1 || square == 0) continue;
      const double scale = std::sqrt(-2 * std::log(square) / square);
      spare_ = y * scale;
      return x * scale;
    }
  }

 private:
  static uint64_t Mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  uint64_t state_;
  std::optional<double> spare_;
};

}  // namespace vernier::test
