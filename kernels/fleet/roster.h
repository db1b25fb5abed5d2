// Sends each call to the device that has the fewest.
#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <optional>

#include "kernels/shard.h"

namespace vernier::kernels {

// Thread-safe.
class Roster {
 public:
  // Counts as a call on its device until it is destroyed.
  class Turn {
   public:
    int device() const { return roster_.get_deleter().device; }

   private:
    friend Roster;

    struct End {
      void operator()(Roster* roster) const {
        const std::scoped_lock lock(roster->mutex_);
        --roster->calls_[device];
      }

      int device;
    };

    Turn(Roster& roster, int device) : roster_(&roster, {device}) { ++roster.calls_[device]; }

    std::unique_ptr<Roster, End> roster_;
  };

  // `among` is not empty. Ties go to the first, whose caches are the likeliest to be warm.
  Turn Take(DeviceSet among) {
    const std::scoped_lock lock(mutex_);
    return {*this, LeastBusy(among)};
  }

  std::optional<Turn> TakeIfIdle(DeviceSet among) {
    const std::scoped_lock lock(mutex_);
    const int device = LeastBusy(among);
    if (calls_[device] > 0) return std::nullopt;
    return Turn(*this, device);
  }

 private:
  int LeastBusy(DeviceSet among) const {
    int best = FirstOf(among);
    for (; among != 0; among &= among - 1) {
      if (calls_[FirstOf(among)] < calls_[best]) best = FirstOf(among);
    }
    return best;
  }

  std::mutex mutex_;
  std::array<int, kMaxDevices> calls_{};
};

}  // namespace vernier::kernels
