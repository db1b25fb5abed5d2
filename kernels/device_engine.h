// The engine of one device.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "kernels/engine.h"
#include "kernels/lanes.h"

namespace vernier::kernels {

// What to reserve for a segment of this shape: its values, their ids, and a usual index with the
// room to sort it. An index that needs more is charged as it grows.
int64_t BytesToBuild(PointsView shape, const SegmentOptions& options);

class DeviceEngine final : public Engine {
 public:
  explicit DeviceEngine(std::unique_ptr<Lanes> lanes) : lanes_(std::move(lanes)) {}

  std::vector<DeviceReport> Report() const override { return {lanes_->Report()}; }
  Footprint FootprintOf(std::span<const LiveSegment> /*set*/) const override { return {}; }
  absl::Status health() const override { return lanes_->health(); }
  MemoryUse memory() const override { return lanes_->budget().use(); }
  absl::Status CheckRoom(int64_t bytes) const override { return CheckResident(memory(), bytes); }

  absl::StatusOr<SharedSegment> Load(std::span<const PointsView> chunks,
                                     const SegmentOptions& options) override;
  absl::StatusOr<SharedSegment> Gather(std::span<const SegmentRows> runs,
                                       const SegmentOptions& options) override;
  absl::StatusOr<SharedBitmap> LoadBitmap(const Segment& segment, RowMask mask) override;
  absl::Status Read(const Segment& segment, std::span<const int64_t> rows,
                    std::span<std::byte> out) override;

  absl::StatusOr<SearchResult> Search(const SearchRequest& request) override;
  absl::Status Matrix(const MatrixRequest& request, std::span<std::byte> out) override;
  absl::StatusOr<ReduceResult> Reduce(const ReduceRequest& request) override;
  absl::StatusOr<std::optional<double>> Resume(PendingTotal& total) override;

  // Loads rows that are bound for a Gather with `options`, into the memory that it will draw on.
  absl::StatusOr<SharedSegment> Import(PointsView points, const SegmentOptions& options);

 private:
  absl::StatusOr<SharedSegment> LoadOn(LaneKind lane, std::span<const PointsView> chunks,
                                       const SegmentOptions& options);

  std::unique_ptr<Lanes> lanes_;
};

}  // namespace vernier::kernels
