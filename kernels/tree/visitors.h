// What a traversal does at the leaves: count or mark the points in a radius, or keep the nearest.
#pragma once

#include <cstdint>

#include "kernels/atomic.h"
#include "kernels/batch.h"
#include "kernels/team.h"
#include "kernels/tree/layout.h"
#include "kernels/tree/walk.h"

namespace vernier::kernels {

// The row with `id`, or -1 if the segment has none.
VERNIER_INLINE int32_t RowOf(const Target& target, int64_t id) {
  const bool held = id >= target.first_id && id - target.first_id < target.points.rows;
  return held ? static_cast<int32_t>(id - target.first_id) : -1;
}

// Counts the live points within a radius, the excluded one too, or else marks them, but for it.
template <typename Team, typename Probe>
class RadiusVisitor {
 public:
  VERNIER_INLINE RadiusVisitor(Team team, const Probe& probe, const Target& target,
                               const Reach& reach, uint32_t* marks)
      : team_(team),
        probe_(probe),
        target_(target),
        cutoff_(Cutoff::Within(probe, reach.max_distance)),
        excluded_(RowOf(target, reach.excluded_id)),
        marks_(marks) {}

  VERNIER_INLINE const Cutoff& cutoff() const { return cutoff_; }
  VERNIER_INLINE int32_t count() const { return count_; }

  // Counts the boxes that lie wholly inside without opening them. Only a radius that reaches most
  // of a node is likely to hold one, so a small radius does not pay for the test.
  template <typename Tickets>
  VERNIER_INLINE void Enter(int level, int32_t node, Tickets& tickets) {
    const Ticket farthest = TicketOf(cutoff_.keys.high, kLaneBits);
    const uint32_t reached = team_.Vote([&](int lane) { return tickets[lane] <= farthest; });
    if (CountBits(reached) < kLanes / 2 || marks_ != nullptr || target_.live != nullptr) return;

    const TreeLevel boxes = probe_.tree().levels[level];
    const int32_t last = boxes.boxes - 1 - (node - boxes.first_node) * kLanes;  // May not be full.
    const uint32_t inside = team_.Vote([&](int lane) {
      const bool whole =
          lane < last &&
          (probe_.FarKey(node, lane) < cutoff_.keys.low ||
           (probe_.IsPoint(node, lane) && probe_.Floor(node, lane) <= cutoff_.last.distance));
      if (whole) tickets[lane] = kNoTicket;
      return whole;
    });
    count_ += static_cast<int32_t>(int64_t{CountBits(inside)} << (5 * (level + 1)));
  }

  VERNIER_INLINE void Visit(int32_t leaf) {
    const TreeView& tree = probe_.tree();
    count_ += CountBits(team_.Vote([&](int lane) {
      if (leaf * kLanes + lane >= tree.size) return false;
      const double key = probe_.PointKey(leaf, lane);
      if (key > cutoff_.keys.high) return false;
      if (key >= cutoff_.keys.low &&
          probe_.PointDistance(leaf, lane, key) > cutoff_.last.distance) {
        return false;
      }
      if (target_.live == nullptr && marks_ == nullptr) return true;
      const int32_t row = tree.rows[leaf * kLanes + lane];
      if (!target_.IsLive(row)) return false;
      if (marks_ != nullptr && row != excluded_) AtomicSetBit(marks_, row);
      return true;
    }));
  }

 private:
  Team team_;
  const Probe& probe_;
  const Target& target_;
  Cutoff cutoff_;
  int32_t excluded_;
  uint32_t* marks_;
  int32_t count_ = 0;
};

// Keeps the first `limit` points in reach, in a backend's Shortlist:
//
//   Shortlist(team, out, limit)
//   Offer(mask, found)     Takes found[lane] for the lanes in `mask`; each comes before last().
//   full(), last()         Whether it has `limit` points for certain, and the last of those.
//   Finish(first_id)       Leaves them in order in `out`, and returns how many there are.
template <typename Team, typename Probe, typename Shortlist>
class NearestVisitor {
 public:
  VERNIER_INLINE NearestVisitor(Team team, const Probe& probe, const Target& target,
                                const Reach& reach, Shortlist& list)
      : team_(team),
        probe_(probe),
        target_(target),
        cutoff_(Cutoff::Within(probe, reach.max_distance)),
        excluded_(RowOf(target, reach.excluded_id)),
        list_(list) {}

  VERNIER_INLINE const Cutoff& cutoff() const { return cutoff_; }

  template <typename Tickets>
  VERNIER_INLINE void Enter(int /*level*/, int32_t /*node*/, Tickets& /*tickets*/) {}

  VERNIER_INLINE void Visit(int32_t leaf) {
    const TreeView& tree = probe_.tree();
    typename Team::template Lanes<Found> found;
    const uint32_t wanted = team_.Vote([&](int lane) {
      if (leaf * kLanes + lane >= tree.size) return false;
      const int32_t row = tree.rows[leaf * kLanes + lane];
      const double key = probe_.PointKey(leaf, lane);
      if (key > cutoff_.keys.high) return false;
      found[lane] = {probe_.PointDistance(leaf, lane, key), row};
      return found[lane] < cutoff_.last && row != excluded_ && target_.IsLive(row);
    });
    if (wanted == 0) return;
    list_.Offer(wanted, found);
    if (list_.full()) cutoff_ = Cutoff::Before(probe_, list_.last());
  }

 private:
  Team team_;
  const Probe& probe_;
  const Target& target_;
  Cutoff cutoff_;
  int32_t excluded_;
  Shortlist& list_;
};

}  // namespace vernier::kernels
