// The compute library's interface: host memory in, host memory out.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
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

// Whether the request's time grows about as its queries plus its points, and not as their product.
// If so, each slice of its queries pays for all the points again: make the slices large.
bool TakesLinearTime(const ReduceRequest& request);

// How a set lies on an engine's devices.
struct Footprint {
  int width = 1;   // How many devices one search of it takes.
  int copies = 1;  // How many searches of it can have devices of their own.
};

// Answers queries exactly, on one device or several: see docs/devices.md. Each call returns when
// its devices have finished.
//
// The caller vouches for its input (see metric/domain.h) and sizes its batches: a search holds
// memory for the sum of min(limit, points in reach) over its queries, or of min(limit, points) if
// the goal is kList. A call that would pass a memory budget is RESOURCE_EXHAUSTED, with the sizes,
// and changes nothing. Once a device has failed for good, every call is UNAVAILABLE; any other
// fault is INTERNAL.
//
// Thread-safe. Two queries run at a time on each device. Other calls take turns with their own kind
// only: bitmaps; copies of rows; and segments of up to 8 MiB, of up to 64 MiB, and of more. An
// engine takes only the segments and bitmaps that it made, and must outlive them.
class Engine {
 public:
  // FAILED_PRECONDITION, with the reason, if there is a GPU that this binary cannot use; NOT_FOUND
  // if there is none, or the binary was built without CUDA; INVALID_ARGUMENT if the options name
  // one that the machine lacks. If they name none, it passes over those that it cannot use.
  static absl::StatusOr<std::unique_ptr<Engine>> Create(const DeviceOptions& device,
                                                        const EngineOptions& options = {});
  virtual ~Engine() = default;

  // For logs: "NVIDIA H100 80GB HBM3", "2 x NVIDIA L4 + Tesla T4", or "CPU, 16 threads, AVX-512".
  std::string Describe() const;
  // One for each device, in the order of the options.
  virtual std::vector<DeviceReport> Report() const = 0;
  virtual Footprint FootprintOf(std::span<const LiveSegment> set) const = 0;

  // OK until a device fails for good, and then why it did.
  virtual absl::Status health() const = 0;

  virtual MemoryUse memory() const = 0;  // Of all the devices together.
  // RESOURCE_EXHAUSTED if segments could not now grow by `bytes`. It reserves nothing.
  virtual absl::Status CheckRoom(int64_t bytes) const = 0;

  // Copies `chunks` end to end into a segment, and indexes it. They share a dimension and a type,
  // and hold from 1 to kMaxSegmentRows rows in all.
  virtual absl::StatusOr<std::shared_ptr<const Segment>> Load(std::span<const PointsView> chunks,
                                                              const SegmentOptions& options) = 0;

  // The same from rows that are resident. If `options` name no metric, the segment is taken for a
  // query's own copy, and draws on the queries' share of memory.
  virtual absl::StatusOr<std::shared_ptr<const Segment>> Gather(std::span<const SegmentRows> runs,
                                                                const SegmentOptions& options) = 0;

  // Gathers the live rows of `set`, which has one, with their ids and in their order.
  absl::StatusOr<std::shared_ptr<const Segment>> Compact(std::span<const LiveSegment> set,
                                                         SegmentOptions options);

  // A choice among the rows of `segment`. Draws on the queries' share of memory, so that a full
  // device can still filter and delete.
  virtual absl::StatusOr<std::shared_ptr<const Bitmap>> LoadBitmap(const Segment& segment,
                                                                   RowMask mask) = 0;

  // Copies the given rows, bit for bit, to `out`, which has room for exactly that.
  virtual absl::Status Read(const Segment& segment, std::span<const int64_t> rows,
                            std::span<std::byte> out) = 0;

  // Searches in parts if the whole would not fit in memory.
  virtual absl::StatusOr<SearchResult> Search(const SearchRequest& request) = 0;

  // Writes the distances, row-major, to `out`, which has room for exactly that. An entry's bits do
  // not depend on the others asked for. OUT_OF_RANGE if one is too large for its type.
  virtual absl::Status Matrix(const MatrixRequest& request, std::span<std::byte> out) = 0;

  // Reduces the distances from each query to the live points, but for those it leaves out, and
  // stores no matrix. A sum is within 2e-6 of the sum of the scores if the queries and the set are
  // all float32, and otherwise within 1e-12; for `dot`, of the sum of the products of the norms. An
  // empty sum is 0. The same request always gives the same bits, and a query's own result does not
  // depend on the other queries. OUT_OF_RANGE if a distance too large for float64 spoils a result.
  virtual absl::StatusOr<ReduceResult> Reduce(const ReduceRequest& request) = 0;

  // Takes the next step of a total that Reduce left pending, and gives the total after the last.
  // A failure ends it.
  virtual absl::StatusOr<std::optional<double>> Resume(PendingTotal& total) = 0;
};

}  // namespace vernier::kernels
