// The tree on the CPU.
#include "kernels/tree/tree.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>

#include "kernels/cpu/device.h"
#include "kernels/cpu/launch.h"
#include "kernels/cpu/shortlist.h"

namespace vernier::kernels {

template <typename Kernel>
// NOLINTNEXTLINE(misc-use-internal-linkage): the templates in tree/ find it by its arguments.
void ForEachWalk(CpuDevice& device, int64_t count, const Kernel& kernel) {
  // Queries lie anywhere in memory. Planning several at once overlaps the waits for them.
  constexpr int kAtOnce = 8;
  const int64_t each = count < 1024 ? 1 : kAtOnce;
  ForEach(device, CeilDiv(count, each), [kernel, count, each](int64_t group) {
    const auto size = static_cast<int>(Min(count - group * each, each));
    decltype(kernel.Plan(0)) tasks[kAtOnce];
    for (int i = 0; i < size; ++i) tasks[i] = kernel.Plan(group * each + i);
    TrailRoom room{};
#pragma GCC unroll 1
    for (int i = 0; i < size; ++i) kernel.Run(LaneLoop{}, room, tasks[i]);
  });
}

// Where the tree draws level on Gaussian rows, its worst case; see docs/cpu.md.
int CpuDevice::TreeCrossover(int64_t rows, const Formula& formula) const {
  const int digits = static_cast<int>(std::log10(static_cast<double>(rows)));
  return std::max(digits + 1, 6) + (formula.IsProduct() ? 0 : 2);
}

std::unique_ptr<Index> CpuDevice::BuildTree(PointsView points, const Formula& formula) {
  return std::make_unique<TreeIndex<CpuDevice>>(*this, points, formula);
}

}  // namespace vernier::kernels
