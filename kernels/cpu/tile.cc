// Direct tiles on the CPU.
#include <algorithm>
#include <cstdint>

#include "absl/functional/function_ref.h"
#include "kernels/cpu/device.h"
#include "kernels/cpu/launch.h"
#include "kernels/metric/score.h"
#include "kernels/tile/direct.h"
#include "kernels/tile/entries.h"
#include "kernels/tile/long_rows.h"
#include "kernels/tile/pairs.h"

namespace vernier::kernels {
namespace {

// A task scores kSide queries against kSide rows, which stay in cache, and then hands the distances
// to the sink: so the scoring, which is most of the code, is compiled once for all the sinks.
constexpr int kSide = 32;

struct ScoredTile {
  int64_t first_member;
  int64_t first_column;
  int members;
  int columns;
  double distances[kSide][kSide];
};

template <typename T>
void ScoreTiles(CpuDevice& device, const PairBlock& block,
                absl::FunctionRef<void(const ScoredTile&)> take) {
  const int64_t across = CeilDiv(block.members.size, kSide);
  const int dim = block.points.dim;
  ForEachRow(device, across * CeilDiv(block.columns(), kSide), dim, [&](auto team, int64_t i) {
    ScoredTile tile;
    tile.first_member = i % across * kSide;
    tile.first_column = i / across * kSide;
    tile.members = std::min<int64_t>(kSide, block.members.size - tile.first_member);
    tile.columns = std::min<int64_t>(kSide, block.columns() - tile.first_column);
    for (int member = 0; member < tile.members; ++member) {
      const double* query = block.Query(tile.first_member + member);
      for (int column = 0; column < tile.columns; ++column) {
        const T* row = block.points.Row<T>(
            block.RowAt(tile.first_member + member, tile.first_column + column));
        tile.distances[member][column] = Score(team, block.batch.formula, query, row, dim);
      }
    }
    take(tile);
  });
}

}  // namespace

// The templates in tile/ find it by its arguments, which an unnamed namespace would prevent.
template <typename Sink>
// NOLINTNEXTLINE(misc-use-internal-linkage)
void ForEachPair(CpuDevice& device, const PairBlock& block, const Sink& sink) {
  const auto take = [&](const ScoredTile& tile) {
    for (int member = 0; member < tile.members; ++member) {
      for (int column = 0; column < tile.columns; ++column) {
        sink(tile.first_member + member, static_cast<int32_t>(tile.first_column + column),
             tile.distances[member][column]);
      }
    }
  };
  WithType(block.points.type, [&]<typename T>(T) { ScoreTiles<T>(device, block, take); });
}

Answers CpuDevice::SearchDirect(const Target& target, const Batch& batch,
                                std::span<const int32_t> only) {
  return SearchDirectly(*this, target, batch, only);
}

void CpuDevice::WriteBlock(const PairBlock& block, PointsView /*around*/, const Entries& entries) {
  ForEachPair(*this, block, entries);
}

void CpuDevice::WriteLongRows(PointsView rows, PointsView columns, const Formula& formula,
                              const Entries& entries) {
  kernels::WriteLongRows(*this, rows, columns, formula, entries);
}

}  // namespace vernier::kernels
