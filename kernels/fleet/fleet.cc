// A fleet's segments and bitmaps, and their memory.
#include "kernels/fleet/fleet.h"

#include <algorithm>
#include <bit>
#include <map>
#include <numeric>
#include <utility>

#include "kernels/budget.h"
#include "kernels/portable.h"

namespace vernier::kernels {
namespace {

constexpr int64_t kReplicaShares = 8;  // In what segments may take of the smallest device.
constexpr int64_t kSmallsInShare = 4;
constexpr int64_t kMovedBytes = 16 << 20;  // Of rows, through the host at a time.

PointsView Slice(const PointsView& chunk, int64_t first, int64_t count) {
  return chunk.Slice(first, count);
}
ShardRows Slice(const ShardRows& piece, int64_t first, int64_t count) {
  return {piece.shard, piece.first + first, count};
}

// The stripe's rows among `parts`, which lie end to end.
template <typename Part>
std::vector<Part> RowsOf(const Stripe& stripe, std::span<const Part> parts, int64_t Part::* size) {
  std::vector<Part> inside;
  int64_t start = 0;
  for (const Part& part : parts) {
    const int64_t first = std::max<int64_t>(stripe.first - start, 0);
    const int64_t end = std::min(stripe.first + stripe.rows - start, part.*size);
    if (first < end) inside.push_back(Slice(part, first, end - first));
    start += part.*size;
  }
  return inside;
}

}  // namespace

// Where a segment lies, and what it holds of the replicas' share for as long as it lives.
struct Fleet::Site {
  Site(std::vector<Stripe> stripes, std::atomic<int64_t>& replicated)
      : stripes(std::move(stripes)), replicated(replicated) {}
  ~Site() { replicated -= held; }

  bool replicates() const { return !std::has_single_bit(stripes.front().devices); }
  void Hold(int64_t bytes) {
    if (replicates()) replicated += bytes - std::exchange(held, bytes);
  }

  std::vector<Stripe> stripes;
  std::atomic<int64_t>& replicated;
  int64_t held = 0;
  std::optional<Segment> segment;
};

Fleet::Fleet(std::vector<std::unique_ptr<DeviceEngine>> devices, int64_t replica_bytes)
    : devices_(std::move(devices)) {
  int64_t least = INT64_MAX;
  for (const auto& device : devices_) {
    least = std::min(least, device->memory().resident_limit);
    alike_ &= device->Describe() == devices_.front()->Describe();
  }
  replica_share_ = least / kReplicaShares;
  small_bytes_ = replica_bytes > 0 ? replica_bytes : replica_share_ / kSmallsInShare;
}

std::vector<DeviceReport> Fleet::Report() const {
  std::vector<DeviceReport> reports;
  reports.reserve(devices_.size());
  for (const auto& device : devices_) reports.push_back(device->Report().front());
  return reports;
}

Footprint Fleet::FootprintOf(std::span<const LiveSegment> set) const {
  const DealtSet dealt(set);
  const std::span<const Hand> hands = dealt.hands();
  return {.width = static_cast<int>(hands.size()),
          .copies = hands.size() == 1 ? std::popcount(hands.front().devices) : 1};
}

MemoryUse Fleet::memory() const {
  MemoryUse all;
  for (const auto& device : devices_) {
    const MemoryUse use = device->memory();
    all.limit += use.limit;
    all.resident_limit += use.resident_limit;
    all.resident += use.resident;
    all.working += use.working;
  }
  return all;
}

// Counts each segment once, and sets the room for further copies aside whether it is used or not.
// So sets that fit will fit in any order, as they must when they are loaded again.
absl::Status Fleet::CheckRoom(int64_t bytes) const {
  const int64_t further = std::ssize(devices_) - 1;
  MemoryUse use = memory();
  use.limit -= further * replica_share_;
  use.resident_limit -= further * replica_share_;
  use.resident = std::max<int64_t>(use.resident - further * replicated_, 0);
  use.working = 0;  // Each device minds its own.
  return CheckResident(use, bytes);
}

absl::StatusOr<std::shared_ptr<Fleet::Site>> Fleet::Reserve(PointsView shape,
                                                            const SegmentOptions& options) {
  Demand demand = {shape.rows, BytesToBuild(shape, options)};
  const std::scoped_lock lock(placing_);
  if (absl::Status room = CheckRoom(demand.bytes); !room.ok()) return room;
  if (options.brief || options.metrics.empty()) {
    demand.turn = alike_ ? static_cast<int>(brief_segments_++ % devices_.size()) : 0;
  }
  Supply supply = {.replica_room = replica_share_ - replicated_, .small = small_bytes_};
  for (const auto& device : devices_) supply.rooms.push_back(ResidentRoom(device->memory()));
  auto site = std::make_shared<Site>(Place(demand, supply), replicated_);
  site->Hold(demand.bytes);
  return site;
}

absl::StatusOr<SharedSegment> Fleet::Build(const std::shared_ptr<Site>& site, PointsView shape,
                                           const SegmentOptions& options, Builder builder) {
  SegmentOptions whole = options;
  whole.shared_ids = options.Ids(shape.rows);
  std::vector<Shard> shards;
  for (const Stripe& stripe : site->stripes) {
    shards.push_back({stripe, Replicas<Segment>(devices_.size())});
  }
  absl::Status status = ForEachCopy(shards, [&](size_t index, int device) {
    Shard& shard = shards[index];
    SegmentOptions own = whole;
    own.shared_ids = whole.shared_ids->Slice(shard.first, shard.rows);
    own.ids = own.shared_ids->listed();
    if (!own.defects.empty()) own.defects = own.defects.subspan(shard.first, shard.rows);
    return Assign(shard.on[device], builder(device, shard, own));
  });
  if (!status.ok()) return status;
  site->Hold(shards.front().Any()->bytes());
  return SharedSegment(site, &site->segment.emplace(std::move(shards), whole));
}

absl::Status Fleet::ForEachCopy(std::span<const Shard> shards,
                                absl::FunctionRef<absl::Status(size_t, int)> body) {
  std::vector<std::pair<size_t, int>> copies;
  for (size_t shard = 0; shard < shards.size(); ++shard) {
    for (DeviceSet left = shards[shard].devices; left != 0; left &= left - 1) {
      copies.emplace_back(shard, FirstOf(left));
    }
  }
  return crew_.ForEach(copies.size(),
                       [&](size_t i) { return body(copies[i].first, copies[i].second); });
}

absl::StatusOr<SharedSegment> Fleet::Load(std::span<const PointsView> chunks,
                                          const SegmentOptions& options) {
  const PointsView shape = ShapeOf(chunks);
  const auto site = Reserve(shape, options);
  if (!site.ok()) return site.status();
  return Build(*site, shape, options, [&](int device, const Stripe& stripe, const auto& own) {
    return devices_[device]->Load(RowsOf(stripe, chunks, &PointsView::rows), own);
  });
}

absl::StatusOr<SharedSegment> Fleet::Gather(std::span<const SegmentRows> runs,
                                            const SegmentOptions& options) {
  const PointsView shape = ShapeOf(runs);
  const std::vector<ShardRows> pieces = CutAtShards(runs);
  const auto gather = [&](int device, const Stripe& stripe, const SegmentOptions& own) {
    return GatherOn(device, RowsOf(stripe, std::span(pieces), &ShardRows::count), own);
  };
  if (options.metrics.empty()) {  // A query's own copy stays beside its first rows.
    const Roster::Turn turn = TakeSteadily(pieces.front().shard->devices);
    const Stripe all = {0, shape.rows, Only(turn.device())};
    return Build(std::make_shared<Site>(std::vector{all}, replicated_), shape, options, gather);
  }
  const auto site = Reserve(shape, options);
  if (!site.ok()) return site.status();
  return Build(*site, shape, options, gather);
}

absl::StatusOr<SharedSegment> Fleet::GatherOn(int device, std::span<const ShardRows> pieces,
                                              const SegmentOptions& options) {
  const PointsView row = pieces.front().shard->Any()->points().Slice(0, 1);
  const int64_t most = CeilDiv(kMovedBytes, row.bytes());

  // The rows that it lacks travel in parcels of `most`.
  std::vector<std::vector<ShardRows>> parcels;
  std::vector<SegmentRows> runs;
  std::vector<std::pair<size_t, size_t>> awaited;  // A run, and the parcel that brings it.
  int64_t packed = most;
  for (ShardRows piece : pieces) {
    if (piece.IsOn(Only(device))) {
      runs.push_back(piece.On(device));
      continue;
    }
    while (piece.count > 0) {
      if (packed == most) {
        parcels.emplace_back();
        packed = 0;
      }
      const int64_t count = std::min(piece.count, most - packed);
      parcels.back().push_back(Slice(piece, 0, count));
      awaited.emplace_back(runs.size(), parcels.size() - 1);
      runs.push_back({.first = packed, .count = count});
      packed += count;
      piece = Slice(piece, count, piece.count - count);
    }
  }

  std::vector<SharedSegment> imports(parcels.size());
  std::vector<std::byte> values;
  for (size_t i = 0; i < parcels.size(); ++i) {
    const int64_t rows = i + 1 < parcels.size() ? most : packed;
    values.resize(rows * row.bytes());
    absl::Status status = Fetch(parcels[i], values);
    if (status.ok()) {
      const PointsView points = {values.data(), row.type, rows, row.dim};
      status = Assign(imports[i], devices_[device]->Import(points, options));
    }
    if (!status.ok()) return status;
  }
  for (const auto& [run, parcel] : awaited) runs[run].segment = imports[parcel].get();
  return devices_[device]->Gather(runs, options);
}

absl::StatusOr<SharedBitmap> Fleet::LoadBitmap(const Segment& segment, RowMask mask) {
  const std::span<const Shard> shards = segment.shards();
  std::vector parts(shards.size(), Replicas<Bitmap>(devices_.size()));
  absl::Status status = ForEachCopy(shards, [&](size_t index, int device) {
    const Shard& shard = shards[index];
    const auto words =
        mask.words().subspan(shard.first / kShardStep, CeilDiv(shard.rows, kShardStep));
    RowMask part(shard.rows, std::vector(words.begin(), words.end()));
    if (part.Count() == shard.rows) return health();
    return Assign(parts[index][device],
                  devices_[device]->LoadBitmap(*shard.on[device], std::move(part)));
  });
  if (!status.ok()) return status;
  return std::make_shared<const Bitmap>(std::move(parts), std::move(mask));
}

absl::Status Fleet::Read(const Segment& segment, std::span<const int64_t> rows,
                         std::span<std::byte> out) {
  std::vector<SegmentRows> runs;
  runs.reserve(rows.size());
  for (const int64_t row : rows) runs.push_back({&segment, row, 1});
  return Fetch(CutAtShards(runs), out);
}

// Reads each shard once, however its rows are scattered among the pieces.
absl::Status Fleet::Fetch(std::span<const ShardRows> pieces, std::span<std::byte> out) {
  if (pieces.empty()) return absl::OkStatus();
  const int64_t row_bytes = pieces.front().shard->Any()->points().Slice(0, 1).bytes();
  struct Source {
    std::vector<int64_t> rows;
    std::vector<std::byte> values;
    int64_t taken = 0;  // Bytes.
  };
  std::map<const Shard*, Source> sources;
  for (const auto& [shard, first, count] : pieces) {
    std::vector<int64_t>& rows = sources[shard].rows;
    rows.resize(rows.size() + count);
    std::iota(rows.end() - count, rows.end(), first);
  }
  for (auto& [shard, source] : sources) {
    const Roster::Turn turn = roster_.Take(shard->devices);
    DeviceEngine& holder = *devices_[turn.device()];
    const Segment& copy = *shard->on[turn.device()];
    if (sources.size() == 1) return holder.Read(copy, source.rows, out);
    source.values.resize(source.rows.size() * row_bytes);
    if (absl::Status status = holder.Read(copy, source.rows, source.values); !status.ok()) {
      return status;
    }
  }
  std::byte* end = out.data();
  for (const ShardRows& piece : pieces) {
    Source& source = sources[piece.shard];
    end = std::copy_n(&source.values[source.taken], piece.count * row_bytes, end);
    source.taken += piece.count * row_bytes;
  }
  return absl::OkStatus();
}

}  // namespace vernier::kernels
