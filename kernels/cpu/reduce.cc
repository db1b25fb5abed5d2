// Reductions on the CPU.
#include "kernels/reduce/reduce.h"

#include "kernels/cpu/device.h"
#include "kernels/cpu/launch.h"

namespace vernier::kernels {

// The templates in reduce/ find these by their arguments, which an unnamed namespace would prevent.
// NOLINTBEGIN(misc-use-internal-linkage)
Array<double> SumRoots(CpuDevice& device, const ReduceQueries& queries, const Target& target) {
  return SumRootsDirectly(device, queries, target);
}

Array<Tally> TallyQueries(CpuDevice& device, const TallyJob& job) {
  return ScoreQueries(device, job);
}
// NOLINTEND(misc-use-internal-linkage)

ReduceResult CpuDevice::Reduce(const ReduceJob& job) { return RunReduction(*this, job); }

}  // namespace vernier::kernels
