// The index for few dimensions: rows sorted along a curve, under a wide tree of boxes.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/batch.h"
#include "kernels/device.h"
#include "kernels/memory.h"
#include "kernels/tree/assign.h"
#include "kernels/tree/build.h"
#include "kernels/tree/layout.h"
#include "kernels/tree/live_rows.h"
#include "kernels/tree/order.h"
#include "kernels/tree/search.h"

namespace vernier::kernels {

template <typename Backend>
class TreeIndex final : public Index {
 public:
  TreeIndex(Backend& device, PointsView points, const Formula& formula)
      : transform_(formula.transform) {
    PlacedRows placed{points, formula.half_box};
    Array<double> transformed;
    const bool as_given = transform_ == Transform::kNone || transform_ == Transform::kWrap;
    if (!as_given || points.rows <= kFewPoints) {
      const int width = formula.Width(points.dim);
      transformed = {device, points.rows * width};
      device.Prepare(points, formula, transformed.data());
      placed.points = {transformed.data(), DataType::kFloat64, points.rows, width};
    }
    type_ = placed.points.type;
    grid_ = FitGridToAll(device, placed);
    CurveOrder curve = SortAlongCurve(device, placed, grid_.data());
    rows_ = std::move(curve.rows);
    const std::vector<Array<int32_t>> levels = GroupLevels(device, std::move(curve.depths));

    Allocate(device, placed.points, levels);
    const LevelPlan leaves{tree_.levels[0], {0, tree_.size}, levels[0].data()};
    WithType(type_, [&]<typename T>(T) { FillLeaves<T>(device, tree_, leaves, placed); });
    for (int i = 1; i < tree_.height; ++i) {
      FillNodes(device, tree_, {tree_.levels[i], tree_.levels[i - 1], levels[i].data()});
    }
  }

  bool Serves(const Formula& formula) const override {
    return formula.transform == transform_ && formula.IsNorm();
  }

  bool PrunesTies() const override { return true; }

  int64_t bytes() const override {
    return grid_.bytes() + rows_.bytes() + points_.bytes() + extents_.bytes() + contents_.bytes() +
           least_rows_.bytes() + populations_.bytes();
  }

  Answers Search(Device& any_device, const Target& target, const Batch& batch) const override {
    auto& device = static_cast<Backend&>(any_device);
    if (!RepaysOwnTree(target, batch)) return SearchAll(device, target, batch);
    const Array<int64_t> rows = ListLiveRows(device, target);
    if (rows.size() == 0) return EmptyAnswers(device, target, batch);
    PointsView live = target.points.Slice(0, rows.size());
    const Array<std::byte> values(device, live.bytes());
    device.Gather(target.points, rows, values.data());
    live.data = values.data();
    const TreeIndex own(device, live, batch.formula);
    RenameRows(device, own.tree_, rows.data());
    return own.SearchAll(device, target, batch);
  }

 private:
  Answers SearchAll(Backend& device, const Target& target, const Batch& batch) const {
    const bool plain = transform_ == Transform::kNone && batch.formula.fold == Fold::kSquares;
    if (plain && tree_.width == 3) return SearchIn<3>(device, target, batch);
    if (plain && tree_.width == 2) return SearchIn<2>(device, target, batch);
    return SearchIn<kAnySpace>(device, target, batch);
  }

  void Allocate(Backend& device, PointsView points, const std::vector<Array<int32_t>>& levels) {
    int64_t boxes = 0;
    for (const Array<int32_t>& level : levels) boxes += level.size();
    points_ = {device, points.bytes()};
    extents_ = {device, boxes * points.dim};
    contents_ = {device, boxes};
    least_rows_ = {device, boxes};
    populations_ = {device, boxes};
    tree_ = TreeView{.width = points.dim,
                     .height = static_cast<int>(levels.size()),
                     .size = static_cast<int32_t>(points.rows),
                     .points = points_.data(),
                     .rows = rows_.data(),
                     .boxes = static_cast<int32_t>(boxes),
                     .leaves = static_cast<int32_t>(levels[0].size()),
                     .extents = extents_.data(),
                     .contents = contents_.data(),
                     .least_rows = least_rows_.data(),
                     .populations = populations_.data()};
    for (int i = 0; i < tree_.height; ++i) {
      tree_.root = {tree_.root.first + tree_.root.count, static_cast<int32_t>(levels[i].size())};
      tree_.levels[i] = tree_.root;
    }
  }

  template <int kWidth>
  Answers SearchIn(Backend& device, const Target& target, const Batch& batch) const {
    if (IsAssignment(tree_, target, batch)) return Assign<kWidth>(device, tree_, target, batch);
    const Array<int32_t> order = OrderQueries(device, batch);
    const TreeJob job{tree_, target, batch, order.data()};
    return WithType(
        type_, [&]<typename T>(T) { return TreeSearch<Backend, T, kWidth>(device, job).Run(); });
  }

  // Queries that run side by side then read the same nodes. A few queries do not repay the sort.
  Array<int32_t> OrderQueries(Backend& device, const Batch& batch) const {
    if (batch.size < Backend::kMinSortedQueries) return {};
    const PlacedRows queries{{batch.queries, DataType::kFloat64, batch.size, batch.width}};
    // A few queries to a bin.
    const auto bits = static_cast<int>(std::bit_width(batch.size / 4U));
    return BinAlongCurve(device, queries, grid_.data(), std::min(bits, CurveBits(batch.width)));
  }

  Transform transform_;
  DataType type_;
  TreeView tree_;
  Array<GridAxis> grid_;
  Array<int32_t> rows_;
  Array<std::byte> points_;
  Array<Interval<double>> extents_;
  Array<Stretch> contents_;
  Array<int32_t> least_rows_;
  Array<int32_t> populations_;
};

}  // namespace vernier::kernels
