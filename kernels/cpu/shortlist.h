// The Shortlist in which a thread keeps the nearest points that it has seen: see tree/visitors.h.
//
// Points wait as keys. The least upper halves of those bound a short list's search, so most queries
// take one exact look, at the end, at little more than their answer.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "absl/container/fixed_array.h"
#include "kernels/cpu/few.h"
#include "kernels/cpu/team.h"
#include "kernels/query.h"
#include "kernels/tree/visitors.h"
#include "kernels/tree/walk.h"

namespace vernier::kernels {

// The points that have had their exact look, with rows for ids.
class FoundPoints {
 public:
  // `at_once` may be added between calls of Trim.
  FoundPoints(int32_t limit, int at_once)
      : limit_(limit), most_(limit + limit / 4), points_(most_ + at_once) {}

  void AddIf(Found found, bool wanted) {
    points_[size_] = {found.distance, found.row};
    size_ += wanted ? 1 : 0;
  }

  // If there are well over `limit`, keeps that many and returns the last. Else null.
  const Neighbor* Trim();

  // Writes the first `limit` in order, and returns how many there are.
  int32_t Finish(int64_t first_id, Neighbor* out);

 private:
  const Neighbor* KeepFirst();

  int32_t limit_;
  int32_t most_;
  int32_t size_ = 0;
  absl::FixedArray<Neighbor, 4 * kFew> points_;
};

class BacklogList {
 public:
  static constexpr bool kShort = true;

  BacklogList(LaneLoop /*team*/, Neighbor* out, int32_t limit)
      : out_(out), limit_(limit), found_(limit, kRoom) {
    if (limit < kFew) std::fill_n(least_.of, RoundUp(limit, LeastFew::kPadding), INT32_MAX);
  }

  template <typename Probe>
  void Offer(const Probe& probe, Cutoff& cutoff, uint32_t lanes, int32_t first,
             const LaneLoop::Lanes<double>& keys) {
    int waiting = waiting_;
    for (; lanes != 0; lanes &= lanes - 1, ++waiting) {
      keys_[waiting] = keys[LowestBit(lanes)];
      places_[waiting] = first + LowestBit(lanes);
    }
    waiting_ = waiting;
    // A radius that was counted first has room for all its points, and so never ranks them.
    ranking_ = ranking_ || (limit_ < kFew && waiting > limit_);
    if (ranking_) {
      KeepLeast({keys_ + ranked_, keys_ + waiting}, limit_, least_);
      ranked_ = waiting;
      cutoff.LowerTo(probe.UpperHalfPast(least_.of[limit_ - 1]));
    }
    if (waiting < kFew) return;
    Settle(probe, cutoff);
    if (const Neighbor* last = found_.Trim()) {
      cutoff.EndAt(probe, {last->distance, static_cast<int32_t>(last->id)});
    }
  }

  template <typename Probe>
  int32_t Finish(const Probe& probe, Cutoff& cutoff, int64_t first_id) {
    Settle(probe, cutoff);
    return found_.Finish(first_id, out_);
  }

 private:
  static constexpr int kRoom = kFew + kLanes;

  template <typename Probe>
  void Settle(const Probe& probe, const Cutoff& cutoff) {
    int kept = 0;
    for (int i = 0; i < waiting_; ++i) {
      const double key = keys_[kept] = keys_[i];
      places_[kept] = places_[i];
      kept += UpperHalf(key) <= cutoff.farthest ? 1 : 0;
    }
    for (int i = 0; i < kept; ++i) {
      const Found found = Examine(probe, places_[i], keys_[i]);
      found_.AddIf(found, found < cutoff.last);
    }
    waiting_ = ranked_ = 0;
  }

  Neighbor* out_;
  int32_t limit_;
  int waiting_ = 0;
  int ranked_ = 0;  // How many of those are in `least_`.
  bool ranking_ = false;
  double keys_[kRoom];
  int32_t places_[kRoom];
  LeastFew least_;
  FoundPoints found_;
};

}  // namespace vernier::kernels
