// Sums and selection on the CPU.
#include <tbb/parallel_for.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

#include "kernels/cpu/device.h"

namespace vernier::kernels {

void CpuDevice::Tighten(const Tightening& job) {
  tbb::parallel_for(0, job.members.size, [&](int32_t member) {
    const int64_t rank = job.RankOf(member);
    if (rank > job.CountOf(member)) return;
    std::vector<float> levels(job.CountOf(member));
    for (int32_t i = 0; i < std::ssize(levels); ++i) levels[i] = job.Level(member, i);
    std::ranges::nth_element(levels, levels.begin() + (rank - 1));
    if (job.cuts != nullptr) {
      job.cuts[member] = levels[rank - 1];
      return;
    }
    const float ceiling = std::min(job.lists.ceilings[member], levels[rank - 1]);
    job.lists.ceilings[member] = ceiling;
    if (!job.Prunes(member)) return;
    Candidate* list = job.lists.Of(member);
    const auto is_above = [&](const Candidate& candidate) { return !(candidate.low <= ceiling); };
    job.lists.counts[member] = std::remove_if(list, list + levels.size(), is_above) - list;
  });
}

void CpuDevice::Order(const Ordering& job) {
  tbb::parallel_for(0, job.members.size, [&](int32_t member) {
    const int32_t kept = job.Kept(member);
    if (kept == 0) return;
    Hit* list = job.hits + member * job.lists.capacity;
    std::nth_element(list, list + kept - 1, list + job.lists.Stored(member));
    tbb::parallel_sort(list, list + kept);
    for (int32_t rank = 0; rank < kept; ++rank) job.Write(member, rank, list[rank]);
  });
}

Array<int64_t> CpuDevice::ExclusiveSum(const Array<int64_t>& values) {
  Array<int64_t> sums(*this, values.size());
  std::exclusive_scan(values.data(), values.data() + values.size(), sums.data(), int64_t{0});
  return sums;
}

}  // namespace vernier::kernels
