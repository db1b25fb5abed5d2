// The scan on the CPU.
#include "kernels/scan/scan.h"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cstdint>
#include <memory>

#include "kernels/cpu/device.h"
#include "kernels/cpu/launch.h"
#include "kernels/cpu/sweep.h"

namespace vernier::kernels {

void CpuDevice::Scan(const ScanJob& job) {
  // A task's queries should stay in the second level of cache, and its tiles repay their staging.
  constexpr int kQueryBytes = 128 << 10;
  constexpr int kMinTiles = 16;
  const int most = std::clamp(kQueryBytes / (kTileQueries * job.pitch), 1, 4);
  using Range = tbb::blocked_range<int32_t>;
  tbb::parallel_for(0, job.query_tiles(), most, [&](int32_t first) {
    const int32_t end = std::min(first + most, job.query_tiles());
    tbb::parallel_for(Range(job.first_tile, job.end_tile, kMinTiles), [&](const Range& tiles) {
      Sweep(job, {first, end, tiles.begin(), tiles.end()});
    });
  });
}

std::unique_ptr<Index> CpuDevice::BuildScan(PointsView points, const Formula& formula, Path path) {
  return ScanIndex<CpuDevice>::Build(*this, points, formula, path);
}

}  // namespace vernier::kernels
