// The immutable pieces that a set is made of.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "kernels/device.h"
#include "kernels/memory.h"
#include "kernels/metric/domain.h"
#include "kernels/metric/metric.h"
#include "kernels/options.h"
#include "kernels/points.h"

namespace vernier::kernels {

// Kernels number a segment's rows, padding included, in 31 bits.
inline constexpr int64_t kMaxSegmentRows = 2'000'000'000;

struct SegmentOptions {
  int64_t first_id = 0;         // Row r has the id first_id + r.
  std::vector<Metric> metrics;  // To index. Any other runs on direct tiles, unless it can share.
  std::vector<double> box;      // Periodic lengths, as CheckSpace takes them.
  Path path = Path::kAuto;
};

// Rows resident on a device, with their indexes. Any thread may use or destroy one.
class Segment {
 public:
  // Indexes the `rows` x `dim` values in `values`. The work may still be running on return.
  Segment(Device& device, Array<std::byte> values, DataType type, int dim,
          const SegmentOptions& options, Defects defects = {});

  int64_t rows() const { return points_.rows; }
  int dim() const { return points_.dim; }
  DataType type() const { return points_.type; }
  int64_t first_id() const { return first_id_; }
  int64_t bytes() const;  // On the device, indexes included.

  // INVALID_ARGUMENT if `metric` is undefined on a row, which it names by its place in the segment.
  absl::Status CheckDefined(const Metric& metric) const { return defects_.Check(metric); }

  // Requests reach these through Scoring. The first two are on the device.
  PointsView points() const { return points_; }
  const double* half_box() const { return half_box_.data(); }
  const Segment* ranked() const { return ranked_.get(); }  // Null unless Spearman is indexed.
  const Index* IndexFor(const Formula& formula) const;     // Null if direct tiles serve it.
  // For each row, how many equal ones come before it. Empty if that would spare a search nothing.
  const Array<int32_t>& copies() const { return copies_; }

 private:
  void AddIndex(Device& device, const Metric& metric, Path path);

  Array<std::byte> values_;
  PointsView points_;
  int64_t first_id_;
  Array<double> half_box_;
  Defects defects_;
  std::vector<std::unique_ptr<Index>> indexes_;
  std::unique_ptr<const Segment> ranked_;  // The rows' ranks, indexed for correlation.
  Array<int32_t> copies_;
};

// Consecutive rows of a resident segment.
struct SegmentRows {
  const Segment* segment = nullptr;
  int64_t first = 0;
  int64_t count = 0;
};

using Bitmap = Array<uint32_t>;

// A segment, and which of its rows a query may return.
struct LiveSegment {
  std::shared_ptr<const Segment> segment;
  std::shared_ptr<const Bitmap> live;  // Null if all.
};

}  // namespace vernier::kernels
