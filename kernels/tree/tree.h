// The index for few dimensions: rows sorted along a curve, under a wide tree of boxes.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "kernels/batch.h"
#include "kernels/device.h"
#include "kernels/memory.h"
#include "kernels/tree/build.h"
#include "kernels/tree/layout.h"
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
    if (transform_ != Transform::kNone && transform_ != Transform::kWrap) {
      const int width = formula.Width(points.dim);
      transformed = {device, points.rows * width};
      device.Prepare(points, formula, transformed.data());
      placed.points = {transformed.data(), DataType::kFloat64, points.rows, width};
    }
    type_ = placed.points.type;
    grid_ = FitGridToAll(device, placed);
    rows_ = CurveOrder(device, placed, grid_.data());

    Allocate(device, placed.points);
    WithType(type_, [&]<typename T>(T) { FillLeaves<T>(device, tree_, placed); });
    for (int level = 1; level < tree_.height; ++level) {
      FillLevel(device, tree_, tree_.levels[level - 1], tree_.levels[level]);
    }
  }

  bool Serves(const Formula& formula) const override {
    return formula.transform == transform_ && formula.fold != Fold::kProducts;
  }

  int64_t bytes() const override {
    return grid_.bytes() + rows_.bytes() + points_.bytes() + boxes_.bytes() + least_rows_.bytes();
  }

  Answers Search(Device& any_device, const Target& target, const Batch& batch) const override {
    auto& device = static_cast<Backend&>(any_device);
    const Array<int32_t> order = OrderQueries(device, batch);
    const TreeJob job{tree_, target, batch, order.data()};
    const bool plain = transform_ == Transform::kNone && batch.formula.fold == Fold::kSquares;
    return WithType(type_, [&]<typename T>(T) {
      if (plain && tree_.width == 3) return TreeSearch<Backend, T, 3>(device, job).Run();
      if (plain && tree_.width == 2) return TreeSearch<Backend, T, 2>(device, job).Run();
      return TreeSearch<Backend, T, kAnySpace>(device, job).Run();
    });
  }

 private:
  void Allocate(Backend& device, PointsView points) {
    tree_.size = static_cast<int32_t>(points.rows);
    tree_.width = points.dim;
    int32_t nodes = 0;
    int64_t items = points.rows;
    do {
      items = CeilDiv(items, kLanes);
      tree_.levels[tree_.height++] = {static_cast<int32_t>(items), nodes};
      nodes += static_cast<int32_t>(CeilDiv(items, kLanes));
    } while (items > kLanes);

    points_ = {device, RoundUp(points.rows, kLanes) * points.dim * SizeOf(type_)};
    boxes_ = {device, int64_t{nodes} * kLanes * points.dim};
    least_rows_ = {device, int64_t{nodes} * kLanes};
    tree_.points = points_.data();
    tree_.rows = rows_.data();
    tree_.boxes = boxes_.data();
    tree_.least_rows = least_rows_.data();
  }

  // Queries that run side by side then read the same nodes. A few queries do not repay the sort.
  Array<int32_t> OrderQueries(Backend& device, const Batch& batch) const {
    if (batch.size < Backend::kMinSortedQueries) return {};
    const PlacedRows queries{{batch.queries, DataType::kFloat64, batch.size, batch.width}};
    // About a cell for each query, in whole passes of a radix sort.
    const auto bits = static_cast<int>(RoundUp(std::bit_width(batch.size / 8U), 8));
    return SortOnGrid(device, queries, grid_.data(), std::min(bits, CurveBits(batch.width))).rows;
  }

  Transform transform_;
  DataType type_;
  TreeView tree_;
  Array<GridAxis> grid_;
  Array<int32_t> rows_;
  Array<std::byte> points_;
  Array<Interval<double>> boxes_;
  Array<int32_t> least_rows_;
};

}  // namespace vernier::kernels
