#include "kernels/engine.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <variant>
#include <vector>

#include "kernels/filters.h"
#include "kernels/lanes.h"
#include "kernels/matrix.h"
#include "kernels/queries.h"
#include "kernels/reduce/plan.h"
#include "kernels/reduce_ids.h"
#include "kernels/search.h"

namespace vernier::kernels {
namespace {

using SharedSegment = std::shared_ptr<const Segment>;

// A small write, a set that came in one request, or a bulk load.
LaneKind LaneToBuild(PointsView shape) {
  if (shape.bytes() <= 8 << 20) return LaneKind::kSmallSegments;
  return shape.bytes() <= 64 << 20 ? LaneKind::kMediumSegments : LaneKind::kLargeSegments;
}

// What to reserve for a segment of this shape: its values, their ids, and a usual index with the
// room to sort it. An index that needs more is charged as it grows.
int64_t BytesToBuild(PointsView shape, const SegmentOptions& options) {
  const int64_t index = options.metrics.empty() ? 0 : shape.rows * (3 * shape.dim + 16);
  return shape.bytes() + static_cast<int64_t>(options.ids.size_bytes()) + index;
}

// Searches without regard to the request's filters. Its lists may hold denied ids.
SearchResult SearchOnDevice(Device& device, const SearchRequest& request, const Denials& denials) {
  const StagedQueries staged(device, request.queries);
  const SetAnswers answers = SearchSet(device, request.set, request.metric, request.goal,
                                       staged.views(), request.reaches, denials);
  SearchResult result;
  std::vector<Transfer> transfers;
  const auto fetch = [&]<typename T>(const Array<T>& from, std::vector<T>& to) {
    to.resize(from.size());
    transfers.push_back({to.data(), from.data(), to.size() * sizeof(T)});
  };
  fetch(answers.merged.starts, result.starts);
  fetch(answers.merged.counts, result.counts);
  fetch(answers.merged.neighbors, result.neighbors);
  fetch(answers.merged.totals, result.totals);
  result.marks.resize(answers.marks.size());
  for (size_t i = 0; i < answers.marks.size(); ++i) fetch(answers.marks[i], result.marks[i]);
  device.CopyAllOut(transfers);
  return result;
}

bool IsInRange(const ReduceResult& result) {
  return std::isfinite(result.total) &&
         std::ranges::all_of(result.long_sums, [](LongSum sum) { return std::isfinite(sum); }) &&
         std::ranges::all_of(result.farthest, [](const Neighbor& farthest) {
           return farthest.id == kNoId || std::isfinite(farthest.distance);
         });
}

}  // namespace

bool TakesLinearTime(const ReduceRequest& request) {
  if (request.set.empty() || AnyDenied(request.denied_ids)) return false;
  const auto* host = std::get_if<PointsView>(&request.queries);
  const DataType type =
      host != nullptr ? host->type : std::get<SegmentRows>(request.queries).segment->type();
  const ReduceMethod method = ChooseMethod(request.set, request.metric, request.reduction, type);
  return method == ReduceMethod::kSquares || method == ReduceMethod::kFarField;
}

absl::StatusOr<std::unique_ptr<Engine>> Engine::Create(const DeviceOptions& device,
                                                       EngineOptions options) {
  absl::StatusOr<std::unique_ptr<Lanes>> lanes = Lanes::Open(device, std::move(options));
  if (!lanes.ok()) return lanes.status();
  return std::unique_ptr<Engine>(new Engine(*std::move(lanes)));
}

Engine::Engine(std::unique_ptr<Lanes> lanes) : lanes_(std::move(lanes)) {}

Engine::~Engine() = default;

std::string Engine::Describe() const { return lanes_->Describe(); }

absl::Status Engine::health() const { return lanes_->health(); }

std::vector<DeviceReport> Engine::Report() const { return {lanes_->Report()}; }

MemoryUse Engine::memory() const { return lanes_->budget().use(); }

absl::Status Engine::CheckRoom(int64_t bytes) const { return lanes_->budget().CheckRoom(bytes); }

absl::StatusOr<SharedSegment> Engine::Load(std::span<const PointsView> chunks,
                                           const SegmentOptions& options) {
  PointsView shape = chunks.front().Slice(0, 0);
  for (const PointsView& chunk : chunks) shape.rows += chunk.rows;
  const int64_t reserved = BytesToBuild(shape, options);
  if (absl::Status room = CheckRoom(reserved); !room.ok()) return room;

  // Before taking a lane, where a long pass on the host would look like a hang.
  SegmentOptions inspected = options;
  Defects defects;
  if (options.defects.empty()) {
    for (const PointsView& chunk : chunks) defects.Add(chunk);
    inspected.defects = defects.rows();
  }
  const auto load = [&](Device& device) -> absl::StatusOr<SharedSegment> {
    Array<std::byte> values(device, shape.bytes());
    std::byte* end = values.data();
    for (const PointsView& chunk : chunks) {
      if (chunk.rows > 0) device.CopyIn(end, chunk.data, chunk.bytes());
      end += chunk.bytes();
    }
    return std::make_shared<const Segment>(device, std::move(values), shape.type, shape.dim,
                                           inspected);
  };
  return lanes_->Run(LaneToBuild(shape), load, reserved);
}

absl::StatusOr<SharedSegment> Engine::Gather(std::span<const SegmentRows> runs,
                                             const SegmentOptions& options) {
  PointsView shape = runs.front().segment->points().Slice(0, 0);
  for (const SegmentRows& run : runs) shape.rows += run.count;
  const auto gather = [&](Device& device) -> absl::StatusOr<SharedSegment> {
    return GatherSegment(device, runs, options);
  };
  return lanes_->Run(options.metrics.empty() ? LaneKind::kCopies : LaneToBuild(shape), gather,
                     BytesToBuild(shape, options));
}

absl::StatusOr<SharedSegment> Engine::Compact(std::span<const LiveSegment> set,
                                              SegmentOptions options) {
  const LiveRows live = ListLive(set);
  options.ids = live.ids;
  return Gather(live.runs, options);
}

absl::StatusOr<std::shared_ptr<const Bitmap>> Engine::LoadBitmap(RowMask mask) {
  return lanes_->Run(LaneKind::kBitmaps,
                     [&](Device& device) -> absl::StatusOr<std::shared_ptr<const Bitmap>> {
                       return std::make_shared<const Bitmap>(device, std::move(mask));
                     });
}

absl::Status Engine::Read(const Segment& segment, std::span<const int64_t> rows,
                          std::span<std::byte> out) {
  if (rows.empty()) return absl::OkStatus();
  return lanes_->Run(LaneKind::kCopies, [&](Device& device) {
    const Array<std::byte> gathered(device, std::ssize(out));
    device.Gather(segment.points(), Array<int64_t>::CopyOf(device, rows), gathered.data());
    device.CopyOut(out.data(), gathered.data(), out.size());
    return absl::OkStatus();
  });
}

absl::StatusOr<SearchResult> Engine::Search(const SearchRequest& request) {
  if (absl::Status status = health(); !status.ok()) return status;
  return SearchFiltered(request, [&](const SearchRequest& part, const Denials& denials) {
    return lanes_->Run(LaneKind::kQueries, [&](Device& device) -> absl::StatusOr<SearchResult> {
      return SearchOnDevice(device, part, denials);
    });
  });
}

absl::Status Engine::Matrix(const MatrixRequest& request, std::span<std::byte> out) {
  if (out.empty()) return absl::OkStatus();
  return lanes_->Run(LaneKind::kQueries, [&](Device& device) {
    const StagedQueries staged(device, {&request.rows, 1});
    const Array<std::byte> matrix(device, std::ssize(out));
    const MatrixForm form{request.type, request.paired, request.similarity};
    if (!WriteMatrix(device, request.metric, staged.views().front(), request.columns, form,
                     matrix.data())) {
      return absl::OutOfRangeError(
          request.type == DataType::kFloat32
              ? "A distance is too large for float32; ask for float64."
          : request.metric.kind == MetricKind::kBrayCurtis
              ? "A distance is infinite: braycurtis is undefined between a row and its negative."
              : "A distance is too large for float64; scale the points.");
    }
    device.CopyOut(out.data(), matrix.data(), out.size());
    return absl::OkStatus();
  });
}

absl::StatusOr<ReduceResult> Engine::Reduce(const ReduceRequest& request) {
  return lanes_->Run(LaneKind::kQueries, [&](Device& device) -> absl::StatusOr<ReduceResult> {
    ReduceResult result = ReduceByIds(device, request);
    if (IsInRange(result)) return result;
    return absl::OutOfRangeError("A distance is too large for float64; scale the points.");
  });
}

absl::StatusOr<std::optional<double>> Engine::Resume(PendingTotal& total) {
  return lanes_->Run(
      LaneKind::kQueries,
      [&](Device& device) -> absl::StatusOr<std::optional<double>> { return total.Step(device); });
}

}  // namespace vernier::kernels
