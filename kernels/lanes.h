// An engine's streams of work on its device: whose turn it is, what they may allocate, and whether
// the device still answers.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernels/budget.h"
#include "kernels/device.h"
#include "kernels/engine_options.h"
#include "kernels/health.h"
#include "kernels/options.h"

namespace vernier::kernels {

// Work waits only for work of its own kind.
enum class LaneKind : uint8_t {
  kQueries,
  kSmallSegments,
  kMediumSegments,
  kLargeSegments,
  kBitmaps,
  kCopies
};

// Which GPU a logical device is on, and how many share that GPU's memory, or the host's.
struct Seat {
  int number = 0;
  int sharers = 1;
};

// Thread-safe.
class Lanes {
 public:
  // Fails as Engine::Create does. No work starts once any lanes that share `health` have failed.
  static absl::StatusOr<std::unique_ptr<Lanes>> Open(const DeviceOptions& device, Seat seat,
                                                     EngineOptions options,
                                                     std::shared_ptr<Health> health);
  ~Lanes();

  // Runs work(device), which returns a Status or a StatusOr, alone on a lane of that kind. Waits
  // for the device, and turns exceptions into a status. `reserved` bytes are set aside for it
  // first.
  template <typename Work>
  auto Run(LaneKind kind, const Work& work, int64_t reserved = 0) {
    using Result = decltype(work(std::declval<Device&>()));
    std::optional<Result> result;
    const absl::Status status =
        Attempt(kind, reserved, [&](Device& device) { result.emplace(work(device)); });
    return status.ok() ? *std::move(result) : Result(status);
  }

  DeviceReport Report() const;
  absl::Status health() const { return health_->status(); }
  const MemoryBudget& budget() const { return budget_; }

 private:
  using Clock = std::chrono::steady_clock;
  class Lane;

  Lanes(std::vector<std::unique_ptr<Device>> devices, int number, EngineOptions options,
        std::shared_ptr<Health> health);

  absl::Status Attempt(LaneKind kind, int64_t reserved, absl::FunctionRef<void(Device&)> work);
  Lane* Occupy(LaneKind kind);  // Null once the device has failed.
  void Vacate(Lane& lane);
  void Wait(Device& device) const;
  void Fail(const std::string& reason);

  void LookForHangs();
  void ReturnMemory();

  int number_;
  EngineOptions options_;
  std::shared_ptr<Health> health_;
  MemoryBudget budget_;
  std::vector<std::unique_ptr<Lane>> lanes_;

  mutable std::mutex mutex_;  // Guards what follows, and which lanes are busy.
  std::condition_variable changed_;
  int occupied_ = 0;
  Clock::time_point busy_since_;  // If a lane is occupied.
  Clock::duration busy_{0};       // Before that.

  // Two threads, since returning memory may itself hang. Last, so that they stop first.
  std::jthread watchdog_;
  std::jthread janitor_;
};

}  // namespace vernier::kernels
