// Runs kernels on the CPU's threads.
#pragma once

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include <cstdint>

#include "kernels/cpu/device.h"
#include "kernels/cpu/team.h"

namespace vernier::kernels {

using IndexRange = tbb::blocked_range<int64_t>;

template <typename Body>
void RunRange(const IndexRange& range, const Body& body) {
  for (int64_t i = range.begin(); i < range.end(); ++i) body(i);
}

#ifdef __x86_64__
// Baseline x86-64 has no fused multiply-add, so there `fma` is a slow call. This compiles the whole
// kernel again for the processors that have one; the bits are the same.
template <typename Body>
[[gnu::target("avx2,fma"), gnu::flatten]] void RunRangeWithFma(const IndexRange& range,
                                                               const Body& body) {
  RunRange(range, body);
}
#endif

template <typename Body>
void ForEach(CpuDevice& /*device*/, int64_t count, const Body& body) {
  tbb::parallel_for(IndexRange(0, count), [&](const IndexRange& range) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
      RunRangeWithFma(range, body);
      return;
    }
#endif
    RunRange(range, body);
  });
}

template <typename Body>
void ForEachTeam(CpuDevice& device, int64_t count, const Body& body) {
  ForEach(device, count, [&](int64_t i) { body(LaneLoop{}, i); });
}

template <typename Body>
void ForEachSquad(CpuDevice& device, int64_t count, const Body& body) {
  ForEachTeam(device, count, body);
}

}  // namespace vernier::kernels
