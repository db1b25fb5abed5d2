#include "kernels/device_engine.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "kernels/filters.h"
#include "kernels/matrix.h"
#include "kernels/queries.h"
#include "kernels/reduce_ids.h"
#include "kernels/search.h"

namespace vernier::kernels {
namespace {

// A small write, a set that came in one request, or a bulk load.
LaneKind LaneToBuild(PointsView shape) {
  if (shape.bytes() <= 8 << 20) return LaneKind::kSmallSegments;
  return shape.bytes() <= 64 << 20 ? LaneKind::kMediumSegments : LaneKind::kLargeSegments;
}

LaneKind LaneToGather(PointsView shape, const SegmentOptions& options) {
  return options.metrics.empty() ? LaneKind::kCopies : LaneToBuild(shape);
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

int64_t BytesToBuild(PointsView shape, const SegmentOptions& options) {
  const int64_t index = options.metrics.empty() ? 0 : shape.rows * (3 * shape.dim + 16);
  return shape.bytes() + static_cast<int64_t>(options.ids.size_bytes()) + index;
}

absl::StatusOr<SharedSegment> DeviceEngine::Load(std::span<const PointsView> chunks,
                                                 const SegmentOptions& options) {
  const PointsView shape = ShapeOf(chunks);
  if (absl::Status room = CheckRoom(BytesToBuild(shape, options)); !room.ok()) return room;
  return LoadOn(LaneToBuild(shape), chunks, options);
}

absl::StatusOr<SharedSegment> DeviceEngine::Import(PointsView points,
                                                   const SegmentOptions& options) {
  return LoadOn(LaneToGather(points, options), {&points, 1}, {});
}

absl::StatusOr<SharedSegment> DeviceEngine::LoadOn(LaneKind lane,
                                                   std::span<const PointsView> chunks,
                                                   const SegmentOptions& options) {
  const PointsView shape = ShapeOf(chunks);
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
  return lanes_->Run(lane, load, BytesToBuild(shape, options));
}

absl::StatusOr<SharedSegment> DeviceEngine::Gather(std::span<const SegmentRows> runs,
                                                   const SegmentOptions& options) {
  const PointsView shape = ShapeOf(runs);
  const auto gather = [&](Device& device) -> absl::StatusOr<SharedSegment> {
    return GatherSegment(device, runs, options);
  };
  return lanes_->Run(LaneToGather(shape, options), gather, BytesToBuild(shape, options));
}

absl::StatusOr<SharedBitmap> DeviceEngine::LoadBitmap(const Segment& /*segment*/, RowMask mask) {
  return lanes_->Run(LaneKind::kBitmaps, [&](Device& device) -> absl::StatusOr<SharedBitmap> {
    return std::make_shared<const Bitmap>(device, std::move(mask));
  });
}

absl::Status DeviceEngine::Read(const Segment& segment, std::span<const int64_t> rows,
                                std::span<std::byte> out) {
  if (rows.empty()) return absl::OkStatus();
  return lanes_->Run(LaneKind::kCopies, [&](Device& device) {
    const Array<std::byte> gathered(device, std::ssize(out));
    device.Gather(segment.points(), Array<int64_t>::CopyOf(device, rows), gathered.data());
    device.CopyOut(out.data(), gathered.data(), out.size());
    return absl::OkStatus();
  });
}

absl::StatusOr<SearchResult> DeviceEngine::Search(const SearchRequest& request) {
  if (absl::Status status = health(); !status.ok()) return status;
  return SearchFiltered(request, [&](const SearchRequest& part, const Denials& denials) {
    return lanes_->Run(LaneKind::kQueries, [&](Device& device) -> absl::StatusOr<SearchResult> {
      return SearchOnDevice(device, part, denials);
    });
  });
}

absl::Status DeviceEngine::Matrix(const MatrixRequest& request, std::span<std::byte> out) {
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

absl::StatusOr<ReduceResult> DeviceEngine::Reduce(const ReduceRequest& request) {
  return lanes_->Run(LaneKind::kQueries, [&](Device& device) -> absl::StatusOr<ReduceResult> {
    ReduceResult result = ReduceByIds(device, request);
    if (IsInRange(result)) return result;
    return absl::OutOfRangeError("A distance is too large for float64; scale the points.");
  });
}

absl::StatusOr<std::optional<double>> DeviceEngine::Resume(PendingTotal& total) {
  return lanes_->Run(
      LaneKind::kQueries,
      [&](Device& device) -> absl::StatusOr<std::optional<double>> { return total.Step(device); });
}

}  // namespace vernier::kernels
