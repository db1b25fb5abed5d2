// Rounds rows and queries to codes, and measures what that loses.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "kernels/atomic.h"
#include "kernels/batch.h"
#include "kernels/memory.h"
#include "kernels/metric/score.h"
#include "kernels/metric/transform.h"
#include "kernels/refine/candidates.h"
#include "kernels/refine/score.h"
#include "kernels/scan/arrange.h"
#include "kernels/scan/bound.h"
#include "kernels/scan/code.h"
#include "kernels/scan/job.h"
#include "kernels/scan/space.h"
#include "kernels/team.h"

namespace vernier::kernels {

// How rows of `width` values are written as codes, padded to `pitch` bytes.
template <typename Layout>
struct Encoding {
  Encoding(Code code, int width)
      : code(code),
        width(width),
        pitch(static_cast<int>(RoundUp(width * SizeOf(code), Layout::kStepBytes))) {}

  // Writes value(i) * zoom to line `line` of a tile of kLines, and returns the norm of what
  // rounding took from value. A zoom of 0 writes zeros.
  template <int kLines, typename Team, typename Values>
  VERNIER_INLINE double Write(Team team, const Values& value, float zoom, std::byte* tile,
                              int line) const {
    const double lost = SumOfSquares(team, pitch / SizeOf(code), [&](int axis) {
      const double exact = axis < width && zoom > 0 ? value(axis) * zoom : 0;
      std::byte* out = tile + Layout::Offset(kLines, line, axis, SizeOf(code));
      return exact - (code == Code::kByte ? Store<Byte>(exact, out) : Store<Half>(exact, out));
    });
    return zoom > 0 ? sqrt(lost) / zoom : 0;
  }

  Code code;
  int width;
  int pitch;
};

// The rows of a segment in one code.
struct EncodedRows {
  int64_t bytes() const { return codes.bytes() + headers.bytes(); }

  Array<std::byte> codes;
  Array<TileHeader> headers;
};

template <typename T, typename Backend, typename Layout>
EncodedRows EncodeRows(Backend& device, PointsView points, Formula formula, ScanSpace space,
                       const Arrangement& arranged, Encoding<Layout> encoding) {
  EncodedRows encoded{{device, arranged.rows.size() * encoding.pitch},
                      {device, arranged.shapes.size()}};
  const int32_t* rows = arranged.rows.data();
  const TileHeader* shapes = arranged.shapes.data();
  std::byte* codes = encoded.codes.data();
  TileHeader* headers = encoded.headers.data();
  ForEach(device, encoded.headers.size(), [=] VERNIER_KERNEL(int64_t tile) {
    headers[tile] = shapes[tile];
    headers[tile].zoom = ZoomFor(encoding.code, shapes[tile].zoom);
    headers[tile].residual = shapes[tile].length < kFloatInfinity ? 0 : kFloatInfinity;
  });
  ForEachRow(device, arranged.rows.size(), points.dim, [=] VERNIER_KERNEL(auto team, int64_t slot) {
    const int64_t tile = slot / kTileRows;
    const bool blank = rows[slot] < 0 || shapes[tile].length == kFloatInfinity;
    const double* centre = space.Centre(shapes[tile].part);
    const T* row = points.Row<T>(Max(rows[slot], 0));
#ifndef __CUDA_ARCH__  // A CPU has no other warps to run while it waits for the next row.
    const int32_t next = rows[Min(slot + 1, (tile + 1) * kTileRows - 1)];
    Prefetch(team, points.Row<T>(Max(next, 0)), points.dim);
#endif
    WithTransformed(team, formula, row, points.dim, [&](const auto& x) {
      const float residual = Overestimate(encoding.template Write<kTileRows>(
          team, [&](int i) { return (x(i) - centre[i]) * space.scale; },
          blank ? 0 : headers[tile].zoom, codes + tile * kTileRows * encoding.pitch,
          Layout::LineOf(static_cast<int>(slot % kTileRows))));
      team.Once([&] {
        AtomicMax(headers[tile].residual, residual);
        // It must bound the rounded rows too.
        AtomicMax(headers[tile].length, Overestimate(double{shapes[tile].length} + residual));
      });
    });
  });
  return encoded;
}

// A query beside one centre.
struct Placed {
  double key;     // Of the pair that they make.
  double peak;    // The largest magnitude in the query, less the centre unless for `dot`.
  double square;  // The sum of the squares of the same.
  double centre_square;
};

template <typename Team>
VERNIER_INLINE Placed Place(Team team, const ScanSpace& space, const double* query, int64_t part) {
  const auto centre = [&](int i) { return space.Centre(part)[i]; };
  const auto moved = [&](int i) { return space.dot ? query[i] : query[i] - centre(i); };
  const double square = SumOfSquares(team, space.width, moved);
  return {space.dot ? NegativeDot(team, space.width, moved, centre) : square,
          MaxMagnitude(team, space.width, moved), square, SumOfSquares(team, space.width, centre)};
}

// The units of one query. Its levels are small where its neighbours are, so that floats tell them
// apart even if it is far from every row.
struct QueryUnits {
  // `middle` is the query beside the first centre.
  VERNIER_INLINE QueryUnits(const ScanSpace& space, const Placed& middle) {
    in_range = space.dot ? middle.peak >= kLeastScanMagnitude && middle.peak <= kMostScanMagnitude
                         : middle.peak * space.scale <= kLongestQuery;
    if (!in_range) return;
    if (space.dot) {
      stretch = PowerOfTwo(-ExponentOf(middle.peak));
      scale = {stretch * space.scale, middle.key};
    } else {
      const double clearance = Max(sqrt(middle.square) - space.reach, 0.0);
      stretch = space.scale;
      weight = PowerOfTwo(-ExponentOf(Max(middle.peak * stretch, 1.0)));
      scale = {weight * stretch * stretch / 2, clearance * clearance};
    }
  }

  static constexpr double kLongestQuery = 0x1p50;

  bool in_range;
  double stretch = 1;  // From the query, less its centre, to p.
  double weight = 1;
  QueryScale scale = {1, 0};
};

struct EncodedQueries {
  Array<std::byte> codes;
  Array<QueryTerms> terms;
  Array<QueryScale> scales;
};

// A dot product's query is not centred, since that would shift each row's score by a different
// amount.
template <typename Backend, typename Layout>
EncodedQueries EncodeQueries(Backend& device, Batch batch, Members members, ScanSpace space,
                             Encoding<Layout> encoding) {
  const int64_t lines = RoundUp(members.size, kTileQueries);
  EncodedQueries encoded{{device, space.parts * lines * encoding.pitch},
                         {device, int64_t{space.parts} * members.size},
                         {device, members.size}};
  std::byte* codes = encoded.codes.data();
  QueryTerms* terms = encoded.terms.data();
  QueryScale* scales = encoded.scales.data();
  ForEachTeam(device, space.parts * lines, [=] VERNIER_KERNEL(auto team, int64_t i) {
    const int64_t part = i / lines;
    const int64_t member = i % lines;
    const auto write = [&](const auto& value, float zoom) {
      std::byte* tile = codes + i / kTileQueries * kTileQueries * encoding.pitch;
      return encoding.template Write<kTileQueries>(team, value, zoom, tile,
                                                   static_cast<int>(i % kTileQueries));
    };
    if (member >= members.size) {
      write([](int) { return 0.0; }, 0);
      return;
    }
    const double* query = batch.Query(members[member]);
    const Placed middle = Place(team, space, query, 0);
    const Placed here = part == 0 ? middle : Place(team, space, query, part);
    const QueryUnits units(space, middle);
    const double offset = units.scale.gain * (here.key - units.scale.origin);
    const bool in_range = units.in_range && fabs(offset) <= 0x1p100 &&
                          here.peak * units.stretch <= QueryUnits::kLongestQuery;
    const float zoom =
        in_range ? ZoomFor(encoding.code, static_cast<float>(here.peak * units.stretch)) : 0;
    const double* centre = space.Centre(part);
    const double residual = write(
        [&](int axis) { return (query[axis] - (space.dot ? 0 : centre[axis])) * units.stretch; },
        zoom);
    team.Once([&] {
      const double length = sqrt(here.square);
      const double anchor =
          space.dot
              ? length * (sqrt(here.centre_square) + sqrt(middle.centre_square))
              : here.square + units.scale.origin +
                    batch.proxies.error / kAnchorError * (here.square + 4 * here.centre_square);
      terms[part * members.size + member] =
          in_range ? QueryTerms::Of(offset, units.weight, zoom, {length * units.stretch, residual},
                                    2 * anchor * units.scale.gain, space.width)
                   : QueryTerms::Unbounded();
      if (part == 0) scales[member] = units.scale;
    });
  });
  return encoded;
}

}  // namespace vernier::kernels
