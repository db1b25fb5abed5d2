#include "tests/benchmarks/workbench.h"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_format.h"
#include "kernels/matrix.h"
#include "kernels/reduce/plan.h"
#include "tests/benchmarks/check.h"
#include "tests/support/generate.h"
#include "tests/support/random.h"

namespace vernier::benchmarks {
namespace {

using kernels::Array;
using kernels::Goal;
using kernels::Reach;
using kernels::Reduction;
using kernels::SetAnswers;

// Fast calls are noisy and cheap to repeat; slow ones are neither.
bool IsEnough(size_t calls, double total_ms) {
  return (calls >= 3 && total_ms > 300) || (calls >= 7 && total_ms > 100) ||
         (calls >= 15 && total_ms > 10) || calls >= 201;
}

// The median wall time of `call` and the wait for the device. `reset` runs before each, untimed.
template <typename Reset, typename Call>
double MedianMs(kernels::Device& device, const Reset& reset, const Call& call) {
  const auto time = [&] {
    reset();
    device.Synchronize();
    const auto start = std::chrono::steady_clock::now();
    call();
    device.Synchronize();
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
        .count();
  };
  time();  // Loads the kernels and fills the memory pool.
  std::vector<double> times;
  for (double total = 0; !IsEnough(times.size(), total); total += times.back()) {
    times.push_back(time());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

std::string MeanHits(const Array<int64_t>& counts) {
  const std::vector<int64_t> hits = counts.ToHost();
  return absl::StrFormat("%.1f hits a query",
                         std::reduce(hits.begin(), hits.end(), 0.0) / std::ssize(hits));
}

}  // namespace

Workbench::Mirror::Mirror(kernels::Device& device, test::PointSet points)
    : host(std::move(points)), values(Array<std::byte>::CopyOf(device, host.bytes())) {}

kernels::PointsView Workbench::Mirror::OnDevice() const {
  return {values.data(), host.type(), host.rows(), host.dim()};
}

Measurement Workbench::Measure(const Workload& workload) {
  SwitchTo(workload);
  switch (workload.figure) {
    case Figure::kSearch:
      return MeasureSearch();
    case Figure::kBuild:
      return MeasureBuild();
    case Figure::kSelfJoin:
      return MeasureSelfJoin();
    case Figure::kMatrix:
      return MeasureMatrix();
    case Figure::kSums:
      return MeasureSums();
    case Figure::kTotal:
      return MeasureTotal();
    case Figure::kBytesPerPoint:
    case Figure::kSizeRatio:
      return MeasureBytes();
  }
  return {};
}

void Workbench::SwitchTo(const Workload& workload) {
  const Workload last = std::exchange(workload_, workload);
  const bool same_device = workload.portable == last.portable;
  const bool same_points = same_device && workload.cloud == last.cloud;
  const bool same_index = same_points && workload.path == last.path &&
                          workload.space.metric == last.space.metric &&
                          workload.space.box == last.space.box;
  set_.live = nullptr;
  if (!same_index) set_ = {};
  if (!same_points) points_.reset();
  if (!same_device) device_.reset();

  if (!device_) {
    auto device = kernels::OpenDevice({.backend = backend_, .portable = workload.portable});
    if (!device.ok()) throw std::runtime_error(device.status().ToString());
    device_ = *std::move(device);
  }
  if (!points_) {
    const Cloud& cloud = workload.cloud;
    points_.emplace(*device_, test::Generate(cloud.draw, cloud.type, cloud.rows, cloud.dim, seed_));
  }
}

Workbench::Mirror Workbench::DrawQueries() const {
  const Cloud& cloud = workload_.cloud;
  const test::Distribution& draw = workload_.draw_queries ? workload_.draw_queries : cloud.draw;
  return {*device_, test::Generate(draw, cloud.type, workload_.queries, cloud.dim, ~seed_)};
}

Array<std::byte> Workbench::CopyPoints() const {
  Array<std::byte> copy(*device_, points_->values.size());
  device_->CopyWithin(copy.data(), points_->values.data(), copy.bytes());
  return copy;
}

void Workbench::Index(Array<std::byte> values) {
  const kernels::SegmentOptions options = {
      .metrics = {workload_.space.metric}, .box = workload_.space.box, .path = workload_.path};
  set_.segment = std::make_shared<kernels::Segment>(
      *device_, std::move(values), workload_.cloud.type, workload_.cloud.dim, options);
}

void Workbench::EnsureIndexed() {
  if (!set_.segment) Index(CopyPoints());
}

SetAnswers Workbench::Search(const Mirror& queries, Goal goal,
                             std::span<const Reach> reaches) const {
  const kernels::PointsView rows = queries.OnDevice();
  return kernels::SearchSet(*device_, {&set_, 1}, workload_.space.metric, goal, {&rows, 1},
                            reaches);
}

std::vector<Reach> Workbench::Reaches(const Mirror& queries) const {
  if (workload_.hits_each == 0) return {workload_.reach};
  const Reach nearest = {.limit = std::min(workload_.hits_each, workload_.cloud.rows)};
  const kernels::Answers answers = Search(queries, Goal::kList, {&nearest, 1}).merged;
  const std::vector<kernels::Neighbor> neighbors = answers.neighbors.ToHost();
  std::vector<Reach> reaches;
  for (const int64_t start : answers.starts.ToHost()) {
    reaches.emplace_back(workload_.reach).max_distance =
        neighbors.at(start + nearest.limit - 1).distance;
  }
  return reaches;
}

void Workbench::Check(const Mirror& queries, std::span<const Reach> reaches,
                      const SetAnswers& answers) const {
  const kernels::RowMask* live = set_.live ? &set_.live->mask() : nullptr;
  CheckSearch({workload_.space, points_->host, queries.host, live}, reaches, workload_.goal,
              *device_, answers.merged, test::Random(seed_));
}

void Workbench::CheckIndex() const {
  const Mirror queries = DrawQueries();
  const std::vector<Reach> reaches = Reaches(queries);
  Check(queries, reaches, Search(queries, workload_.goal, reaches));
}

void Workbench::DrawLiveRows() {
  kernels::RowMask mask(workload_.cloud.rows, false);
  test::Random random(seed_);
  for (int64_t row = 0; row < mask.rows(); ++row) {
    if (row == 0 || random.Uniform() < workload_.live_share) mask.Set(row);
  }
  set_.live = std::make_shared<const kernels::Bitmap>(*device_, std::move(mask));
}

Measurement Workbench::MeasureSearch() {
  EnsureIndexed();
  if (workload_.live_share < 1) DrawLiveRows();
  const Mirror queries = DrawQueries();
  const std::vector<Reach> reaches = Reaches(queries);
  SetAnswers answers;
  const double ms = MedianMs(
      *device_, [&] { answers = {}; }, [&] { answers = Search(queries, workload_.goal, reaches); });
  Check(queries, reaches, answers);
  if (reaches.front().max_distance == kernels::kInfinity) return {ms};
  return {ms, MeanHits(Lists(workload_.goal) ? answers.merged.counts : answers.merged.totals)};
}

Measurement Workbench::MeasureBuild() {
  Array<std::byte> values;
  const auto reset = [&] {
    set_ = {};
    values = CopyPoints();
  };
  const double ms = MedianMs(*device_, reset, [&] { Index(std::move(values)); });
  CheckIndex();
  return {ms};
}

Measurement Workbench::MeasureSelfJoin() {
  const std::span reach(&workload_.reach, 1);
  Array<std::byte> values;
  SetAnswers answers;
  const auto reset = [&] {
    answers = {};
    set_ = {};
    values = CopyPoints();
  };
  const double ms = MedianMs(*device_, reset, [&] {
    Index(std::move(values));
    answers = Search(*points_, workload_.goal, reach);
  });
  Check(*points_, reach, answers);
  return {ms};
}

Measurement Workbench::MeasureMatrix() {
  const Mirror queries = DrawQueries();
  const kernels::PointsView rows = queries.OnDevice();
  const kernels::Segment segment(*device_, CopyPoints(), workload_.cloud.type, workload_.cloud.dim,
                                 {});
  const Array<float> matrix(*device_, rows.rows * (workload_.paired ? 1 : segment.rows()));
  const auto fill = [&] {
    if (!kernels::WriteMatrix(*device_, workload_.space.metric, rows, {&segment, 0, segment.rows()},
                              {.paired = workload_.paired},
                              reinterpret_cast<std::byte*>(matrix.data()))) {
      throw std::runtime_error("an entry overflowed");
    }
  };
  const double ms = MedianMs(*device_, [] {}, fill);
  CheckMatrix({workload_.space, points_->host, queries.host}, matrix, workload_.paired,
              test::Random(seed_));
  return {ms};
}

kernels::ReduceResult Workbench::Reduce(Reduction reduction, kernels::PointsView queries) const {
  return kernels::ReduceSet(*device_, {&set_, 1}, workload_.space.metric, reduction, {queries});
}

double Workbench::CheckedTotal(const Mirror& queries, int64_t count) const {
  const std::vector<double> sums =
      Reduce(Reduction::kSums, queries.OnDevice().Slice(0, count)).sums;
  CheckSums({workload_.space, points_->host, queries.host}, sums, test::Random(seed_));
  return static_cast<double>(std::accumulate(sums.begin(), sums.end(), 0.0L));
}

Measurement Workbench::MeasureSums() {
  EnsureIndexed();
  const Mirror queries = DrawQueries();
  std::vector<double> sums;
  const double ms =
      MedianMs(*device_, [] {}, [&] { sums = Reduce(Reduction::kSums, queries.OnDevice()).sums; });
  CheckSums({workload_.space, points_->host, queries.host}, sums, test::Random(seed_));
  return {ms};
}

Measurement Workbench::MeasureTotal() {
  EnsureIndexed();
  const Mirror queries = DrawQueries();
  const int64_t rows = workload_.queries;
  const auto total_of = [&](int64_t first, int64_t count) {
    return Reduce(Reduction::kTotal, queries.OnDevice().Slice(first, count)).total;
  };
  double total = 0;
  const double ms = MedianMs(*device_, [] {}, [&] { total = total_of(0, rows); });

  // Where all the pairs are too many, the first queries have theirs measured. The rest are totalled
  // again without them, which cuts them into other cells.
  constexpr int64_t kMostPairs = 2'000'000'000'000;
  const bool squared = workload_.space.metric.kind == kernels::MetricKind::kSquaredEuclidean;
  const int64_t measured = squared ? rows : std::min(rows, kMostPairs / workload_.cloud.rows);
  double expected = CheckedTotal(queries, measured);
  if (measured < rows) {
    CheckTotal(total_of(0, measured), expected);
    const int64_t half = (rows - measured) / 2;
    expected += total_of(measured, half) + total_of(measured + half, rows - measured - half);
  }
  CheckTotal(total, expected);
  return {ms, absl::StrFormat("%.1e from the check", total / expected - 1)};
}

Measurement Workbench::MeasureBytes() {
  EnsureIndexed();
  CheckIndex();
  const int64_t unit =
      workload_.figure == Figure::kSizeRatio ? points_->values.size() : set_.segment->rows();
  return {static_cast<double>(set_.segment->bytes()) / unit};
}

}  // namespace vernier::benchmarks
