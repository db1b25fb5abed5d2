// A lane holds one pair and takes its axes in order, so no sum crosses lanes and the bits do not
// depend on the width of a vector. The sums of 4 queries by 2 vectors stay in registers.
//
// Roofline, for a norm: two instructions for each axis of a vector of pairs.
#include "kernels/cpu/measure.h"

#include <algorithm>
#include <span>

#include "kernels/cpu/targets.h"
#include "kernels/tile/step.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/measure.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/cpu/folds-inl.h"

HWY_BEFORE_NAMESPACE();
namespace vernier::kernels::HWY_NAMESPACE {
namespace {

constexpr int kVectors = 2;

// kLines queries against kVectors vectors of a strip's columns.
template <int kLines>
struct RegisterTile {
  static constexpr int kSize = kLines * kVectors;

  RegisterTile(const double* const* queries, const StripAxis* strip, int column)
      : queries(queries), strip(strip), column(column) {
#pragma GCC unroll 8
    for (int i = 0; i < kSize; ++i) sums[i] = {All(0), All(0)};
  }

  template <typename Steps>
  void Step(const Steps& steps, int axis) {
#pragma GCC unroll 8
    for (int i = 0; i < kSize; ++i) {
      const double* columns = strip[axis].of + column + i % kVectors * kVectorColumns;
      sums[i] =
          steps.Step(sums[i], All(queries[i / kVectors][axis]), hn::Load(Doubles(), columns), axis);
    }
  }

  const double* const* queries;
  const StripAxis* strip;
  int column;
  Sums sums[kSize];
};

template <typename Steps>
void TakeAxes(const Steps& steps, int width, RegisterTile<Steps::kLines>& tile) {
  for (int axis = 0; axis < width; ++axis) tile.Step(steps, axis);
}

struct WhitenedFold : SquaresFold<PlainGap> {
  const double* weights;
};

// Each whitened value is a fold of its own, in the score's order.
void TakeAxes(const WhitenedFold& steps, int width, RegisterTile<WhitenedFold::kLines>& tile) {
  for (int value = 0; value < width; ++value) {
    RegisterTile<WhitenedFold::kLines> whitened(tile.queries, tile.strip, tile.column);
    const WhitenedAxisFold row{steps.weights + value, width};
    for (int axis = width - 1; axis >= value; --axis) whitened.Step(row, axis);
#pragma GCC unroll 8
    for (int i = 0; i < RegisterTile<WhitenedFold::kLines>::kSize; ++i) {
      tile.sums[i] = steps.Step(tile.sums[i], whitened.sums[i].first, All(0), value);
    }
  }
}

struct Lines {
  template <typename Steps>
  HWY_NOINLINE HWY_FLATTEN bool By(const Steps steps) const {
    using Tile = RegisterTile<Steps::kLines>;
    const int columns = panel.strips * kStripColumns;
    const auto [distances, stride] = room;
    Vector total = All(0);  // Keeps any NaN.
    for (int line = 0; line < count; line += Steps::kLines) {
      for (int column = 0; column < columns; column += kVectors * kVectorColumns) {
        Tile tile(queries + line, panel.axes + column / kStripColumns * panel.width,
                  column % kStripColumns);
        TakeAxes(steps, panel.width, tile);
        double* out = distances + line * stride + column;
#pragma GCC unroll 8
        for (int i = 0; i < Tile::kSize; ++i) {
          const Vector distance = steps.Distance(tile.sums[i]);
          total = hn::Add(total, distance);
          hn::StoreU(distance, Doubles(),
                     out + i / kVectors * stride + i % kVectors * kVectorColumns);
        }
      }
    }
    return hn::AllFalse(Doubles(), hn::IsNaN(total));
  }

  template <typename Gap>
  bool ByNorm(const Formula& formula, Gap gap) const {
    if (formula.fold == Fold::kSquares) return By(SquaresFold<Gap>{{}, gap, formula.finish});
    if (formula.fold == Fold::kSum) return By(SumFold<Gap>{{}, gap});
    if (formula.fold == Fold::kMax) return By(MaxFold<Gap>{{}, gap});
    return By(PowersFold<Gap>{{}, gap, formula.p});
  }

  const double* queries[kLinesAtOnce];  // Those from `count` on repeat the last.
  int count;
  Panel panel;
  LineRoom room;
};

bool Measure(const Formula& formula, std::span<const double* const> queries, const Panel& panel,
             LineRoom room) {
  Lines lines{{}, static_cast<int>(queries.size()), panel, room};
  for (int i = 0; i < kLinesAtOnce; ++i) lines.queries[i] = queries[std::min(i, lines.count - 1)];
  switch (formula.fold) {
    case Fold::kProducts:
      return lines.By(ProductsFold{});
    case Fold::kScaled:
      return lines.By(SquaresFold<WeightedGap>{{}, {formula.weights}, Finish::kRoot});
    case Fold::kWhitened:
      return lines.By(WhitenedFold{{{}, {}, Finish::kRoot}, formula.weights});
    case Fold::kCanberra:
      return lines.By(CanberraFold{});
    case Fold::kBrayCurtis:
      return lines.By(BrayCurtisFold{});
    case Fold::kJensenShannon:
      return lines.By(JensenShannonFold{});
    case Fold::kHamming:
      return lines.By(HammingFold{{}, panel.width});
    case Fold::kJaccard:
    case Fold::kDice:
      return lines.By(SetFold{{}, formula.fold});
    default:
      if (formula.finish == Finish::kArc) return lines.By(ArcFold{});
      return formula.transform == Transform::kWrap
                 ? lines.ByNorm(formula, WrappedGap{formula.half_box})
                 : lines.ByNorm(formula, PlainGap{});
  }
}

}  // namespace
}  // namespace vernier::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace vernier::kernels {

HWY_EXPORT(Measure);

bool CanMeasure(const Formula& formula, int width) {
  // Both sums of a ratio round, and a root of less than the first magnifies the error of its sum.
  if (formula.fold == Fold::kBrayCurtis) return width <= kMaxTileWidth / 2;
  return width <= kMaxTileWidth * (formula.fold == Fold::kPowers ? std::min(formula.p, 1.0) : 1);
}

bool Measure(const Formula& formula, std::span<const double* const> queries, const Panel& panel,
             LineRoom room) {
  return HWY_DYNAMIC_DISPATCH(Measure)(formula, queries, panel, room);
}

}  // namespace vernier::kernels
#endif
