#include "kernels/lanes.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <new>
#include <stop_token>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"

namespace vernier::kernels {
namespace {

using namespace std::chrono_literals;

// A kind that is here twice runs two calls side by side, so that one copies while the other
// computes.
constexpr std::array kLaneKinds = {LaneKind::kQueries,       LaneKind::kQueries,
                                   LaneKind::kSmallSegments, LaneKind::kMediumSegments,
                                   LaneKind::kLargeSegments, LaneKind::kBitmaps,
                                   LaneKind::kCopies};

constexpr bool HoldsSegments(LaneKind kind) {
  return kind >= LaneKind::kSmallSegments && kind <= LaneKind::kLargeSegments;
}

// The watchdog counts its own looks and reads no clock, so a suspended process has not hung.
constexpr int kLooksPerHang = 16;

std::jthread Every(std::chrono::microseconds period, std::function<void()> task) {
  return std::jthread([period, task = std::move(task)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any alarm;
    while (!alarm.wait_for(lock, stop, period, [&] { return stop.stop_requested(); })) task();
  });
}

}  // namespace

// A device and its account. Only Refund and IsHung may be called by others than its occupant.
class Lanes::Lane final : public Account {
 public:
  Lane(LaneKind kind, std::unique_ptr<Device> device, MemoryBudget& budget)
      : kind_(kind),
        purpose_(HoldsSegments(kind) ? MemoryBudget::Purpose::kResident
                                     : MemoryBudget::Purpose::kWorking),
        budget_(budget),
        device_(std::move(device)) {
    device_->ChargeTo(*this);
  }

  Device& device() const { return *device_; }

  // These three need the lanes' mutex.
  bool TryOccupy(LaneKind kind) { return kind == kind_ && !std::exchange(busy_, true); }
  void Vacate() {
    budget_.Give(purpose_, std::exchange(reserved_, 0));
    stepped_ = true;
    busy_ = false;
  }
  bool IsHung() {
    looks_ = stepped_.exchange(false) || !busy_ ? 0 : looks_ + 1;
    return looks_ >= kLooksPerHang;
  }

  void Reserve(int64_t bytes) {
    budget_.Take(purpose_, bytes);
    reserved_ = bytes;
  }

  // Nearly every step of a call allocates, so this is also the sign of progress.
  void Charge(size_t bytes) override {
    const auto covered = static_cast<int64_t>(std::min<size_t>(reserved_, bytes));
    budget_.Take(purpose_, static_cast<int64_t>(std::min<size_t>(bytes - covered, INT64_MAX)));
    reserved_ -= covered;
    stepped_.store(true, std::memory_order_relaxed);
  }

  void Refund(size_t bytes) noexcept override {
    budget_.Give(purpose_, static_cast<int64_t>(bytes));
  }

 private:
  LaneKind kind_;
  MemoryBudget::Purpose purpose_;
  MemoryBudget& budget_;
  int64_t reserved_ = 0;  // Taken from the budget, and not yet allocated.
  bool busy_ = false;
  std::atomic<bool> stepped_ = false;  // Since the watchdog last looked.
  int looks_ = 0;                      // That found no step.
  std::unique_ptr<Device> device_;
};

absl::StatusOr<std::unique_ptr<Lanes>> Lanes::Open(const DeviceOptions& device, Seat seat,
                                                   EngineOptions options,
                                                   std::shared_ptr<Health> health) {
  std::vector<std::unique_ptr<Device>> devices;
  while (devices.size() < kLaneKinds.size()) {
    absl::StatusOr<std::unique_ptr<Device>> opened = OpenDevice(device, seat.number);
    if (!opened.ok()) return opened.status();
    devices.push_back(*std::move(opened));
  }
  if (options.hang_limit == 0ms)
    options.hang_limit = device.backend == Backend::kCpu ? 10min : 1min;
  try {
    if (options.memory_bytes == 0) {
      options.memory_bytes = devices.front()->AvailableBytes() / seat.sharers;
    }
  } catch (const std::exception& error) {
    return absl::FailedPreconditionError(absl::StrCat("The device cannot be used: ", error.what()));
  }
  return std::unique_ptr<Lanes>(
      new Lanes(std::move(devices), seat.number, std::move(options), std::move(health)));
}

Lanes::Lanes(std::vector<std::unique_ptr<Device>> devices, int number, EngineOptions options,
             std::shared_ptr<Health> health)
    : number_(number),
      options_(std::move(options)),
      health_(std::move(health)),
      budget_(options_.memory_bytes) {
  for (size_t i = 0; i < kLaneKinds.size(); ++i) {
    lanes_.push_back(std::make_unique<Lane>(kLaneKinds[i], std::move(devices[i]), budget_));
  }
  watchdog_ = Every(std::chrono::microseconds(options_.hang_limit) / kLooksPerHang,
                    [this] { LookForHangs(); });
  janitor_ = Every(1s, [this] { ReturnMemory(); });
}

Lanes::~Lanes() = default;

DeviceReport Lanes::Report() const {
  DeviceReport report{lanes_.front()->device().Describe(), budget_.use()};
  const std::scoped_lock lock(mutex_);
  report.busy = occupied_ > 0 ? busy_ + (Clock::now() - busy_since_) : busy_;
  return report;
}

absl::Status Lanes::Attempt(LaneKind kind, int64_t reserved,
                            absl::FunctionRef<void(Device&)> work) {
  Lane* lane = Occupy(kind);
  if (lane == nullptr) return health();
  const absl::Cleanup vacate = [&] { Vacate(*lane); };

  absl::Status status;
  try {
    lane->Reserve(reserved);
    work(lane->device());
    Wait(lane->device());
    return health();
  } catch (const OverBudget& refusal) {
    status = refusal.status;
  } catch (const std::bad_alloc&) {
    const MemoryUse use = budget_.use();
    status = absl::ResourceExhaustedError(absl::StrCat(
        "The device ran out of memory with ", use.resident + use.working, " bytes in use, of ",
        use.limit, " allowed; delete a set, or send less at once."));
  } catch (const DeviceError& error) {
    status = absl::InternalError(absl::StrCat("The device failed: ", error.what()));
  }

  // The caller may then free what the work was reading. Only a sticky error shows a second time.
  // Launches that were still waiting may run out of memory too, and are then dropped.
  for (int tries_left = 2;; --tries_left) {
    try {
      Wait(lane->device());
      return status;
    } catch (const std::exception& error) {
      if (tries_left > 0 && dynamic_cast<const std::bad_alloc*>(&error) != nullptr) continue;
      Fail(error.what());
      return health();
    }
  }
}

Lanes::Lane* Lanes::Occupy(LaneKind kind) {
  std::unique_lock lock(mutex_);
  for (; health().ok(); changed_.wait(lock)) {
    for (const auto& lane : lanes_) {
      if (!lane->TryOccupy(kind)) continue;
      if (occupied_++ == 0) busy_since_ = Clock::now();
      return lane.get();
    }
  }
  return nullptr;
}

void Lanes::Vacate(Lane& lane) {
  const std::scoped_lock lock(mutex_);
  lane.Vacate();
  if (--occupied_ == 0) busy_ += Clock::now() - busy_since_;
  changed_.notify_all();
}

void Lanes::Wait(Device& device) const {
  if (options_.on_wait) options_.on_wait();
  device.Synchronize();
}

void Lanes::Fail(const std::string& reason) {
  const bool first = health_->Fail(
      absl::UnavailableError(absl::StrCat("The device has failed (number ", number_, ": ", reason,
                                          "); the process must be restarted.")));
  {
    const std::scoped_lock lock(mutex_);
    changed_.notify_all();
  }
  if (first && options_.on_failure) options_.on_failure(health());
}

void Lanes::LookForHangs() {
  std::unique_lock lock(mutex_);
  if (std::ranges::none_of(lanes_, &Lane::IsHung)) return;
  lock.unlock();
  Fail(absl::StrCat("no answer for ", options_.hang_limit.count(), " ms"));
}

// Memory can be returned only once a wait has seen it freed. A fault shows in health().
void Lanes::ReturnMemory() {
  const std::optional<int64_t> keep = budget_.KeepAfterShrinking();
  if (!keep) return;
  for (const LaneKind kind : kLaneKinds) {
    if (HoldsSegments(kind)) Attempt(kind, 0, [](Device& /*device*/) {}).IgnoreError();
  }
  Attempt(LaneKind::kLargeSegments, 0, [&](Device& device) { device.Trim(*keep); }).IgnoreError();
}

}  // namespace vernier::kernels
