#include "kernels/engine.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernels/device_engine.h"
#include "kernels/fleet/fleet.h"
#include "kernels/health.h"
#include "kernels/lanes.h"
#include "kernels/queries.h"
#include "kernels/reduce/plan.h"

namespace vernier::kernels {

bool TakesLinearTime(const ReduceRequest& request) {
  if (request.set.empty() || AnyDenied(request.denied_ids)) return false;
  std::vector<LiveSegment> samples;  // The method depends on no row, so any shard will do.
  for (const auto& [segment, live] : request.set) {
    samples.push_back({segment->shards().empty() ? segment : segment->shards().front().Any()});
  }
  const ReduceMethod method =
      ChooseMethod(samples, request.metric, request.reduction, ShapeOf(request.queries).type);
  return method == ReduceMethod::kSquares || method == ReduceMethod::kFarField;
}

absl::StatusOr<std::unique_ptr<Engine>> Engine::Create(const DeviceOptions& device,
                                                       const EngineOptions& options) {
  std::vector<int> numbers = options.devices;
  if (numbers.empty()) {
    numbers.resize(std::clamp(CountDevices(device.backend), 1, kMaxDevices));
    std::iota(numbers.begin(), numbers.end(), 0);
  }
  if (std::ssize(numbers) > kMaxDevices) {
    return absl::InvalidArgumentError(
        absl::StrCat("At most ", kMaxDevices, " devices can be used."));
  }

  const auto health = std::make_shared<Health>();
  std::vector<std::unique_ptr<DeviceEngine>> engines;
  absl::Status refusal;
  for (const int number : numbers) {
    const auto sharers =
        device.backend == Backend::kCpu ? std::ssize(numbers) : std::ranges::count(numbers, number);
    auto lanes = Lanes::Open(device, {number, static_cast<int>(sharers)}, options, health);
    if (lanes.ok()) {
      engines.push_back(std::make_unique<DeviceEngine>(*std::move(lanes)));
    } else if (options.devices.empty()) {
      refusal.Update(lanes.status());
    } else {
      return lanes.status();
    }
  }
  if (engines.empty()) return refusal;
  if (engines.size() == 1) return std::move(engines.front());
  return std::make_unique<Fleet>(std::move(engines), options.replica_bytes);
}

std::string Engine::Describe() const {
  const std::vector<DeviceReport> reports = Report();
  std::string text;
  for (auto first = reports.begin(), end = first; first != reports.end(); first = end) {
    while (end != reports.end() && end->name == first->name) ++end;
    absl::StrAppend(&text, text.empty() ? "" : " + ",
                    end - first > 1 ? absl::StrCat(end - first, " x ") : "", first->name);
  }
  return text;
}

absl::StatusOr<std::shared_ptr<const Segment>> Engine::Compact(std::span<const LiveSegment> set,
                                                               SegmentOptions options) {
  const LiveRows live = ListLive(set);
  options.ids = live.ids;
  return Gather(live.runs, options);
}

}  // namespace vernier::kernels
