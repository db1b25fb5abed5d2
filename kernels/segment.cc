#include "kernels/segment.h"

#include <algorithm>
#include <utility>

#include "kernels/metric/formula.h"
#include "kernels/scan/bound.h"
#include "kernels/tree/layout.h"

namespace vernier::kernels {
namespace {

std::vector<double> HalfBox(const std::vector<double>& box) {
  std::vector<double> half(box.size());
  std::ranges::transform(box, half.begin(),
                         [](double length) { return length == 0 ? kInfinity : length / 2; });
  return half;
}

std::unique_ptr<Index> BuildIndex(Device& device, PointsView points, const Formula& formula,
                                  Path path) {
  const int width = formula.Width(points.dim);
  const bool tree_serves = formula.fold != Fold::kProducts && width <= kMaxTreeWidth;
  const bool tree_wins = path == Path::kAuto && width <= device.TreeCrossover(points.rows, formula);
  if (tree_serves && (path == Path::kTree || tree_wins)) return device.BuildTree(points, formula);
  if (formula.IsProduct() && width <= kMaxScanWidth &&
      (path == Path::kAuto || path == Path::kScan)) {
    return device.BuildScan(points, formula);
  }
  return nullptr;
}

}  // namespace

Segment::Segment(Device& device, Array<std::byte> values, DataType type, int dim,
                 const SegmentOptions& options, Defects defects)
    : values_(std::move(values)),
      points_{values_.data(), type, values_.size() / (dim * SizeOf(type)), dim},
      first_id_(options.first_id),
      half_box_(Array<double>::CopyOf(device, HalfBox(options.box))),
      defects_(defects) {
  for (const Metric& metric : options.metrics) {
    const Formula formula = FormulaOf(metric);
    if (IndexFor(formula) != nullptr) continue;
    if (auto index = BuildIndex(device, points_, formula, options.path)) {
      indexes_.push_back(std::move(index));
    }
  }
}

int64_t Segment::bytes() const {
  int64_t total = values_.bytes() + half_box_.bytes();
  for (const auto& index : indexes_) total += index->bytes();
  return total;
}

Formula Segment::FormulaOf(const Metric& metric) const {
  return kernels::FormulaOf(metric, half_box_.data());
}

const Index* Segment::IndexFor(const Formula& formula) const {
  const auto found =
      std::ranges::find_if(indexes_, [&](const auto& index) { return index->Serves(formula); });
  return found == indexes_.end() ? nullptr : found->get();
}

}  // namespace vernier::kernels
