// Shares a loop among the machine's cores.
#pragma once

#include <algorithm>
#include <cstdint>
#include <thread>
#include <vector>

namespace vernier::bench {

inline int Cores() { return static_cast<int>(std::max(1U, std::thread::hardware_concurrency())); }

// Calls body(i) for each i below `count`.
template <typename Body>
void ParallelFor(int64_t count, const Body& body) {
  const int64_t shares = std::min<int64_t>(Cores(), count);
  std::vector<std::jthread> threads;
  threads.reserve(shares);
  for (int64_t share = 0; share < shares; ++share) {
    threads.emplace_back([=, &body] {
      for (int64_t i = count * share / shares; i < count * (share + 1) / shares; ++i) body(i);
    });
  }
}

}  // namespace vernier::bench
