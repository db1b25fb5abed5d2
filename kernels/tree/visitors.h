// What a traversal does at the leaves: count or mark the points in a radius, or keep the nearest.
#pragma once

#include <cstdint>

#include "kernels/atomic.h"
#include "kernels/batch.h"
#include "kernels/team.h"
#include "kernels/tree/layout.h"
#include "kernels/tree/marks.h"
#include "kernels/tree/walk.h"

namespace vernier::kernels {

// A query's reach, in the terms of one tree.
struct Quest {
  Cutoff cutoff;
  int32_t excluded;  // A row, or -1.
  int32_t query;
};

// Counts the live points within a radius, the excluded one too, and marks all but that one if
// asked. `populations` are those of live rows. If they are null, a count gives up where it would
// take many rows at once, and is then negative.
template <typename Team, typename Probe>
class RadiusVisitor {
 public:
  VERNIER_INLINE RadiusVisitor(Team team, const Probe& probe, const Target& target,
                               const Quest& quest, const int32_t* populations, const Marks& marks)
      : team_(team),
        probe_(probe),
        target_(target),
        cutoff_(quest.cutoff),
        excluded_(quest.excluded),
        populations_(populations),
        marks_(marks) {}

  VERNIER_INLINE const Cutoff& cutoff() const { return cutoff_; }
  VERNIER_INLINE int32_t count() const { return count_; }

  // Takes the boxes that lie wholly inside without opening them. Only a radius that reaches much
  // of a node is likely to hold one, so a small radius does not pay for the test.
  VERNIER_INLINE void Enter(OpenNode<Team>& node) {
    const auto reached = [&](int lane) { return node.tickets[lane] <= cutoff_.farthest; };
    if (CountBits(team_.Vote(reached)) < kLanes / 2) return;
    if (populations_ == nullptr) return GiveUpIfSlow(node);
    const auto take_if_inside = [&](int lane) {
      const int32_t box = node.first_box + lane;
      if (!reached(lane) || !IsInside(box)) return 0;
      node.tickets[lane] = kNoTicket;
      if (marking()) marks_.Claim(box, excluded_);
      return populations_[box];
    };
    count_ += team_.Reduce(take_if_inside, Add{});
  }

  VERNIER_INLINE void Visit(Stretch leaf) {
    const auto keys =
        team_.Map(leaf.count, [&](int lane) { return probe_.PointKey(leaf.first + lane); });
    uint32_t inside = FirstLanes(leaf.count) & team_.Vote([&](int lane) {
      return UpperHalf(keys[lane]) <= cutoff_.farthest;
    });
    const uint32_t near_edge =
        team_.Vote([&](int lane) { return UpperHalf(keys[lane]) >= cutoff_.tied; });
    if ((inside & near_edge) != 0 || marking() || target_.live != nullptr) {
      inside = team_.Vote([&](int lane) {
        return (inside >> lane & 1) != 0 && Accept(leaf.first + lane, keys[lane]);
      });
    }
    count_ += CountBits(inside);
  }

 private:
  VERNIER_INLINE bool marking() const { return marks_.rows != nullptr; }

  VERNIER_INLINE void GiveUpIfSlow(const OpenNode<Team>& node) {
    constexpr int32_t kManyRows = 1024;
    const auto rows_inside = [&](int lane) {
      const int32_t box = node.first_box + lane;
      const bool inside = node.tickets[lane] <= cutoff_.farthest && IsInside(box);
      return inside ? probe_.tree().populations[box] : 0;
    };
    if (team_.Reduce(rows_inside, Add{}) < kManyRows) return;
    count_ = INT32_MIN;
    cutoff_.LowerTo(0);
  }

  VERNIER_INLINE bool IsInside(int32_t box) const {
    return UpperHalf(probe_.FarKey(box)) < cutoff_.tied ||
           (probe_.IsPoint(box) && probe_.Floor(box) <= cutoff_.last.distance);
  }

  VERNIER_INLINE bool Accept(int32_t place, double key) const {
    const int32_t row = probe_.tree().rows[place];
    if (probe_.PointDistance(place, key) > cutoff_.last.distance || !target_.IsLive(row))
      return false;
    if (marking() && row != excluded_) AtomicSetBit(marks_.rows, row);
    return true;
  }

  Team team_;
  const Probe& probe_;
  const Target& target_;
  Cutoff cutoff_;
  int32_t excluded_;
  const int32_t* populations_;
  const Marks& marks_;
  int32_t count_ = 0;
};

// Keeps the first `limit` points in reach, in a backend's Shortlist:
//
//   Shortlist(team, out, limit)
//   kShort                                     Whether it needs few registers.
//   Offer(probe, cutoff, lanes, first, keys)   Takes the point at place first + lane for each of
//                                              `lanes`, and lowers `cutoff` as it can.
//   Finish(probe, cutoff, first_id)            Leaves in `out`, in order, the first `limit` that
//   are
//                                              before the cutoff, and returns how many there are.
template <typename Team, typename Probe, typename Shortlist>
class NearestVisitor {
 public:
  VERNIER_INLINE NearestVisitor(Team team, const Probe& probe, const Target& target,
                                const Quest& quest, Neighbor* out, int32_t limit)
      : team_(team),
        probe_(probe),
        target_(target),
        cutoff_(quest.cutoff),
        excluded_(quest.excluded),
        list_(team, out, limit) {}

  VERNIER_INLINE const Cutoff& cutoff() const { return cutoff_; }
  VERNIER_INLINE void Enter(OpenNode<Team>& /*node*/) {}

  VERNIER_INLINE void Visit(Stretch leaf) {
    const auto keys =
        team_.Map(leaf.count, [&](int lane) { return probe_.PointKey(leaf.first + lane); });
    uint32_t wanted = FirstLanes(leaf.count) & team_.Vote([&](int lane) {
      return UpperHalf(keys[lane]) <= cutoff_.farthest;
    });
    if (wanted == 0) return;
    if (excluded_ >= 0 || target_.live != nullptr) {
      const auto rows =
          team_.Map(leaf.count, [&](int lane) { return probe_.tree().rows[leaf.first + lane]; });
      wanted &= team_.Vote(
          [&](int lane) { return rows[lane] != excluded_ && target_.IsLive(rows[lane]); });
    }
    list_.Offer(probe_, cutoff_, wanted, leaf.first, keys);
  }

  VERNIER_INLINE int32_t Finish() { return list_.Finish(probe_, cutoff_, target_.first_id); }

 private:
  Team team_;
  const Probe& probe_;
  const Target& target_;
  Cutoff cutoff_;
  int32_t excluded_;
  Shortlist list_;
};

// The exact reading of the point at `place`, given its key.
template <typename Probe>
VERNIER_INLINE Found Examine(const Probe& probe, int32_t place, double key) {
  const int32_t row = probe.tree().rows[place];
  return {probe.PointDistance(place, key), row};
}

}  // namespace vernier::kernels
