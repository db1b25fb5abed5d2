#include "tests/benchmarks/workbench.h"

#include <algorithm>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "absl/strings/str_format.h"
#include "kernels/matrix.h"
#include "kernels/reduce/plan.h"
#include "tests/support/generate.h"
#include "tests/support/random.h"

namespace vernier::benchmarks {
namespace {

using kernels::Array;
using kernels::Goal;
using kernels::Reach;
using kernels::Reduction;
using kernels::SetAnswers;

double Mean(const Array<int64_t>& counts) {
  const std::vector<int64_t> hits = counts.ToHost();
  return std::reduce(hits.begin(), hits.end(), 0.0) / std::max<int64_t>(std::ssize(hits), 1);
}

std::vector<kernels::Neighbor> ReadList(kernels::Memory& memory, const kernels::Answers& answers,
                                        int64_t query) {
  const int64_t start = answers.starts.Read(query);
  const int64_t count = answers.counts.Read(query);
  if (count == 0) return {};
  if (start < 0 || count < 0 || start + count > answers.neighbors.size()) {
    throw std::runtime_error(
        absl::StrFormat("query %d has %d neighbours from place %d", query, count, start));
  }
  std::vector<kernels::Neighbor> list(count);
  memory.CopyOut(list.data(), answers.neighbors.data() + start, count * sizeof(list[0]));
  return list;
}

}  // namespace

kernels::Backend ChooseBackend(const std::string& name) {
  const auto backend = name == "cpu" ? kernels::Backend::kCpu : kernels::Backend::kCuda;
  const auto device = kernels::OpenDevice({.backend = backend});
  if (name == "auto" && absl::IsNotFound(device.status())) return ChooseBackend("cpu");
  if (!device.ok()) throw std::runtime_error(std::string(device.status().message()));
  std::cerr << "device: " << (*device)->Describe() << '\n';
  return backend;
}

Workbench::Mirror::Mirror(kernels::Device& device, test::PointSet points)
    : host(std::move(points)), values(Array<std::byte>::CopyOf(device, host.bytes())) {}

kernels::PointsView Workbench::Mirror::OnDevice() const {
  return {values.data(), host.type(), host.rows(), host.dim()};
}

Measurement Workbench::Measure(const Workload& workload, Care care) {
  care_ = care;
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
    case Figure::kFarthest:
      return MeasureFarthest();
    case Figure::kBytesPerPoint:
    case Figure::kSizeRatio:
      return MeasureBytes();
    case Figure::kNone:
      break;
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

Problem Workbench::ProblemOf(kernels::PointsView queries) const {
  return {workload_.space, points_->host, queries, set_.live ? &set_.live->mask() : nullptr, seed_};
}

// Each call includes the wait for the device.
double Workbench::Time(absl::FunctionRef<void()> call, absl::FunctionRef<void()> reset) const {
  const auto synchronized = [&](absl::FunctionRef<void()> work) {
    return [this, work] {
      work();
      device_->Synchronize();
    };
  };
  return MedianMs(care_, synchronized(call), synchronized(reset));
}

SetAnswers Workbench::Search(kernels::PointsView queries, Goal goal,
                             std::span<const Reach> reaches) const {
  return kernels::SearchSet(*device_, {&set_, 1}, workload_.space.metric, goal, {&queries, 1},
                            reaches);
}

std::vector<Reach> Workbench::Reaches(const Mirror& queries) const {
  if (workload_.hits_each == 0) return {workload_.reach};
  const Reach nearest = {.limit = std::min(workload_.hits_each, set_.count())};
  constexpr int64_t kFewQueries = 9;
  const bool own = Lists(workload_.goal);
  const int64_t count = own ? queries.host.rows() : std::min(kFewQueries, queries.host.rows());
  const kernels::Answers answers =
      Search(queries.OnDevice().Slice(0, count), Goal::kList, {&nearest, 1}).merged;
  const std::vector<kernels::Neighbor> neighbors = answers.neighbors.ToHost();
  std::vector<Reach> reaches;
  for (const int64_t start : answers.starts.ToHost()) {
    reaches.emplace_back(workload_.reach).max_distance =
        neighbors.at(start + nearest.limit - 1).distance;
  }
  if (own) return reaches;
  std::ranges::sort(reaches, {}, &Reach::max_distance);
  return {reaches[count / 2]};
}

void Workbench::Check(const Mirror& queries, std::span<const Reach> reaches,
                      const SetAnswers& answers) const {
  if (care_ == Care::kGlance) return;
  const Problem problem = ProblemOf(queries.host);
  const kernels::Answers& merged = answers.merged;
  if (Lists(workload_.goal)) {
    CheckLists(problem, reaches, [&](int64_t query) { return ReadList(*device_, merged, query); });
  }
  if (Counts(workload_.goal)) {
    CheckCounts(problem, reaches, [&](int64_t query) { return merged.totals.Read(query); });
  }
  if (workload_.goal == Goal::kMark) {
    const kernels::RowMask marks(problem.points.rows, answers.marks.front().ToHost());
    CheckUnion(problem, reaches.front().max_distance, [&](int64_t row) { return marks.Test(row); });
  }
}

void Workbench::CheckIndex() const {
  const Mirror queries = DrawQueries();
  const std::vector<Reach> reaches = Reaches(queries);
  Check(queries, reaches, Search(queries.OnDevice(), workload_.goal, reaches));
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
  const double ms = Time([&] { answers = Search(queries.OnDevice(), workload_.goal, reaches); },
                         [&] { answers = {}; });
  Check(queries, reaches, answers);
  const double hits = Mean(Lists(workload_.goal) ? answers.merged.counts : answers.merged.totals);
  const bool bounded = reaches.front().max_distance < kernels::kInfinity;
  return {ms, bounded ? absl::StrFormat("%.1f hits a query", hits) : "", hits};
}

Measurement Workbench::MeasureBuild() {
  Array<std::byte> values;
  const auto reset = [&] {
    set_ = {};
    values = CopyPoints();
  };
  const double ms = Time([&] { Index(std::move(values)); }, reset);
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
  const auto join = [&] {
    Index(std::move(values));
    answers = Search(points_->OnDevice(), workload_.goal, reach);
  };
  const double ms = Time(join, reset);
  Check(*points_, reach, answers);
  return {ms};
}

Measurement Workbench::MeasureMatrix() {
  const Mirror queries = DrawQueries();
  const kernels::PointsView rows = queries.OnDevice();
  const kernels::Segment segment(*device_, CopyPoints(), workload_.cloud.type, workload_.cloud.dim,
                                 {.box = workload_.space.box});
  const int64_t entries = rows.rows * (workload_.paired ? 1 : segment.rows());
  const Array<std::byte> matrix(*device_, entries * SizeOf(rows.type));
  const auto fill = [&] {
    if (!kernels::WriteMatrix(*device_, workload_.space.metric, rows, {&segment, 0, segment.rows()},
                              {.type = rows.type, .paired = workload_.paired}, matrix.data())) {
      throw std::runtime_error("an entry overflowed");
    }
  };
  const double ms = Time(fill);
  if (care_ == Care::kGlance) return {ms};
  CheckMatrix(ProblemOf(queries.host), workload_.paired, [&](int64_t i) {
    return kernels::WithType(rows.type, [&]<typename T>(T entry) -> double {
      device_->CopyOut(&entry, matrix.data() + i * sizeof(T), sizeof(T));
      return entry;
    });
  });
  return {ms};
}

kernels::ReduceResult Workbench::Reduce(Reduction reduction, kernels::PointsView queries) const {
  return kernels::ReduceSet(*device_, {&set_, 1}, workload_.space.metric, reduction, {queries});
}

double Workbench::CheckedTotal(const Mirror& queries, int64_t count) const {
  const std::vector<double> sums =
      Reduce(Reduction::kSums, queries.OnDevice().Slice(0, count)).sums;
  CheckSums(ProblemOf(queries.host.view().Slice(0, count)), [&](int64_t i) { return sums[i]; });
  return static_cast<double>(std::accumulate(sums.begin(), sums.end(), 0.0L));
}

Measurement Workbench::MeasureSums() {
  EnsureIndexed();
  const Mirror queries = DrawQueries();
  std::vector<double> sums;
  const double ms = Time([&] { sums = Reduce(Reduction::kSums, queries.OnDevice()).sums; });
  if (care_ != Care::kGlance)
    CheckSums(ProblemOf(queries.host), [&](int64_t i) { return sums[i]; });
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
  const double ms = Time([&] { total = total_of(0, rows); });
  if (care_ == Care::kGlance) return {ms};

  // Where all the pairs are too many, the first queries have theirs measured. The rest are totalled
  // again without them, which cuts them into other cells.
  const int64_t most_pairs = care_ == Care::kThorough ? 2'000'000'000'000 : 20'000'000'000;
  const bool squared = workload_.space.metric.kind == kernels::MetricKind::kSquaredEuclidean;
  const int64_t measured = squared ? rows : std::min(rows, most_pairs / workload_.cloud.rows);
  double expected = CheckedTotal(queries, measured);
  if (measured < rows) {
    CheckTotal(total_of(0, measured), expected);
    const int64_t half = (rows - measured) / 2;
    expected += total_of(measured, half) + total_of(measured + half, rows - measured - half);
  }
  CheckTotal(total, expected);
  return {ms, absl::StrFormat("%.1e from the check", total / expected - 1)};
}

Measurement Workbench::MeasureFarthest() {
  EnsureIndexed();
  const Mirror queries = DrawQueries();
  std::vector<kernels::Neighbor> found;
  const double ms =
      Time([&] { found = Reduce(Reduction::kFarthest, queries.OnDevice()).farthest; });
  if (care_ == Care::kGlance) return {ms};
  CheckFarthest(ProblemOf(queries.host), [&](int64_t query) { return found[query]; });
  return {ms};
}

Measurement Workbench::MeasureBytes() {
  EnsureIndexed();
  CheckIndex();
  const int64_t unit =
      workload_.figure == Figure::kSizeRatio ? points_->values.size() : set_.segment->rows();
  return {static_cast<double>(set_.segment->bytes()) / unit};
}

}  // namespace vernier::benchmarks
