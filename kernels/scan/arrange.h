// Which row goes in which slot of which tile.
//
// A tile holds rows of one part and of nearly one length, so one scale, one slack and one threshold
// serve them all, and a stray long row spoils only the tile of the longest. The tiles are then
// stored in an order whose every prefix is a fair sample.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <vector>

#include "kernels/memory.h"
#include "kernels/metric/transform.h"
#include "kernels/scan/bound.h"
#include "kernels/scan/space.h"
#include "kernels/team.h"

namespace vernier::kernels {

// The bound is proved for rows of up to this length. Longer ones are always scored.
inline constexpr double kLongestRow = 0x1p30;

struct Arrangement {
  Array<int32_t> rows;       // For each slot; -1 for padding.
  Array<float> biases;       // For each slot.
  Array<TileHeader> shapes;  // With each tile's largest magnitude for its zoom, and no residual.
};

// What is measured of a row before it has a place.
struct RowShape {
  float length;  // Infinite if out of range.
  float bias;
  float peak;
};

// A row's sort key is its part, above the leading bits of its length.
inline constexpr int kLengthBits = 23;
static_assert(kMaxParts <= 1 << (32 - kLengthBits));

template <typename Team, typename Values>
VERNIER_INLINE int32_t NearestPart(Team team, const ScanSpace& space, const Values& x) {
  int32_t nearest = 0;
  double least = kInfinity;
  for (int32_t part = 0; part < space.parts && space.parts > 1; ++part) {
    const double* centre = space.Centre(part);
    const auto gap = [&](int i) { return x(i) - centre[i]; };
    // The first few axes rule out most centres.
    if (SumOfSquares(team, Min(space.width, kLanes), gap) >= least) continue;
    if (const double square = SumOfSquares(team, space.width, gap); square < least) {
      least = square;
      nearest = part;
    }
  }
  return nearest;
}

template <typename T, typename Backend>
void MeasureRows(Backend& device, PointsView points, Formula formula, ScanSpace space,
                 RowShape* shapes, Array<uint32_t>& keys, Array<int32_t>& order) {
  uint32_t* key = keys.data();
  int32_t* rows = order.data();
  ForEachRow(device, points.rows, points.dim, [=] VERNIER_KERNEL(auto team, int64_t row) {
    WithTransformed(team, formula, points.Row<T>(row), points.dim, [&](const auto& x) {
      const int32_t part = NearestPart(team, space, x);
      const double* centre = space.Centre(part);
      const auto y = [&](int i) { return (x(i) - centre[i]) * space.scale; };
      const double square = SumOfSquares(team, space.width, y);
      const double peak = MaxMagnitude(team, space.width, y);
      team.Once([&] {
        RowShape shape{kFloatInfinity, 0, 0};
        if (square <= kLongestRow * kLongestRow) {
          shape = {Overestimate(sqrt(square)), space.dot ? 0 : static_cast<float>(square / 2),
                   static_cast<float>(peak)};
        }
        shapes[row] = shape;
        key[row] = static_cast<uint32_t>(part) << kLengthBits |
                   BitCast<uint32_t>(shape.length) >> (31 - kLengthBits);
        rows[row] = static_cast<int32_t>(row);
      });
    });
  });
}

// Where a part begins, among the sorted rows and among the tiles.
struct PartStart {
  int64_t row;
  int64_t tile;
};

// Has one more entry, for the end of the last part.
template <typename Backend>
std::vector<PartStart> FindPartStarts(Backend& device, const Array<uint32_t>& keys, int32_t parts) {
  const int64_t rows = keys.size();
  const uint32_t* key = keys.data();
  const Array<PartStart> found(device, parts + 1);
  PartStart* out = found.data();
  ForEach(device, found.size(), [=] VERNIER_KERNEL(int64_t part) {
    out[part] = {PartitionPoint(rows, [&](int64_t i) { return key[i] >> kLengthBits < part; }), 0};
  });
  std::vector<PartStart> starts = found.ToHost();
  for (int32_t part = 0; part < parts; ++part) {
    starts[part + 1].tile =
        starts[part].tile + CeilDiv(starts[part + 1].row - starts[part].row, kTileRows);
  }
  return starts;
}

// Steps of this size visit every tile once, and at any time have covered them evenly.
inline int64_t GoldenStep(int64_t tiles) {
  auto step = static_cast<int64_t>(static_cast<double>(tiles) / std::numbers::phi);
  while (std::gcd(step, tiles) != 1) ++step;
  return step;
}

template <typename Backend>
Arrangement FillTiles(Backend& device, const RowShape* shapes, const int32_t* order,
                      const std::vector<PartStart>& part_starts) {
  const int64_t tiles = part_starts.back().tile;
  const int64_t step = GoldenStep(tiles);
  const auto parts = static_cast<int32_t>(part_starts.size() - 1);
  const auto resident = Array<PartStart>::CopyOf(device, part_starts);
  Arrangement arranged{{device, tiles * kTileRows}, {device, tiles * kTileRows}, {device, tiles}};
  const PartStart* starts = resident.data();
  int32_t* rows = arranged.rows.data();
  float* biases = arranged.biases.data();
  TileHeader* headers = arranged.shapes.data();
  ForEach(device, tiles, [=] VERNIER_KERNEL(int64_t tile) {
    const int64_t sorted = tile * step % tiles;
    TileHeader header{.least_bias = kFloatMax};
    header.part = PartitionPoint(parts, [&](int32_t i) { return starts[i + 1].tile <= sorted; });
    const int64_t first = starts[header.part].row + (sorted - starts[header.part].tile) * kTileRows;
    const int64_t count = starts[header.part + 1].row - first;
    for (int slot = 0; slot < kTileRows; ++slot) {
      const int32_t row = order[first + Min<int64_t>(slot, count - 1)];
      const RowShape shape = shapes[row];
      rows[tile * kTileRows + slot] = slot < count ? row : -1;
      biases[tile * kTileRows + slot] = shape.bias;
      header.least_bias = Min(header.least_bias, shape.bias * (1 - kFloatError));
      header.most_bias = Max(header.most_bias, shape.bias);
      header.length = Max(header.length, shape.length);
      header.zoom = Max(header.zoom, shape.peak);
    }
    for (int group = 0; group < kGroupsPerTile; ++group) {
      const auto filled = Min<int64_t>(count - group * kLanes, kLanes);
      header.live[group] = filled > 0 ? FirstLanes(static_cast<int>(filled)) : 0;
    }
    headers[tile] = header;
  });
  return arranged;
}

template <typename Backend>
Arrangement Arrange(Backend& device, PointsView points, const Formula& formula,
                    const ScanSpace& space) {
  const Array<RowShape> shapes(device, points.rows);
  Array<uint32_t> keys(device, points.rows);
  Array<int32_t> order(device, points.rows);
  WithType(points.type, [&]<typename T>(T) {
    MeasureRows<T>(device, points, formula, space, shapes.data(), keys, order);
  });
  device.Sort(keys, order, space.parts > 1 ? 32 : kLengthBits);
  return FillTiles(device, shapes.data(), order.data(), FindPartStarts(device, keys, space.parts));
}

// Copies `headers`, without the rows that are not live.
template <typename Backend>
Array<TileHeader> MaskHeaders(Backend& device, Target target, const int32_t* rows,
                              const Array<TileHeader>& headers) {
  Array<TileHeader> masked(device, headers.size());
  const TileHeader* from = headers.data();
  TileHeader* to = masked.data();
  ForEachTeam(device, headers.size(), [=] VERNIER_KERNEL(auto team, int64_t tile) {
    TileHeader header = from[tile];
    VERNIER_UNROLL(kGroupsPerTile)
    for (int group = 0; group < kGroupsPerTile; ++group) {
      header.live[group] &= team.Vote([&](int lane) {
        return target.IsLive(Max(rows[tile * kTileRows + group * kLanes + lane], 0));
      });
    }
    team.Once([&] { to[tile] = header; });
  });
  return masked;
}

}  // namespace vernier::kernels
