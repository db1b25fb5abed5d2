// The immutable pieces that a set is made of.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "kernels/copies.h"
#include "kernels/device.h"
#include "kernels/memory.h"
#include "kernels/metric/domain.h"
#include "kernels/metric/metric.h"
#include "kernels/options.h"
#include "kernels/points.h"
#include "kernels/row_ids.h"
#include "kernels/row_mask.h"
#include "kernels/shard.h"

namespace vernier::kernels {

// Kernels number a segment's rows, padding included, in 31 bits.
inline constexpr int64_t kMaxSegmentRows = 2'000'000'000;

struct SegmentOptions {
  RowIds Ids(int64_t rows) const;

  int64_t first_id = 0;          // Row r has the id first_id + r,
  std::span<const int64_t> ids;  // unless there are these: one for each row, as RowIds takes them.
  std::vector<Metric> metrics;   // To index. Any other runs on direct tiles, unless it can share.
  std::vector<double> box;       // Periodic lengths, as CheckSpace takes them.
  Path path = Path::kAuto;
  std::span<const DefectSet> defects;  // Of each row. If there are none, Engine finds them.
  bool brief = false;                  // It serves one request, so is not worth replicating.
  std::optional<RowIds> shared_ids;    // The same ids, if some other segment has them already.
};

// Resident rows, with their indexes. Any thread may use or destroy one.
//
// An engine of several devices hands out segments that only describe their rows, which lie in
// shards. Kernels see the shards' segments alone.
class Segment {
 public:
  // Indexes the `rows` x `dim` values in `values`. The work may still be running on return.
  Segment(Device& device, Array<std::byte> values, DataType type, int dim,
          const SegmentOptions& options);
  // `shards` cover the rows, in order, and were built with these options.
  Segment(std::vector<Shard> shards, const SegmentOptions& options);

  int64_t rows() const { return points_.rows; }
  int dim() const { return points_.dim; }
  DataType type() const { return points_.type; }
  const RowIds& ids() const { return ids_; }
  int64_t bytes() const;  // On all its devices, indexes included.
  const std::vector<double>& box() const { return box_; }
  Path path() const { return path_; }
  std::span<const Shard> shards() const { return shards_; }  // None if it holds the rows itself.

  DefectSet defects() const { return all_defects_; }  // Of all the rows together.
  DefectSet DefectsOf(int64_t row) const { return defects_.empty() ? 0 : defects_[row]; }

  // What kernels call row 0. If the ids have gaps, kernels number the rows from 0, and
  // listed_ids(), which is on the device and otherwise null, gives each one's id.
  int64_t first_id() const { return ids_.dense() ? ids_.IdOf(0) : 0; }
  const int64_t* listed_ids() const { return listed_ids_.data(); }

  // Requests reach these through Scoring. The first two are on the device.
  PointsView points() const { return points_; }
  const double* half_box() const { return half_box_.data(); }
  const Segment* ranked() const { return ranked_.get(); }  // Null unless Spearman is indexed.
  const Index* IndexFor(const Formula& formula) const;     // Null if direct tiles serve it.
  const Copies& copies() const { return copies_; }  // None if they would spare a search nothing.

 private:
  void AddIndex(Device& device, const Metric& metric, Path path);

  Array<std::byte> values_;
  PointsView points_;
  RowIds ids_;
  Array<int64_t> listed_ids_;
  std::vector<double> box_;
  Array<double> half_box_;
  Path path_;
  DefectSet all_defects_ = 0;
  std::vector<DefectSet> defects_;  // Empty if no row has any.
  std::vector<std::unique_ptr<Index>> indexes_;
  std::unique_ptr<const Segment> ranked_;  // The rows' ranks, indexed for correlation.
  Copies copies_;
  std::vector<Shard> shards_;
};

using SharedSegment = std::shared_ptr<const Segment>;

// Consecutive rows of a resident segment.
struct SegmentRows {
  const Segment* segment = nullptr;
  int64_t first = 0;
  int64_t count = 0;
};

// The type, the dimension and the rows of all the parts together, which share the first two. There
// is at least one part. The values are not to be read.
PointsView ShapeOf(std::span<const PointsView> parts);
PointsView ShapeOf(std::span<const SegmentRows> parts);

// One segment of `runs`, end to end. They share a dimension and a type, and hold at least one row.
// Their defects come with them, whatever the options say. The work may still be running on return.
std::shared_ptr<const Segment> GatherSegment(Device& device, std::span<const SegmentRows> runs,
                                             SegmentOptions options);

// A RowMask that is on a device too. Any thread may use or destroy one.
class Bitmap {
 public:
  // The copy may still be running on return.
  Bitmap(Memory& memory, RowMask mask);
  // For a segment that has shards: the part of each, which is null where it has all the rows.
  Bitmap(std::vector<Replicas<Bitmap>> shards, RowMask mask);

  const RowMask& mask() const { return mask_; }
  int64_t count() const { return count_; }
  int64_t bytes() const;
  std::span<const Replicas<Bitmap>> shards() const { return shards_; }

  // On the device: the mask's words; and its rows, or null if those would take more room.
  const uint32_t* data() const { return words_.data(); }
  const int32_t* rows() const { return rows_.data(); }

 private:
  RowMask mask_;
  int64_t count_;
  Array<uint32_t> words_;
  Array<int32_t> rows_;
  std::vector<Replicas<Bitmap>> shards_;
};

using SharedBitmap = std::shared_ptr<const Bitmap>;

// A segment, and which of its rows a query may return.
struct LiveSegment {
  int64_t count() const { return live ? live->count() : segment->rows(); }
  bool IsLive(int64_t row) const { return !live || live->mask().Test(row); }
  RowMask Mask() const { return live ? live->mask() : RowMask(segment->rows(), true); }

  std::shared_ptr<const Segment> segment;
  std::shared_ptr<const Bitmap> live;  // Null if all.
};

}  // namespace vernier::kernels
