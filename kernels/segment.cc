#include "kernels/segment.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <utility>

#include "kernels/metric/formula.h"
#include "kernels/scan/bound.h"
#include "kernels/scan/whitened.h"
#include "kernels/tree/layout.h"

namespace vernier::kernels {
namespace {

std::vector<double> HalfBox(const std::vector<double>& box) {
  std::vector<double> half(box.size());
  std::ranges::transform(box, half.begin(),
                         [](double length) { return length == 0 ? kInfinity : length / 2; });
  return half;
}

std::unique_ptr<Index> BuildIndex(Device& device, PointsView points, const Metric& metric,
                                  const Formula& formula, Path path) {
  const int width = formula.Width(points.dim);
  const bool tree_serves = formula.IsNorm() && width <= kMaxTreeWidth;
  const bool tree_wins = path == Path::kAuto && width <= device.TreeCrossover(points.rows, formula);
  if (tree_serves && (path == Path::kTree || tree_wins)) return device.BuildTree(points, formula);
  if (width > kMaxScanWidth || path == Path::kTree || path == Path::kDirect) return nullptr;
  if (IsWhitened(metric.kind)) return BuildWhitenedScan(device, points, metric, path);
  return formula.IsProduct() ? device.BuildScan(points, formula, path) : nullptr;
}

template <typename T>
int64_t BytesOf(const Replicas<T>& copies) {
  int64_t total = 0;
  for (const auto& copy : copies) total += copy ? copy->bytes() : 0;
  return total;
}

}  // namespace

RowIds SegmentOptions::Ids(int64_t rows) const {
  if (shared_ids) return *shared_ids;
  return ids.empty() ? RowIds(first_id, rows) : RowIds(ids);
}

Segment::Segment(Device& device, Array<std::byte> values, DataType type, int dim,
                 const SegmentOptions& options)
    : values_(std::move(values)),
      points_{values_.data(), type, values_.size() / (dim * SizeOf(type)), dim},
      ids_(options.Ids(points_.rows)),
      listed_ids_(Array<int64_t>::CopyOf(device, ids_.listed())),
      box_(options.box),
      half_box_(Array<double>::CopyOf(device, HalfBox(options.box))),
      path_(options.path),
      all_defects_(std::accumulate(options.defects.begin(), options.defects.end(), DefectSet{0},
                                   std::bit_or<>())) {
  if (all_defects_ != 0) defects_.assign(options.defects.begin(), options.defects.end());
  for (const Metric& metric : options.metrics) AddIndex(device, metric, options.path);
  const bool ties_cost = std::ranges::any_of(options.metrics, [&](const Metric& metric) {
    const Index* index = IndexFor(FormulaOf(metric, half_box()));
    return index == nullptr || !index->PrunesTies();
  });
  if (ties_cost) copies_ = device.FindCopies(points_);
}

Segment::Segment(std::vector<Shard> shards, const SegmentOptions& options)
    : points_{nullptr, shards.front().Any()->type(), shards.back().first + shards.back().rows,
              shards.front().Any()->dim()},
      ids_(options.Ids(points_.rows)),
      box_(options.box),
      path_(options.path),
      shards_(std::move(shards)) {
  for (const Shard& shard : shards_) {
    const Segment& part = *shard.Any();
    if (part.all_defects_ == 0) continue;
    all_defects_ |= part.all_defects_;
    defects_.resize(rows());
    std::ranges::copy(part.defects_, defects_.begin() + shard.first);
  }
}

void Segment::AddIndex(Device& device, const Metric& metric, Path path) {
  if (metric.kind == MetricKind::kSpearman) {
    if (ranked_ != nullptr) return;
    Array<std::byte> ranks(device, rows() * dim() * SizeOf(DataType::kFloat32));
    device.Rank(points_, reinterpret_cast<float*>(ranks.data()));
    ranked_ = std::make_unique<const Segment>(
        device, std::move(ranks), DataType::kFloat32, dim(),
        SegmentOptions{.metrics = {{MetricKind::kCorrelation}}, .path = path});
    return;
  }
  const Formula formula = FormulaOf(metric, half_box());
  if (IndexFor(formula) != nullptr) return;
  if (auto index = BuildIndex(device, points_, metric, formula, path)) {
    indexes_.push_back(std::move(index));
  }
}

int64_t Segment::bytes() const {
  int64_t total = values_.bytes() + listed_ids_.bytes() + half_box_.bytes() + copies_.bytes() +
                  (ranked_ ? ranked_->bytes() : 0);
  for (const auto& index : indexes_) total += index->bytes();
  for (const Shard& shard : shards_) total += BytesOf(shard.on);
  return total;
}

const Index* Segment::IndexFor(const Formula& formula) const {
  const auto found =
      std::ranges::find_if(indexes_, [&](const auto& index) { return index->Serves(formula); });
  return found == indexes_.end() ? nullptr : found->get();
}

PointsView ShapeOf(std::span<const PointsView> parts) {
  PointsView shape = {.type = parts.front().type, .dim = parts.front().dim};
  for (const PointsView& part : parts) shape.rows += part.rows;
  return shape;
}

PointsView ShapeOf(std::span<const SegmentRows> parts) {
  PointsView shape = {.type = parts.front().segment->type(), .dim = parts.front().segment->dim()};
  for (const SegmentRows& part : parts) shape.rows += part.count;
  return shape;
}

std::shared_ptr<const Segment> GatherSegment(Device& device, std::span<const SegmentRows> runs,
                                             SegmentOptions options) {
  std::vector<const void*> addresses;
  std::vector<DefectSet> defects;
  for (const auto& [segment, first, count] : runs) {
    for (int64_t row = first; row < first + count; ++row) {
      addresses.push_back(segment->points().Slice(row, 1).data);
      defects.push_back(segment->DefectsOf(row));
    }
  }
  const PointsView row = runs.front().segment->points().Slice(0, 1);
  Array<std::byte> values(device, std::ssize(addresses) * row.bytes());
  device.GatherFrom(Array<const void*>::CopyOf(device, addresses), row.bytes(), values.data());
  options.defects = defects;
  return std::make_shared<const Segment>(device, std::move(values), row.type, row.dim, options);
}

Bitmap::Bitmap(Memory& memory, RowMask mask)
    : mask_(std::move(mask)),
      count_(mask_.Count()),
      words_(Array<uint32_t>::CopyOf(memory, mask_.words())) {
  if (count_ > words_.size()) return;
  std::vector<int32_t> rows;
  rows.reserve(count_);
  mask_.ForEach([&](int64_t row) { rows.push_back(static_cast<int32_t>(row)); });
  rows_ = Array<int32_t>::CopyOf(memory, rows);
}

Bitmap::Bitmap(std::vector<Replicas<Bitmap>> shards, RowMask mask)
    : mask_(std::move(mask)), count_(mask_.Count()), shards_(std::move(shards)) {}

int64_t Bitmap::bytes() const {
  int64_t total = words_.bytes() + rows_.bytes();
  for (const Replicas<Bitmap>& shard : shards_) total += BytesOf(shard);
  return total;
}

}  // namespace vernier::kernels
