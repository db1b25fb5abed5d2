// A team on the CPU: one thread that loops over the lanes.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "kernels/team.h"

namespace vernier::kernels {

struct LaneLoop {
  template <typename T>
  using Lanes = std::array<T, kLanes>;

  template <typename Body>
  void ForEachLane(const Body& body) const {
    for (int lane = 0; lane < kLanes; ++lane) body(lane);
  }

  template <typename Values>
  auto Map(int count, const Values& value) const {
    Lanes<decltype(value(0))> values;
    for (int lane = 0; lane < count; ++lane) values[lane] = value(lane);
    std::fill(values.begin() + count, values.end(), values[count - 1]);
    return values;
  }

  template <typename T>
  T From(const Lanes<T>& values, int lane) const {
    return values[lane];
  }

  template <typename Body>
  void ForEach(int64_t count, const Body& body) const {
    for (int64_t i = 0; i < count; ++i) body(i);
  }

  template <typename Body>
  auto Once(const Body& body) const {
    return body();
  }

  template <typename Test>
  uint32_t Vote(const Test& test) const {
    uint32_t mask = 0;
    ForEachLane([&](int lane) { mask |= static_cast<uint32_t>(test(lane)) << lane; });
    return mask;
  }

  template <typename Values, typename Join>
  auto Reduce(const Values& value, const Join& join) const {
    auto sums = Map(kLanes, value);
    return JoinPairwise(sums, join);
  }

  template <typename Values>
  uint32_t Least(const Values& value) const {
    uint32_t least = UINT32_MAX;
    ForEachLane([&](int lane) { least = std::min<uint32_t>(least, value(lane)); });
    return least;
  }

  template <typename Step, typename Join>
  double Fold(int count, const Step& step, const Join& join) const {
    Lanes<double> totals{};
    for (int block = 0; block < count; block += kFoldBlock) {
      const int end = std::min(count, block + kFoldBlock);
      Lanes<double> sums{};
      int i = block;
      for (; i + kLanes <= end; i += kLanes) {
        ForEachLane([&](int lane) { sums[lane] = step(sums[lane], i + lane); });
      }
      for (int lane = 0; i + lane < end; ++lane) sums[lane] = step(sums[lane], i + lane);
      ForEachLane([&](int lane) { totals[lane] = join(totals[lane], sums[lane]); });
    }
    return JoinPairwise(totals, join);
  }

 private:
  template <typename T, typename Join>
  static T JoinPairwise(Lanes<T>& sums, const Join& join) {
#pragma GCC unroll 5
    for (int apart = kLanes / 2; apart > 0; apart /= 2) {
      for (int lane = 0; lane < apart; ++lane) sums[lane] = join(sums[lane], sums[lane + apart]);
    }
    return sums[0];
  }
};

}  // namespace vernier::kernels
