// The scan on the CPU.
#include "kernels/scan/scan.h"

#include <tbb/blocked_range2d.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "kernels/cpu/device.h"
#include "kernels/cpu/launch.h"
#include "kernels/cpu/product.h"

namespace vernier::kernels {
namespace {

// Acts on one query's products with one tile.
void Sift(const ScanJob& job, int32_t member, int32_t tile, const float* products) {
  const TileHeader& header = job.headers[tile];
  const QueryTerms terms = job.TermsOf(header.part, member);
  if (job.bounds()) {
    for (int group = 0; group < kGroupsPerTile; ++group) {
      float most = -kFloatInfinity;
      for (uint32_t live = header.live[group]; live != 0; live &= live - 1) {
        most = std::max(most, products[group * Sample::kGroupRows + LowestBit(live)]);
      }
      job.Bound(member, tile, header, terms, group, header.live[group] != 0, most);
    }
    return;
  }
  const float least = Gate::Of(terms, job.lists.ceilings[member]).LeastProduct(header);
  if (GreatestOfTile(products) < least) return;
  for (int run = 0; run < kTileRows / kRunRows; ++run) {
    const float* some = products + run * kRunRows;
    if (*std::max_element(some, some + kRunRows) < least) continue;
    job.Collect(member, tile, run, [&](int i) { return some[i]; });
  }
}

}  // namespace

// A task multiplies one tile of queries, widened once for each part, by a range of tiles of rows.
void CpuDevice::Scan(const ScanJob& job) {
  constexpr int kMinTilesPerTask = 8;
  const int width = job.pitch / SizeOf(job.code);
  const tbb::blocked_range2d<int32_t> all(0, job.query_tiles(), 1, job.first_tile, job.end_tile,
                                          kMinTilesPerTask);
  tbb::parallel_for(all, [&](const tbb::blocked_range2d<int32_t>& range) {
    std::vector<float> queries(int64_t{kTileQueries} * width);
    std::vector<float> products(kTileQueries * kTileRows);
    for (int32_t block = range.rows().begin(); block < range.rows().end(); ++block) {
      const int count = std::min(job.members - block * kTileQueries, kTileQueries);
      int32_t part = -1;
      for (int32_t tile = range.cols().begin(); tile < range.cols().end(); ++tile) {
        if (std::exchange(part, job.headers[tile].part) != job.headers[tile].part) {
          Widen(job.code, job.QueryTile(part, block), std::ssize(queries), queries.data());
        }
        MultiplyTiles(job.code, queries.data(), count, job.PointTile(tile), width, products.data());
        for (int i = 0; i < count; ++i) {
          Sift(job, block * kTileQueries + i, tile, &products[i * kTileRows]);
        }
      }
    }
  });
}

std::unique_ptr<Index> CpuDevice::BuildScan(PointsView points, const Formula& formula, Path path) {
  return ScanIndex<CpuDevice>::Build(*this, points, formula, path);
}

}  // namespace vernier::kernels
