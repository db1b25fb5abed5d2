// The scan on the CPU.
#include "kernels/scan/scan.h"

#include <tbb/blocked_range2d.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "kernels/cpu/device.h"
#include "kernels/cpu/launch.h"
#include "kernels/cpu/product.h"

namespace vernier::kernels {
namespace {

// Acts on one query's products with one tile.
void Sift(const ScanJob& job, int32_t member, int32_t step, const float* products) {
  const int32_t tile = step * job.sample.stride;
  const TileHeader& header = job.headers[tile];
  const QueryTerms terms = job.terms[member];
  const float slack = terms.Slack(header.norms);
  float levels[kTileRows];
  float best[kGroupsPerTile];
  LevelsOfTile(header.bias, terms.weight, products, levels, best);

  for (int group = 0; group < kGroupsPerTile; ++group) {
    if (job.bounds()) {
      job.Best(member, step, group) = best[group] + slack;
      continue;
    }
    const float threshold = Threshold(job.lists.ceilings[member], slack);
    if (best[group] > threshold) continue;
    for (int slot = group * Sample::kGroupRows; slot < (group + 1) * Sample::kGroupRows; ++slot) {
      if (levels[slot] > threshold) continue;
      job.lists.Append(
          member, {RowInTile(tile, slot, job.tiles), levels[slot] - slack, levels[slot] + slack});
    }
  }
}

}  // namespace

// A task multiplies one tile of queries, widened once, by a range of tiles of rows.
void CpuDevice::Scan(const ScanJob& job) {
  constexpr int kMinStepsPerTask = 8;
  const auto blocks = static_cast<int32_t>(CeilDiv(job.members, kTileRows));
  const tbb::blocked_range2d<int32_t> all(0, blocks, 1, 0, job.steps, kMinStepsPerTask);
  tbb::parallel_for(all, [&](const tbb::blocked_range2d<int32_t>& range) {
    std::vector<float> queries(job.TileOffset(1));
    std::vector<float> products(kTileRows * kTileRows);
    for (int32_t block = range.rows().begin(); block < range.rows().end(); ++block) {
      Widen(job.queries + job.TileOffset(block), job.TileOffset(1), queries.data());
      const int count = std::min(job.members - block * kTileRows, kTileRows);
      for (int32_t step = range.cols().begin(); step < range.cols().end(); ++step) {
        MultiplyTiles(queries.data(), count, job.points + job.TileOffset(step * job.sample.stride),
                      job.width, products.data());
        for (int i = 0; i < count; ++i) {
          Sift(job, block * kTileRows + i, step, &products[i * kTileRows]);
        }
      }
    }
  });
}

std::unique_ptr<Index> CpuDevice::BuildScan(PointsView points, const Formula& formula) {
  return ScanIndex<CpuDevice>::Build(*this, points, formula);
}

}  // namespace vernier::kernels
