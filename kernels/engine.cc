#include "kernels/engine.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <new>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernels/matrix.h"
#include "kernels/reduce/plan.h"
#include "kernels/search.h"

namespace vernier::kernels {
namespace {

// Runs `work` alone on `lane`, waits for it, and turns its exceptions into a status.
template <typename Lane, typename Work>
auto Run(Lane& lane, const Work& work) -> decltype(work(*lane.device)) {
  const std::scoped_lock lock(lane.mutex);
  try {
    try {
      auto result = work(*lane.device);
      lane.device->Synchronize();
      return result;
    } catch (const std::bad_alloc&) {
      lane.device->Synchronize();  // The caller may now free what the work was reading.
      return absl::ResourceExhaustedError(
          "The device is out of memory; delete a set, or send less at once.");
    }
  } catch (const DeviceError& error) {
    return absl::InternalError(absl::StrCat("The device failed: ", error.what()));
  }
}

PointsView ViewOf(const SegmentRows& rows) {
  return rows.segment->points().Slice(rows.first, rows.count);
}

// Query rows on the device. Neighbouring host parts of one type travel as one copy, since a
// coalesced batch is hundreds of single rows.
class StagedQueries {
 public:
  StagedQueries(Device& device, std::span<const QueryRows> parts) : device_(device) {
    for (const QueryRows& part : parts) {
      if (const auto* host = std::get_if<PointsView>(&part)) {
        if (!waiting_.empty() && waiting_.front().type != host->type) Upload();
        waiting_.push_back(*host);
      } else {
        Upload();
        views_.push_back(ViewOf(std::get<SegmentRows>(part)));
      }
    }
    Upload();
  }

  std::span<const PointsView> views() const { return views_; }

 private:
  void Upload() {
    if (waiting_.empty()) return;
    PointsView whole = waiting_.front();
    std::vector<std::byte> joined;
    if (waiting_.size() > 1) {
      whole.rows = 0;
      for (const PointsView& part : waiting_) {
        joined.insert(joined.end(), BytesOf(part).begin(), BytesOf(part).end());
        whole.rows += part.rows;
      }
      whole.data = joined.data();
    }
    whole.data = copies_.emplace_back(Array<std::byte>::CopyOf(device_, BytesOf(whole))).data();
    views_.push_back(whole);
    waiting_.clear();
  }

  static std::span<const std::byte> BytesOf(const PointsView& points) {
    return {static_cast<const std::byte*>(points.data), static_cast<size_t>(points.bytes())};
  }

  Device& device_;
  std::vector<PointsView> waiting_;
  std::vector<Array<std::byte>> copies_;
  std::vector<PointsView> views_;
};

int64_t CountRows(std::span<const QueryRows> parts) {
  int64_t rows = 0;
  for (const QueryRows& part : parts) {
    const auto* host = std::get_if<PointsView>(&part);
    rows += host != nullptr ? host->rows : std::get<SegmentRows>(part).count;
  }
  return rows;
}

SearchResult NothingFound(const SearchRequest& request, int64_t queries) {
  SearchResult result;
  if (Lists(request.goal)) result.starts = result.counts = std::vector<int64_t>(queries);
  if (Counts(request.goal)) result.totals.resize(queries);
  if (request.goal == Goal::kMark) {
    for (const LiveSegment& part : request.set) {
      result.marks.emplace_back(CeilDiv(part.segment->rows(), 32));
    }
  }
  return result;
}

ReduceResult NothingReduced(Reduction reduction, int64_t queries) {
  return {.sums = std::vector<double>(reduction == Reduction::kSums ? queries : 0),
          .farthest = std::vector(reduction == Reduction::kFarthest ? queries : 0, kNoFarthest)};
}

bool IsInRange(const ReduceResult& result) {
  return std::isfinite(result.total) &&
         std::ranges::all_of(result.sums, [](double sum) { return std::isfinite(sum); }) &&
         std::ranges::all_of(result.farthest, [](const Neighbor& farthest) {
           return farthest.id == kNoId || std::isfinite(farthest.distance);
         });
}

}  // namespace

bool TakesLinearTime(const ReduceRequest& request) {
  if (request.set.empty()) return false;
  const auto* host = std::get_if<PointsView>(&request.queries);
  const DataType type =
      host != nullptr ? host->type : std::get<SegmentRows>(request.queries).segment->type();
  const ReduceMethod method = ChooseMethod(request.set, request.metric, request.reduction, type);
  return method == ReduceMethod::kSquares || method == ReduceMethod::kFarField;
}

absl::StatusOr<std::unique_ptr<Engine>> Engine::Create(const DeviceOptions& options) {
  std::unique_ptr<Engine> engine(new Engine);
  for (Lane* lane : {&engine->loading_, &engine->querying_}) {
    absl::StatusOr<std::unique_ptr<Device>> device = OpenDevice(options);
    if (!device.ok()) return device.status();
    lane->device = *std::move(device);
  }
  return engine;
}

std::string Engine::Describe() const { return querying_.device->Describe(); }

absl::StatusOr<std::shared_ptr<const Segment>> Engine::Load(std::span<const PointsView> chunks,
                                                            const SegmentOptions& options) {
  Defects defects;
  int64_t bytes = 0;
  for (const PointsView& chunk : chunks) {
    defects.Add(chunk);
    bytes += chunk.bytes();
  }
  return Run(loading_, [&](Device& device) -> absl::StatusOr<std::shared_ptr<const Segment>> {
    Array<std::byte> values(device, bytes);
    std::byte* end = values.data();
    for (const PointsView& chunk : chunks) {
      if (chunk.rows > 0) device.CopyIn(end, chunk.data, chunk.bytes());
      end += chunk.bytes();
    }
    return std::make_shared<const Segment>(device, std::move(values), chunks.front().type,
                                           chunks.front().dim, options, defects);
  });
}

absl::StatusOr<std::shared_ptr<const Bitmap>> Engine::LoadBitmap(std::span<const uint32_t> words) {
  return Run(loading_, [&](Device& device) -> absl::StatusOr<std::shared_ptr<const Bitmap>> {
    return std::make_shared<const Bitmap>(Bitmap::CopyOf(device, words));
  });
}

absl::Status Engine::Read(const Segment& segment, std::span<const int64_t> rows,
                          std::span<std::byte> out) {
  if (rows.empty()) return absl::OkStatus();
  return Run(loading_, [&](Device& device) {
    const Array<std::byte> gathered(device, std::ssize(out));
    device.Gather(segment.points(), Array<int64_t>::CopyOf(device, rows), gathered.data());
    device.CopyOut(out.data(), gathered.data(), out.size());
    return absl::OkStatus();
  });
}

absl::StatusOr<SearchResult> Engine::Search(const SearchRequest& request) {
  const int64_t queries = CountRows(request.queries);
  if (queries == 0 || request.set.empty()) return NothingFound(request, queries);
  return Run(querying_, [&](Device& device) -> absl::StatusOr<SearchResult> {
    const StagedQueries staged(device, request.queries);
    const SetAnswers answers = SearchSet(device, request.set, request.metric, request.goal,
                                         staged.views(), request.reaches);
    SearchResult result{.starts = answers.merged.starts.ToHost(),
                        .counts = answers.merged.counts.ToHost(),
                        .neighbors = answers.merged.neighbors.ToHost(),
                        .totals = answers.merged.totals.ToHost(),
                        .marks = {}};
    for (const Array<uint32_t>& marks : answers.marks) result.marks.push_back(marks.ToHost());
    return result;
  });
}

absl::Status Engine::Matrix(const MatrixRequest& request, std::span<std::byte> out) {
  if (out.empty()) return absl::OkStatus();
  return Run(querying_, [&](Device& device) {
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
  const int64_t queries = CountRows({&request.queries, 1});
  if (queries == 0 || request.set.empty()) return NothingReduced(request.reduction, queries);
  return Run(querying_, [&](Device& device) -> absl::StatusOr<ReduceResult> {
    const StagedQueries staged(device, {&request.queries, 1});
    const auto excluded = Array<int64_t>::CopyOf(device, request.excluded_ids);
    ReduceResult result = ReduceSet(device, request.set, request.metric, request.reduction,
                                    {staged.views().front(), excluded.data()});
    if (IsInRange(result)) return result;
    return absl::OutOfRangeError("A result is too large for float64; scale the points.");
  });
}

}  // namespace vernier::kernels
