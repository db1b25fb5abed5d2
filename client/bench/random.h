// Seeded random bits.
#pragma once

#include <cstdint>

namespace vernier::bench {

// SplitMix64, which is cheap enough to seed for every row. Each `stream` of a seed is independent.
class Random {
 public:
  using result_type = uint64_t;

  Random(uint64_t seed, uint64_t stream) : state_(Mix(Mix(seed) + stream)) {}

  static constexpr uint64_t min() { return 0; }
  static constexpr uint64_t max() { return UINT64_MAX; }
  uint64_t operator()() { return Mix(state_ += 0x9e3779b97f4a7c15); }

  int64_t Below(int64_t bound) { return static_cast<int64_t>((*this)() % bound); }

 private:
  static uint64_t Mix(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  uint64_t state_;
};

}  // namespace vernier::bench
