// Rounds rows and queries to halves, and measures what that loses.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/atomic.h"
#include "kernels/batch.h"
#include "kernels/metric/transform.h"
#include "kernels/refine/candidates.h"
#include "kernels/scan/bound.h"
#include "kernels/scan/half.h"
#include "kernels/scan/job.h"
#include "kernels/team.h"

namespace vernier::kernels {

// The bound is proved for centres, spreads and dot queries of magnitudes within these.
inline constexpr double kLeastScanMagnitude = 0x1p-200;
inline constexpr double kMostScanMagnitude = 0x1p200;

// Takes a transformed row x to y = (x - centre) * scale.
struct ScanSpace {
  const double* centre = nullptr;
  double scale = 1;  // A power of two.
  double centre_length = 0;
  int width = 0;
  int padded_width = 0;
  bool dot = false;
};

// Writes value(0) ... value(width - 1), then zeros, to row `slot` of the tiles at `out`.
template <typename Layout, typename Team, typename Values>
VERNIER_INLINE Norms EncodeRow(Team team, const ScanSpace& space, int width, const Values& value,
                               int64_t slot, Half* out) {
  Half* tile = out + slot / kTileRows * kTileRows * space.padded_width;
  team.ForEach(space.padded_width, [&](int64_t i) {
    const auto axis = static_cast<int>(i);
    tile[Layout::Offset(static_cast<int>(slot % kTileRows), axis)] =
        Half::Of(axis < width ? Half::Round(value(axis)) : 0);
  });
  const auto lost = [&](int i) { return value(i) - Half::Round(value(i)); };
  return {sqrt(SumOfSquares(team, width, value)), sqrt(SumOfSquares(team, width, lost))};
}

template <typename Layout, typename Team>
VERNIER_INLINE void EncodeZeros(Team team, const ScanSpace& space, int64_t slot, Half* out) {
  EncodeRow<Layout>(team, space, 0, [](int) { return 0.0; }, slot, out);
}

// `headers` start as zeros.
template <typename T, typename Backend>
void EncodePoints(Backend& device, PointsView points, Formula formula, ScanSpace space, Half* out,
                  TileHeader* headers) {
  using Layout = typename Backend::ScanLayout;
  const auto tiles = static_cast<int32_t>(CeilDiv(points.rows, kTileRows));
  ForEachRow(
      device, int64_t{tiles} * kTileRows, points.dim, [=] VERNIER_KERNEL(auto team, int64_t slot) {
        TileHeader& header = headers[slot / kTileRows];
        float& bias = header.bias[slot % kTileRows];
        const int32_t row = RowInTile(static_cast<int32_t>(slot / kTileRows),
                                      static_cast<int>(slot % kTileRows), tiles);
        if (row >= points.rows) {
          EncodeZeros<Layout>(team, space, slot, out);
          team.Once([&] { bias = kFloatInfinity; });
          return;
        }
        WithTransformed(team, formula, points.Row<T>(row), points.dim, [&](const auto& x) {
          const auto y = [&](int i) { return (x(i) - space.centre[i]) * space.scale; };
          const Norms norms = EncodeRow<Layout>(team, space, space.width, y, slot, out);
          team.Once([&] {
            const bool in_range = norms.length <= 0x1p40;
            bias = in_range && !space.dot ? static_cast<float>(norms.length * norms.length / 2) : 0;
            AtomicMax(header.norms.length, in_range ? Overestimate(norms.length) : kFloatInfinity);
            AtomicMax(header.norms.residual,
                      in_range ? Overestimate(norms.residual) : kFloatInfinity);
          });
        });
      });
}

// Scales each query by its own power of two, to fill the range of a Half. A dot product's query is
// not centred, since that would shift each row's score by a different amount.
template <typename Backend>
void EncodeQueries(Backend& device, Batch batch, Members members, ScanSpace space, Half* out,
                   QueryTerms* terms, QueryScale* scales) {
  using Layout = typename Backend::ScanLayout;
  ForEachTeam(
      device, RoundUp(members.size, kTileRows), [=] VERNIER_KERNEL(auto team, int64_t slot) {
        if (slot >= members.size) return EncodeZeros<Layout>(team, space, slot, out);
        const double* query = batch.Query(members[slot]);
        const auto moved = [&](int i) {
          return space.dot ? query[i] : (query[i] - space.centre[i]) * space.scale;
        };
        const double most = MaxMagnitude(team, space.width, moved);
        if (space.dot ? most < kLeastScanMagnitude || most > kMostScanMagnitude : most > 0x1p60) {
          EncodeZeros<Layout>(team, space, slot, out);
          return team.Once([&] {
            terms[slot] = QueryTerms::Unbounded();
            scales[slot] = {1, 0};
          });
        }

        const double zoom = PowerOfTwo(13 - ExponentOf(space.dot ? most : Max(most, 0x1p-7)));
        const Norms norms = EncodeRow<Layout>(
            team, space, space.width, [&](int i) { return moved(i) * zoom; }, slot, out);
        if (space.dot) {
          const double origin =
              NegativeDot(team, space.width, moved, [&](int i) { return space.centre[i]; });
          const double anchor = norms.length * space.centre_length * space.scale;
          return team.Once([&] {
            terms[slot] = QueryTerms::Of(norms, 0x1p-40, anchor, space.width);
            scales[slot] = {zoom * space.scale, origin};
          });
        }
        team.Once([&] {
          const double to_centre = norms.length / zoom / space.scale;
          const double anchor = norms.length * norms.length / zoom;
          const double centre = space.centre_length * space.scale;
          const double proxy_error =
              batch.proxies.error * anchor + batch.proxies.error * 4 * zoom * centre * centre;
          terms[slot] =
              QueryTerms::Of(norms, zoom, anchor + proxy_error / kAnchorError, space.width);
          scales[slot] = {zoom * space.scale * space.scale / 2, to_centre * to_centre};
        });
      });
}

// Copies `headers` to `out`, with an infinite bias for each row that is not live.
template <typename Backend>
void MaskHeaders(Backend& device, Target target, const TileHeader* headers, int32_t tiles,
                 TileHeader* out) {
  ForEach(device, int64_t{tiles} * kTileRows, [=] VERNIER_KERNEL(int64_t i) {
    const auto tile = static_cast<int32_t>(i / kTileRows);
    const auto slot = static_cast<int>(i % kTileRows);
    const int32_t row = RowInTile(tile, slot, tiles);
    const bool live = row < target.points.rows && target.IsLive(row);
    out[tile].bias[slot] = live ? headers[tile].bias[slot] : kFloatInfinity;
    if (slot == 0) out[tile].norms = headers[tile].norms;
  });
}

}  // namespace vernier::kernels
