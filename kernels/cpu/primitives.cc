// Sums and selection on the CPU.
#include <tbb/parallel_for.h>
#include <tbb/parallel_sort.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "kernels/cpu/device.h"
#include "kernels/cpu/launch.h"

namespace vernier::kernels {

namespace {

// Turns a float's bits into an integer of the same order, and back.
int32_t Reorder(int32_t bits) { return bits < 0 ? bits ^ INT32_MAX : bits; }

// The `rank`-th least of `keys`, of which there are at least that many. Counting in vectors at each
// step of a bisection costs far less than the branches that a partition mispredicts.
int32_t NthLeast(std::span<const int32_t> keys, int64_t rank) {
  int32_t low = INT32_MAX;
  int32_t high = INT32_MIN;
  for (const int32_t key : keys) {
    low = Min(low, key);
    high = Max(high, key);
  }
  while (low < high) {
    const int32_t middle = std::midpoint(low, high);
    int32_t count = 0;
    for (const int32_t key : keys) count += key <= middle ? 1 : 0;
    if (count == rank) {
      for (const int32_t key : keys) low = Max(low, key <= middle ? key : INT32_MIN);
      break;
    }
    low = count < rank ? middle + 1 : low;
    high = count < rank ? high : middle;
  }
  return low;
}

void Prune(const CandidateLists& lists, int64_t member) {
  Candidate* list = lists.Of(member);
  const float ceiling = lists.ceilings[member];
  uint32_t kept = 0;
  for (const Candidate candidate : std::span(list, lists.Stored(member))) {
    list[kept] = candidate;
    kept += candidate.low <= ceiling ? 1 : 0;
  }
  lists.counts[member] = kept;
}

}  // namespace

void CpuDevice::Tighten(const Tightening& job) {
  tbb::parallel_for(0, job.members.size, [&](int32_t member) {
    const int64_t rank = job.RankOf(member);
    if (rank > job.CountOf(member)) return;
    std::vector<int32_t> keys(job.CountOf(member));
    float level = 0;
    Vectorized([&] {
      for (int32_t i = 0; i < std::ssize(keys); ++i) {
        keys[i] = Reorder(BitCast<int32_t>(job.Level(member, i)));
      }
      level = BitCast<float>(Reorder(NthLeast(keys, rank)));
    });
    if (job.cuts != nullptr) {
      job.cuts[member] = level;
      return;
    }
    job.lists.ceilings[member] = std::min(job.lists.ceilings[member], level);
    if (job.Prunes(member)) Prune(job.lists, member);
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
