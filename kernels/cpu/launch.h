// Runs kernels on the CPU's threads.
#pragma once

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include <cstdint>

#include "kernels/cpu/device.h"
#include "kernels/cpu/targets.h"
#include "kernels/cpu/team.h"

namespace vernier::kernels {

#ifdef __x86_64__
template <typename Body>
[[gnu::target("avx2,fma,bmi,bmi2"), gnu::flatten]] void RunWithAvx2(const Body& body) {
  body();
}
#endif

// Runs `body`, compiled whole for AVX2 if that is in use. The bits are the same either way, but
// baseline x86-64 has narrow vectors and makes a slow call of `fma`.
template <typename Body>
void Vectorized(const Body& body) {
#ifdef __x86_64__
  if (UsesAvx2()) return RunWithAvx2(body);
#endif
  body();
}

template <typename Body>
void ForEach(CpuDevice& /*device*/, int64_t count, const Body& body) {
  using Range = tbb::blocked_range<int64_t>;
  tbb::parallel_for(Range(0, count), [&](const Range& range) {
    Vectorized([&] {
      // No store can alias a copy, so what the kernel captured stays in registers.
      const Body kernel = body;
      for (int64_t i = range.begin(), end = range.end(); i < end; ++i) kernel(i);
    });
  });
}

template <typename Body>
void ForEachTeam(CpuDevice& device, int64_t count, const Body& body) {
  ForEach(device, count, [body](int64_t i) { body(LaneLoop{}, i); });
}

template <typename Body>
void ForEachSquad(CpuDevice& device, int64_t count, const Body& body) {
  ForEachTeam(device, count, body);
}

}  // namespace vernier::kernels
