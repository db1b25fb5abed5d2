// The compute library's interface: host memory in, host memory out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/engine_options.h"
#include "kernels/options.h"
#include "kernels/points.h"
#include "kernels/requests.h"
#include "kernels/row_mask.h"
#include "kernels/segment.h"
#include "kernels/set.h"

namespace vernier::kernels {

class Lanes;

// Whether the request's time grows about as its queries plus its points, and not as their product.
// If so, each slice of its queries pays for all the points again: make the slices large.
bool TakesLinearTime(const ReduceRequest& request);

// Answers queries exactly, on one device. Each call returns when the device has finished.
//
// The caller vouches for its input (see metric/domain.h) and sizes its batches: a search holds
// memory for the sum of min(limit, points in reach) over its queries, or of min(limit, points) if
// the goal is kList. A call that would pass the memory budget is RESOURCE_EXHAUSTED, with the
// sizes, and changes nothing. Once the device has failed for good, every call is UNAVAILABLE; any
// other fault is INTERNAL.
//
// Thread-safe. Two queries run at a time. Other calls take turns with their own kind only: bitmaps;
// copies of rows; and segments of up to 8 MiB, of up to 64 MiB, and of more. The engine must
// outlive its segments and bitmaps.
class Engine {
 public:
  // FAILED_PRECONDITION, with the reason, if there is a GPU that this binary cannot use; NOT_FOUND
  // if there is none, or the binary was built without CUDA.
  static absl::StatusOr<std::unique_ptr<Engine>> Create(const DeviceOptions& device,
                                                        EngineOptions options = {});
  ~Engine();

  // For logs: "NVIDIA H100 80GB HBM3", or "CPU, 16 threads".
  std::string Describe() const;

  // OK until the device fails for good, and then why it did.
  absl::Status health() const;

  // One for each device, in the order of the options.
  std::vector<DeviceReport> Report() const;

  MemoryUse memory() const;
  // RESOURCE_EXHAUSTED if segments could not now grow by `bytes`. It reserves nothing.
  absl::Status CheckRoom(int64_t bytes) const;

  // Copies `chunks` end to end into a segment, and indexes it. They share a dimension and a type,
  // and hold from 1 to kMaxSegmentRows rows in all.
  absl::StatusOr<std::shared_ptr<const Segment>> Load(std::span<const PointsView> chunks,
                                                      const SegmentOptions& options);

  // The same from rows that are resident, without a trip to the host. If `options` name no metric,
  // the segment is taken for a query's own copy, and draws on the queries' share of memory.
  absl::StatusOr<std::shared_ptr<const Segment>> Gather(std::span<const SegmentRows> runs,
                                                        const SegmentOptions& options);

  // Gathers the live rows of `set`, which has one, with their ids and in their order.
  absl::StatusOr<std::shared_ptr<const Segment>> Compact(std::span<const LiveSegment> set,
                                                         SegmentOptions options);

  // Draws on the queries' share of memory, so that a full device can still filter and delete.
  absl::StatusOr<std::shared_ptr<const Bitmap>> LoadBitmap(RowMask mask);
  absl::StatusOr<std::shared_ptr<const Bitmap>> LoadBitmap(const Segment& /*segment*/,
                                                           RowMask mask) {
    return LoadBitmap(std::move(mask));
  }

  // Copies the given rows, bit for bit, to `out`, which has room for exactly that.
  absl::Status Read(const Segment& segment, std::span<const int64_t> rows,
                    std::span<std::byte> out);

  // Searches in parts if the whole would not fit in memory.
  absl::StatusOr<SearchResult> Search(const SearchRequest& request);

  // Writes the distances, row-major, to `out`, which has room for exactly that. An entry's bits do
  // not depend on the others asked for. OUT_OF_RANGE if one is too large for its type.
  absl::Status Matrix(const MatrixRequest& request, std::span<std::byte> out);

  // Reduces the distances from each query to the live points, but for those it leaves out, and
  // stores no matrix. A sum is within 2e-6 of the sum of the scores if the queries and the set are
  // all float32, and otherwise within 1e-12; for `dot`, of the sum of the products of the norms. An
  // empty sum is 0. The same request always gives the same bits, and a query's own result does not
  // depend on the other queries. OUT_OF_RANGE if a distance too large for float64 spoils a result.
  absl::StatusOr<ReduceResult> Reduce(const ReduceRequest& request);

  // Takes the next step of a total that Reduce left pending, and gives the total after the last.
  // A failure ends it.
  absl::StatusOr<std::optional<double>> Resume(PendingTotal& total);

 private:
  explicit Engine(std::unique_ptr<Lanes> lanes);

  std::unique_ptr<Lanes> lanes_;
};

}  // namespace vernier::kernels
