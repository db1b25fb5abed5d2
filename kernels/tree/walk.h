// The one traversal: depth first, nearest box first, with a team's lanes on a node's children.
#pragma once

#include <cstdint>

#include "kernels/metric/key.h"
#include "kernels/portable.h"
#include "kernels/team.h"
#include "kernels/tree/layout.h"

namespace vernier::kernels {

// A neighbour by its row. Within a segment, rows are in the order of their ids.
struct Found {
  double distance;
  int32_t row;

  VERNIER_INLINE friend bool operator<(const Found& a, const Found& b) {
    return a.distance < b.distance || (a.distance == b.distance && a.row < b.row);
  }
};

// A search wants the points that come before `last`.
struct Cutoff {
  Found last;
  Interval<double> keys;  // At last.distance.

  template <typename Probe>
  VERNIER_INLINE static Cutoff Before(const Probe& probe, Found last) {
    return {last, probe.KeysAt(last.distance)};
  }

  template <typename Probe>
  VERNIER_INLINE static Cutoff Within(const Probe& probe, double distance) {
    return Before(probe, {distance, INT32_MAX});
  }
};

// A child that is waiting for its visit: the top 27 bits of its key, over its lane. One integer
// minimum then finds the nearest child and says which it is.
using Ticket = uint32_t;
inline constexpr Ticket kNoTicket = UINT32_MAX;
inline constexpr Ticket kLaneBits = kLanes - 1;

VERNIER_INLINE uint32_t UpperHalf(double value) { return BitCast<uint64_t>(value) >> 32; }

VERNIER_INLINE Ticket TicketOf(double key, uint32_t lane) {
  return (UpperHalf(key) & ~kLaneBits) | lane;
}

// Tickets are too coarse to compare boxes that nearly tie with the cutoff: duplicates, or all that
// a distant query sees. This cancels the tickets of those that cannot come before it, judged by
// (exact distance, least row), and returns the lane of the nearest that is left, or kNoTicket.
template <typename Team, typename Probe, typename Tickets>
VERNIER_INLINE Ticket SettleTies(Team team, const Probe& probe, const Cutoff& cutoff, int32_t node,
                                 Tickets& tickets) {
  typename Team::template Lanes<double> floors;
  const uint32_t upper = team.Least([&](int lane) {
    if (tickets[lane] <= TicketOf(cutoff.keys.high, kLaneBits)) {
      floors[lane] = probe.Floor(node, lane);
      const Found best{floors[lane], probe.tree().least_rows[node * kLanes + lane]};
      if (best < cutoff.last) return UpperHalf(best.distance);
    }
    return tickets[lane] = kNoTicket;
  });
  return team.Least([&](int lane) {
    if (tickets[lane] == kNoTicket || UpperHalf(floors[lane]) != upper) return kNoTicket;
    return (static_cast<uint32_t>(BitCast<uint64_t>(floors[lane])) >> 6 << 5) | lane;
  });
}

// Shows `visitor` every leaf that may hold a point before its cutoff. A visitor has
//
//   cutoff()                       Which it may lower as it goes.
//   Enter(level, node, tickets)    Sees a node's tickets first, and may cancel any.
//   Visit(leaf)
template <typename Team, typename Probe, typename Visitor>
VERNIER_INLINE void Walk(Team team, const Probe& probe, Visitor& visitor) {
  using Tickets = typename Team::template Lanes<Ticket>;
  const TreeView& tree = probe.tree();
  Tickets above[kMaxTreeHeight];  // Of the nodes on the way down.
  Tickets tickets;
  int level = tree.height - 1;
  int32_t parent = 0;  // The box, one level up, whose children hold the tickets.

  while (true) {
    int32_t node = tree.levels[level].first_node + parent;
    const int32_t children = tree.levels[level].boxes - parent * kLanes;
    team.ForEachLane([&](int lane) {
      tickets[lane] = lane < children ? TicketOf(probe.NearKey(node, lane), lane) : kNoTicket;
    });
    visitor.Enter(level, node, tickets);

    while (true) {
      const Cutoff& cutoff = visitor.cutoff();
      Ticket next = team.Least([&](int lane) { return tickets[lane]; });
      if (next >= TicketOf(cutoff.keys.low, 0)) {
        node = tree.levels[level].first_node + parent;
        const bool tied = next <= TicketOf(cutoff.keys.high, kLaneBits);
        next = tied ? SettleTies(team, probe, cutoff, node, tickets) : kNoTicket;
      }
      if (next == kNoTicket) {
        if (++level == tree.height) return;
        tickets = above[level];
        parent /= kLanes;
        continue;
      }

      const auto chosen = static_cast<int>(next & kLaneBits);
      team.ForEachLane([&](int lane) {
        if (lane == chosen) tickets[lane] = kNoTicket;
      });
      const int32_t child = parent * kLanes + chosen;
      if (level == 0) {
        visitor.Visit(child);
        continue;
      }
      above[level--] = tickets;
      parent = child;
      break;
    }
  }
}

}  // namespace vernier::kernels
