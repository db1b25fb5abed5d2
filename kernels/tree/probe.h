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

// kWidth is the tree's width if its formula is a plain sum of squares, which then compiles to
// straight-line code with the query in registers. kAnySpace serves every width and formula.
inline constexpr int kAnySpace = 0;

template <typename T, int kWidth>
class Probe {
 public:
  VERNIER_INLINE Probe(const TreeView& tree, const Formula& formula, const double* query)
      : tree_(tree), formula_(formula), query_(query) {
    for (int axis = 0; axis < kWidth; ++axis) held_[axis] = query[axis];
  }

  VERNIER_INLINE const TreeView& tree() const { return tree_; }
  VERNIER_INLINE Interval<double> KeysAt(double distance) const {
    return kernels::KeysAt(formula(), distance);
  }

  VERNIER_INLINE double PointKey(int32_t leaf, int lane) const {
    return Key(formula(), width(), [&](int axis) { return Gap(Point(leaf, lane, axis), axis); });
  }

  // Has the bits of Score, given the point's key.
  VERNIER_INLINE double PointDistance(int32_t leaf, int lane, double key) const {
    const auto point = [&](int axis) { return Point(leaf, lane, axis); };
    if (formula().fold != Fold::kSquares) return key;
    if (arc()) return Arc([&](int axis) { return Query(axis); }, point);
    if (IsSafeSquare(key)) return FinishSquares(formula().finish, key);
    return Length(Solo{}, formula().finish, width(),
                  [&](int axis) { return Gap(point(axis), axis); });
  }

  VERNIER_INLINE double NearKey(int32_t node, int lane) const {
    return Key(formula(), width(), [&](int axis) { return NearGap(Box(node, lane, axis), axis); });
  }

  // No point in the box has a greater key, but for rounding that KeysAt allows for.
  VERNIER_INLINE double FarKey(int32_t node, int lane) const {
    return Key(formula(), width(), [&](int axis) {
      const Interval<double> box = Box(node, lane, axis);
      return Max(Query(axis) - box.low, box.high - Query(axis));
    });
  }

  VERNIER_INLINE bool IsPoint(int32_t node, int lane) const {
    bool point = true;
    for (int axis = 0; axis < width(); ++axis) {
      const Interval<double> box = Box(node, lane, axis);
      point = point && box.low == box.high;
    }
    return point;
  }

  // No point in the box scores less, to the last bit. For a box that is a point, its score.
  VERNIER_INLINE double Floor(int32_t node, int lane) const {
    // Powers and arcs are not monotone to the last bit.
    const bool monotone = formula().fold != Fold::kPowers && !arc();
    if (!monotone && !IsPoint(node, lane)) return 0;
    if (arc()) {
      return Arc([&](int axis) { return Query(axis); },
                 [&](int axis) { return Box(node, lane, axis).low; });
    }
    return Norm(Solo{}, formula(), width(),
                [&](int axis) { return NearGap(Box(node, lane, axis), axis); });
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
    return kWidth == kAnySpace ? query_[axis] : held_[axis];
  }

  VERNIER_INLINE double Point(int32_t leaf, int lane, int axis) const {
    const double value =
        static_cast<const T*>(tree_.points)[Interleaved(leaf, lane, axis, width())];
    return periodic() ? Wrap(value, formula().half_box[axis]) : value;
  }

  VERNIER_INLINE Interval<double> Box(int32_t node, int lane, int axis) const {
    return tree_.boxes[Interleaved(node, lane, axis, width())];
  }

  VERNIER_INLINE double Gap(double value, int axis) const {
    return periodic() ? PeriodicGap(Query(axis), value, formula().half_box[axis])
                      : Query(axis) - value;
  }

  VERNIER_INLINE double NearGap(Interval<double> box, int axis) const {
    const double below = box.low - Query(axis);
    const double above = Query(axis) - box.high;
    // At most one is positive. Testing their signs as integers spares the float64 units.
    const double gap = BitCast<int64_t>(below) >= 0 ? below : above;
    if (BitCast<int64_t>(gap) < 0) return 0;
    return periodic() ? Min(Gap(box.low, axis), Gap(box.high, axis)) : gap;
  }

  const TreeView& tree_;
  const Formula& formula_;
  const double* query_;
  double held_[kWidth == kAnySpace ? 1 : kWidth] = {};
};

}  // namespace vernier::kernels
