// How a fleet divides a query among its devices.
#include <algorithm>
#include <numeric>
#include <utility>
#include <variant>

#include "kernels/fleet/fleet.h"
#include "kernels/fleet/join.h"
#include "kernels/queries.h"
#include "kernels/reduce_ids.h"

namespace vernier::kernels {
namespace {

DeviceSet DevicesOf(std::span<const Roster::Turn> turns) {
  DeviceSet devices = 0;
  for (const Roster::Turn& turn : turns) devices |= Only(turn.device());
  return devices;
}

// `rows` have been broadcast to `device`.
QueryRows On(int device, const QueryRows& rows) {
  const auto* resident = std::get_if<SegmentRows>(&rows);
  return resident != nullptr ? CutAtShards({resident, 1}).front().On(device) : rows;
}

// How many queries repay the waking of another thread and device.
int64_t QueriesWorthADevice(std::span<const LiveSegment> set) {
  constexpr int64_t kTerms = int64_t{1} << 33;
  int64_t values = 1;
  for (const LiveSegment& part : set) values += part.segment->rows() * part.segment->dim();
  return std::clamp<int64_t>(kTerms / values, 64, 1024);
}

// The part of `request`, which has no filters, that is about `count` queries from `first` on.
SearchRequest Narrow(SearchRequest request, int64_t first, int64_t count,
                     std::vector<QueryRows>& storage) {
  std::vector<int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  request.queries = storage = PickRows(request.queries, numbers);
  if (request.reaches.size() > 1) request.reaches = request.reaches.subspan(first, count);
  if (!request.denied_ids.empty()) request.denied_ids = request.denied_ids.subspan(first, count);
  return request;
}

absl::StatusOr<SearchResult> SearchHand(DeviceEngine& engine, int device, const DealtSet& dealt,
                                        const Hand& hand, SearchRequest request) {
  const std::vector<LiveSegment> set = dealt.On(device, hand, request.set);
  std::vector<QueryRows> queries;
  for (const QueryRows& rows : request.queries) queries.push_back(On(device, rows));
  std::deque<std::vector<LiveSegment>> views;
  std::vector<Filtered> filters;
  for (const Filtered& run : request.filters) {
    filters.push_back({run.queries, views.emplace_back(dealt.On(device, hand, run.set))});
  }
  request.set = set;
  request.queries = queries;
  request.filters = filters;
  return engine.Search(request);
}

// A total that must go on where it began.
class PlacedTotal final : public PendingTotal {
 public:
  PlacedTotal(int device, std::shared_ptr<PendingTotal> total)
      : device_(device), total_(std::move(total)) {}

  int device() const { return device_; }
  std::optional<double> Step(Device& device) override { return total_->Step(device); }

 private:
  int device_;
  std::shared_ptr<PendingTotal> total_;
};

}  // namespace

absl::Status Fleet::Broadcast(std::span<QueryRows> queries, DeviceSet devices,
                              std::deque<std::vector<std::byte>>& storage) {
  for (QueryRows& rows : queries) {
    const auto* resident = std::get_if<SegmentRows>(&rows);
    if (resident == nullptr) continue;
    const std::vector<ShardRows> pieces = CutAtShards({resident, 1});
    if (pieces.size() == 1 && pieces.front().IsOn(devices)) continue;
    PointsView copy = ShapeOf(rows);
    std::vector<std::byte>& values = storage.emplace_back(copy.bytes());
    if (absl::Status status = Fetch(pieces, values); !status.ok()) return status;
    copy.data = values.data();
    rows = copy;
  }
  return absl::OkStatus();
}

// Each hand takes a device. If there is only one, idle replicas share a large batch among them.
absl::StatusOr<SearchResult> Fleet::Search(const SearchRequest& request) {
  const DealtSet dealt(request.set);
  const std::span<const Hand> hands = dealt.hands();
  std::vector<Roster::Turn> turns;
  for (const Hand& hand : hands) turns.push_back(roster_.Take(hand.devices));
  const int64_t count = CountRows(request.queries);
  if (hands.size() == 1 && request.filters.empty()) {
    while (std::ssize(turns) < count / QueriesWorthADevice(request.set)) {
      std::optional<Roster::Turn> idle = roster_.TakeIfIdle(hands.front().devices);
      if (!idle) break;
      turns.push_back(*std::move(idle));
    }
  }
  const bool shares_queries = turns.size() > hands.size();
  const auto hand_of = [&](size_t i) -> const Hand& { return hands[shares_queries ? 0 : i]; };

  std::vector<QueryRows> queries(request.queries.begin(), request.queries.end());
  std::deque<std::vector<std::byte>> storage;
  if (absl::Status sent = Broadcast(queries, DevicesOf(turns), storage); !sent.ok()) return sent;

  std::vector<SearchResult> parts(turns.size());
  absl::Status status = crew_.ForEach(turns.size(), [&](size_t i) {
    SearchRequest part = request;
    part.queries = queries;
    std::vector<QueryRows> picked;
    if (shares_queries) {
      const int64_t first = count * i / turns.size();
      part = Narrow(part, first, count * (i + 1) / turns.size() - first, picked);
    }
    const int device = turns[i].device();
    return Assign(parts[i], SearchHand(*devices_[device], device, dealt, hand_of(i), part));
  });
  turns.clear();
  if (!status.ok()) return status;
  if (parts.size() == 1) return std::move(parts.front());

  SearchResult whole = shares_queries ? JoinQueries(parts) : JoinPoints(parts, request.reaches);
  if (request.goal == Goal::kMark) {
    for (size_t i = 0; i < parts.size(); ++i)
      dealt.AddMarks(hand_of(i), parts[i].marks, whole.marks);
  }
  return whole;
}

// Each shard of the columns gives a strip of the matrix.
absl::Status Fleet::Matrix(const MatrixRequest& request, std::span<std::byte> out) {
  if (out.empty()) return absl::OkStatus();
  const std::vector<ShardRows> strips = CutAtShards({&request.columns, 1});
  std::vector<Roster::Turn> turns;
  turns.reserve(strips.size());
  for (const ShardRows& strip : strips) turns.push_back(TakeSteadily(strip.shard->devices));
  QueryRows rows = request.rows;
  std::deque<std::vector<std::byte>> storage;
  if (absl::Status sent = Broadcast({&rows, 1}, DevicesOf(turns), storage); !sent.ok()) return sent;

  const int64_t entry = SizeOf(request.type);
  const int64_t lines = request.paired ? 1 : ShapeOf(rows).rows;
  return crew_.ForEach(strips.size(), [&](size_t i) {
    const int device = turns[i].device();
    const ShardRows& strip = strips[i];
    const int64_t first = strip.shard->first + strip.first - request.columns.first;
    MatrixRequest part = request;
    part.rows = On(device, request.paired ? Slice(rows, first, strip.count) : rows);
    part.columns = strip.On(device);
    const int64_t width = strip.count * entry;
    if (lines == 1 || strips.size() == 1) {
      return devices_[device]->Matrix(part, out.subspan(first * entry, lines * width));
    }
    std::vector<std::byte> values(lines * width);
    absl::Status status = devices_[device]->Matrix(part, values);
    for (int64_t line = 0; line < lines; ++line) {
      std::copy_n(&values[line * width], width,
                  &out[(line * request.columns.count + first) * entry]);
    }
    return status;
  });
}

// The hands and their order follow from the set alone, so the bits do not depend on what is busy.
absl::StatusOr<ReduceResult> Fleet::Reduce(const ReduceRequest& request) {
  const DealtSet dealt(request.set);
  std::vector<Roster::Turn> turns;
  for (const Hand& hand : dealt.hands()) turns.push_back(TakeSteadily(hand.devices));
  QueryRows rows = request.queries;
  std::deque<std::vector<std::byte>> storage;
  if (absl::Status sent = Broadcast({&rows, 1}, DevicesOf(turns), storage); !sent.ok()) return sent;

  std::vector<ReduceResult> parts(turns.size());
  absl::Status status = crew_.ForEach(turns.size(), [&](size_t i) {
    const int device = turns[i].device();
    const std::vector<LiveSegment> set = dealt.On(device, dealt.hands()[i], request.set);
    ReduceRequest part = request;
    part.set = set;
    part.queries = On(device, rows);
    absl::Status reduced = Assign(parts[i], devices_[device]->Reduce(part));
    for (auto& total : parts[i].pending) total = std::make_shared<PlacedTotal>(device, total);
    return reduced;
  });
  if (!status.ok()) return status;
  for (size_t i = 1; i < parts.size(); ++i) JoinReduced(parts[i], 0, parts.front());
  return std::move(parts.front());
}

absl::StatusOr<std::optional<double>> Fleet::Resume(PendingTotal& total) {
  const Roster::Turn turn = roster_.Take(Only(dynamic_cast<PlacedTotal&>(total).device()));
  return devices_[turn.device()]->Resume(total);
}

}  // namespace vernier::kernels
