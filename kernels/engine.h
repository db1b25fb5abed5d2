// The compute library's interface: host memory in, host memory out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/metric/metric.h"
#include "kernels/options.h"
#include "kernels/points.h"
#include "kernels/query.h"
#include "kernels/reduce/reduction.h"
#include "kernels/segment.h"

namespace vernier::kernels {

// Query points: on the host, or resident already.
using QueryRows = std::variant<PointsView, SegmentRows>;

struct SearchRequest {
  std::span<const LiveSegment> set;  // Segments of one dimension and box, with no id in common.
  Metric metric;
  Goal goal = Goal::kList;
  std::span<const QueryRows> queries;  // Numbered in order, across the parts.
  std::span<const Reach> reaches;      // One for each query, or one for all.
};

struct SearchResult {
  // The neighbours of `query`, nearest first. A distance too large for float64 is infinite.
  std::span<const Neighbor> Of(int64_t query) const {
    return std::span(neighbors).subspan(starts[query], counts[query]);
  }

  // If the goal lists. The lists lie in `neighbors` in any order, with gaps.
  std::vector<int64_t> starts;
  std::vector<int64_t> counts;
  std::vector<Neighbor> neighbors;
  // If the goal counts: the points in each query's reach, whatever its limit.
  std::vector<int64_t> totals;
  // If the goal marks: for each segment, bit r % 32 of word r / 32 says whether row r was reached.
  std::vector<std::vector<uint32_t>> marks;
};

struct MatrixRequest {
  Metric metric;
  QueryRows rows;
  SegmentRows columns;
  DataType type = DataType::kFloat32;  // Of the result.
  bool paired = false;                 // Only row i with column i. There are as many of each.
  bool similarity = false;             // 1 / (1 + distance), for a metric that is never negative.
};

struct ReduceRequest {
  std::span<const LiveSegment> set;  // As for a search.
  Metric metric;
  Reduction reduction = Reduction::kSums;
  QueryRows queries;
  std::span<const int64_t> excluded_ids;  // One for each query, which may be kNoId; or empty.
};

// Whether the request's time grows about as its queries plus its points, and not as their product.
// If so, each slice of its queries pays for all the points again: make the slices large.
bool TakesLinearTime(const ReduceRequest& request);

// Answers queries exactly, on one device. Each call returns when the device has finished.
//
// The caller vouches for its input (see metric/domain.h) and sizes its batches: a search holds
// memory for the sum of min(limit, points in reach) over its queries, or of min(limit, points) if
// the goal is kList. A call that runs out of memory is RESOURCE_EXHAUSTED and changes nothing; a
// device fault is INTERNAL.
//
// Thread-safe. Searches and matrices take turns, and so do loads and reads, but the two groups run
// side by side. The engine must outlive its segments and bitmaps.
class Engine {
 public:
  // FAILED_PRECONDITION, with the reason, if there is a GPU that this binary cannot use; NOT_FOUND
  // if there is none, or the binary was built without CUDA.
  static absl::StatusOr<std::unique_ptr<Engine>> Create(const DeviceOptions& options);

  // For logs: "NVIDIA H100 80GB HBM3", or "CPU, 16 threads".
  std::string Describe() const;

  // Copies `chunks` end to end into a segment, and indexes it. They share a dimension and a type,
  // and hold from 1 to kMaxSegmentRows rows in all.
  absl::StatusOr<std::shared_ptr<const Segment>> Load(std::span<const PointsView> chunks,
                                                      const SegmentOptions& options);

  // Copies a bitmap, laid out as SearchResult::marks, to the device.
  absl::StatusOr<std::shared_ptr<const Bitmap>> LoadBitmap(std::span<const uint32_t> words);

  // Copies the given rows, bit for bit, to `out`, which has room for exactly that.
  absl::Status Read(const Segment& segment, std::span<const int64_t> rows,
                    std::span<std::byte> out);

  absl::StatusOr<SearchResult> Search(const SearchRequest& request);

  // Writes the distances, row-major, to `out`, which has room for exactly that. An entry's bits do
  // not depend on the others asked for. OUT_OF_RANGE if one is too large for its type.
  absl::Status Matrix(const MatrixRequest& request, std::span<std::byte> out);

  // Reduces the distances from each query to the live points, but for its excluded one, and stores
  // no matrix. A sum is within 2e-6 of the sum of the scores if the queries and the set are all
  // float32, and otherwise within 1e-12; for `dot`, of the sum of the products of the norms. An
  // empty sum is 0. The same request always gives the same bits, and a query's own result does not
  // depend on the other queries. OUT_OF_RANGE if a result is too large for float64.
  absl::StatusOr<ReduceResult> Reduce(const ReduceRequest& request);

 private:
  // A stream of work on the device, and the right to use it.
  struct Lane {
    std::mutex mutex;
    std::unique_ptr<Device> device;
  };

  Engine() = default;

  Lane loading_;
  Lane querying_;
};

}  // namespace vernier::kernels
