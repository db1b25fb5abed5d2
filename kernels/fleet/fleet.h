// The engine of several devices.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "kernels/device_engine.h"
#include "kernels/engine.h"
#include "kernels/fleet/crew.h"
#include "kernels/fleet/roster.h"
#include "kernels/fleet/shards.h"

namespace vernier::kernels {

// Places each segment by the rule of placement.h, has each device's own engine answer for the
// shards that it holds, and joins the answers on the host. No device ever reads another's memory:
// rows that are wanted elsewhere travel through the host.
class Fleet final : public Engine {
 public:
  // There are from 2 to kMaxDevices, with one Health. `replica_bytes` is as in EngineOptions.
  Fleet(std::vector<std::unique_ptr<DeviceEngine>> devices, int64_t replica_bytes);

  // In fleet.cc.
  std::vector<DeviceReport> Report() const override;
  Footprint FootprintOf(std::span<const LiveSegment> set) const override;
  absl::Status health() const override { return devices_.front()->health(); }
  MemoryUse memory() const override;
  absl::Status CheckRoom(int64_t bytes) const override;
  absl::StatusOr<SharedSegment> Load(std::span<const PointsView> chunks,
                                     const SegmentOptions& options) override;
  absl::StatusOr<SharedSegment> Gather(std::span<const SegmentRows> runs,
                                       const SegmentOptions& options) override;
  absl::StatusOr<SharedBitmap> LoadBitmap(const Segment& segment, RowMask mask) override;
  absl::Status Read(const Segment& segment, std::span<const int64_t> rows,
                    std::span<std::byte> out) override;

  // In fleet_queries.cc.
  absl::StatusOr<SearchResult> Search(const SearchRequest& request) override;
  absl::Status Matrix(const MatrixRequest& request, std::span<std::byte> out) override;
  absl::StatusOr<ReduceResult> Reduce(const ReduceRequest& request) override;
  absl::StatusOr<std::optional<double>> Resume(PendingTotal& total) override;

 private:
  struct Site;
  // Makes one device's copy of a stripe, with the options that are the stripe's own.
  using Builder = absl::FunctionRef<absl::StatusOr<SharedSegment>(int device, const Stripe&,
                                                                  const SegmentOptions&)>;

  absl::StatusOr<std::shared_ptr<Site>> Reserve(PointsView shape, const SegmentOptions& options);
  absl::StatusOr<SharedSegment> Build(const std::shared_ptr<Site>& site, PointsView shape,
                                      const SegmentOptions& options, Builder builder);
  absl::StatusOr<SharedSegment> GatherOn(int device, std::span<const ShardRows> pieces,
                                         const SegmentOptions& options);
  absl::Status ForEachCopy(std::span<const Shard> shards,
                           absl::FunctionRef<absl::Status(size_t shard, int device)> body);
  absl::Status Fetch(std::span<const ShardRows> pieces, std::span<std::byte> out);

  // Replaces the resident `queries` that one of `devices` lacks by copies in `storage`.
  absl::Status Broadcast(std::span<QueryRows> queries, DeviceSet devices,
                         std::deque<std::vector<std::byte>>& storage);
  // As Roster::Take, for work whose bits may depend on the model of the GPU.
  Roster::Turn TakeSteadily(DeviceSet among) {
    return roster_.Take(alike_ ? among : Only(FirstOf(among)));
  }

  std::vector<std::unique_ptr<DeviceEngine>> devices_;
  bool alike_ = true;      // Whether they are all of one model.
  int64_t replica_share_;  // What replicas may take of each device,
  int64_t small_bytes_;    // and the most for one segment.

  std::mutex placing_;
  std::atomic<int64_t> replicated_ = 0;  // What they do take of each.
  size_t brief_segments_ = 0;            // So far. Needs `placing_`.

  Roster roster_;
  Crew crew_;
};

}  // namespace vernier::kernels
