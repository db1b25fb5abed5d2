// The instruction sets that the CPU backend is compiled for. Include this before Highway.
//
// Highway compiles each of sweep.cc, measure.cc and few.cc once for each, and picks among them at
// run time. The rest of its targets would only lengthen the build, and scalable vectors cannot be
// kept in the arrays that register tiles are made of.
#pragma once

#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))

#include <cstdint>
#include <string>
#include <vector>

namespace vernier::kernels {

// Those that this processor has, as Highway numbers them, best first.
std::vector<int64_t> AvailableTargets();

// Has every CPU device use one of them from now on, or the best if 0. No kernel may be running.
void ForceTargetForTest(int64_t target);

// Of the one in use: "AVX2", for example.
std::string TargetName();

// Whether the one in use includes AVX2, FMA and BMI2.
bool UsesAvx2();

}  // namespace vernier::kernels
