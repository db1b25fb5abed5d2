// Measures from one query to the points and boxes of a tree.
#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/metric/formula.h"
#include "kernels/metric/key.h"
#include "kernels/metric/score.h"
#include "kernels/team.h"
#include "kernels/tree/layout.h"

namespace vernier::kernels {

// Orders values that are not negative, to 20 bits.
VERNIER_INLINE uint32_t UpperHalf(double value) { return BitCast<uint64_t>(value) >> 32; }

// kWidth is the tree's width if its formula is a plain sum of squares, which then compiles to
// straight-line code with the query in registers. kAnySpace serves every width and formula.
inline constexpr int kAnySpace = 0;

template <typename T, int kWidth>
class Probe {
 public:
  static constexpr bool kPlain = kWidth != kAnySpace;

  // The query itself if it is short, and else where it is.
  struct Origin {
    VERNIER_INLINE static Origin At(const double* query) {
      Origin origin{query};
      for (int axis = 0; axis < kWidth; ++axis) origin.held[axis] = query[axis];
      return origin;
    }

    const double* stored;
    double held[kWidth == kAnySpace ? 1 : kWidth];
  };

  VERNIER_INLINE Probe(const TreeView& tree, const Formula& formula, const Origin& origin)
      : tree_(tree), formula_(formula), origin_(origin) {}
  VERNIER_INLINE Probe(const TreeView& tree, const Formula& formula, const double* query)
      : Probe(tree, formula, Origin::At(query)) {}

  VERNIER_INLINE const Origin& origin() const { return origin_; }
  VERNIER_INLINE const TreeView& tree() const { return tree_; }
  VERNIER_INLINE Interval<double> KeysAt(double distance) const {
    return kernels::KeysAt(formula(), distance);
  }

  VERNIER_INLINE double PointKey(int32_t place) const {
    return Key(formula(), width(), [&](int axis) { return Gap(Point(place, axis), axis); });
  }

  // Has the bits of Score, given the point's key.
  VERNIER_INLINE double PointDistance(int32_t place, double key) const {
    const auto point = [&](int axis) { return Point(place, axis); };
    if (formula().fold != Fold::kSquares) return key;
    if (arc()) return Arc([&](int axis) { return Query(axis); }, point);
    if (IsSafeSquare(key)) return FinishSquares(formula().finish, key);
    const auto gap = [&](int axis) { return Gap(point(axis), axis); };
    if (MaxMagnitude(Solo{}, width(), gap) == 0) return 0;  // Every query of a self-join has one.
    return Length(Solo{}, formula().finish, width(), gap);
  }

  // No point in the box has a lesser key. It may be 2^-18 short of the box's own.
  VERNIER_INLINE double NearKey(int32_t box) const {
    return Key(formula(), width(), [&](int axis) {
      const Interval<double> extent = tree_.Extent(box, axis);
      if (periodic()) return NearGap(extent, axis);
      // At most one gap is positive, and one integer instruction finds the upper half of it.
      const auto below = static_cast<int32_t>(UpperHalf(extent.low - Query(axis)));
      const auto above = static_cast<int32_t>(UpperHalf(Query(axis) - extent.high));
      return BitCast<double>(int64_t{Max(Max(below, above), 0)} << 32);
    });
  }

  // Given the upper half of one point's key: a point or box whose own is above the result is
  // farther.
  VERNIER_INLINE uint32_t UpperHalfPast(uint32_t upper) const {
    return Max(upper + 2, UpperHalf(arc() ? 0x1p-46 : 8 * kLeastSafeSquare));
  }

  // No point in the box has a greater key, but for rounding that KeysAt allows for.
  VERNIER_INLINE double FarKey(int32_t box) const {
    return Key(formula(), width(), [&](int axis) {
      const Interval<double> extent = tree_.Extent(box, axis);
      return Max(Query(axis) - extent.low, extent.high - Query(axis));
    });
  }

  VERNIER_INLINE bool IsPoint(int32_t box) const {
    bool point = true;
    for (int axis = 0; axis < width(); ++axis) {
      const Interval<double> extent = tree_.Extent(box, axis);
      point = point && extent.low == extent.high;
    }
    return point;
  }

  // No point in the box scores less, to the last bit. For a box that is a point, its score.
  VERNIER_INLINE double Floor(int32_t box) const {
    // Powers and arcs are not monotone to the last bit.
    const bool monotone = formula().fold != Fold::kPowers && !arc();
    if (!monotone && !IsPoint(box)) return 0;
    if (arc()) {
      return Arc([&](int axis) { return Query(axis); },
                 [&](int axis) { return tree_.Extent(box, axis).low; });
    }
    return Norm(Solo{}, formula(), width(),
                [&](int axis) { return NearGap(tree_.Extent(box, axis), axis); });
  }

 private:
  VERNIER_INLINE int width() const { return kWidth == kAnySpace ? tree_.width : kWidth; }
  VERNIER_INLINE Formula formula() const {
    if constexpr (kWidth == kAnySpace) return formula_;
    return {.finish = formula_.finish == Finish::kRoot ? Finish::kRoot : Finish::kNone};
  }
  VERNIER_INLINE bool arc() const { return kWidth == kAnySpace && formula_.finish == Finish::kArc; }
  VERNIER_INLINE bool periodic() const { return formula().transform == Transform::kWrap; }
  VERNIER_INLINE double Query(int axis) const {
    return kWidth == kAnySpace ? origin_.stored[axis] : origin_.held[axis];
  }

  VERNIER_INLINE double Point(int32_t place, int axis) const {
    const double value = tree_.Point<T>(place, axis);
    return periodic() ? Wrap(value, formula().half_box[axis]) : value;
  }

  VERNIER_INLINE double Gap(double value, int axis) const {
    return periodic() ? PeriodicGap(Query(axis), value, formula().half_box[axis])
                      : Query(axis) - value;
  }

  VERNIER_INLINE double NearGap(Interval<double> extent, int axis) const {
    const double gap = Max(extent.low - Query(axis), Query(axis) - extent.high);
    if (gap <= 0) return 0;
    return periodic() ? Min(Gap(extent.low, axis), Gap(extent.high, axis)) : gap;
  }

  const TreeView& tree_;
  const Formula& formula_;
  Origin origin_;
};

}  // namespace vernier::kernels
