#include "kernels/cpu/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/targets.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

namespace vernier::kernels::HWY_NAMESPACE {
namespace {

int64_t TargetInUse() { return HWY_TARGET; }

}  // namespace
}  // namespace vernier::kernels::HWY_NAMESPACE

#if HWY_ONCE
namespace vernier::kernels {

HWY_EXPORT(TargetInUse);

std::vector<int64_t> AvailableTargets() { return hwy::SupportedAndGeneratedTargets(); }

void ForceTargetForTest(int64_t target) { hwy::SetSupportedTargetsForTest(target); }

std::string TargetName() {
  const int64_t target = HWY_DYNAMIC_DISPATCH(TargetInUse)();
  if (target == HWY_AVX3) return "AVX-512";
  if (target == HWY_AVX2) return "AVX2";
  return target == HWY_NEON ? "NEON" : "no vectors";
}

bool UsesAvx2() { return (HWY_DYNAMIC_DISPATCH(TargetInUse)() & (HWY_AVX2 | HWY_AVX3)) != 0; }

}  // namespace vernier::kernels
#endif
