// The one traversal: depth first, nearest box first, with a team's lanes on a node's children.
#pragma once

#include <cstdint>

#include "kernels/metric/key.h"
#include "kernels/portable.h"
#include "kernels/team.h"
#include "kernels/tree/layout.h"
#include "kernels/tree/probe.h"

namespace vernier::kernels {

// A neighbour by its row. Within a segment, rows are in the order of their ids.
struct Found {
  double distance;
  int32_t row;

  VERNIER_INLINE friend bool operator<(const Found& a, const Found& b) {
    // NOLINTNEXTLINE(readability-implicit-bool-conversion): && and || would branch on the GPU.
    return (a.distance < b.distance) | ((a.distance == b.distance) & (a.row < b.row));
  }
};

// The top 27 bits of a key, over a lane. One integer minimum finds the least and says whose it is.
using Ticket = uint32_t;
inline constexpr Ticket kNoTicket = UINT32_MAX;
inline constexpr Ticket kLaneBits = kLanes - 1;

VERNIER_INLINE Ticket TicketOf(double key, uint32_t lane) {
  return (UpperHalf(key) & ~kLaneBits) | lane;
}

// A search wants the points that come before `last`.
struct Cutoff {
  Found last;
  Ticket tied;      // From here up, a box may tie with `last` or lie beyond it.
  Ticket farthest;  // Nothing with a greater ticket is wanted.

  template <typename Probe>
  VERNIER_INLINE static Cutoff Within(const Probe& probe, double distance) {
    Cutoff cutoff{{}, kNoTicket, kNoTicket};
    cutoff.EndAt(probe, {distance, INT32_MAX});
    return cutoff;
  }

  template <typename Probe>
  VERNIER_INLINE void EndAt(const Probe& probe, Found new_last) {
    last = new_last;
    const Interval<double> keys = probe.KeysAt(last.distance);
    // One step lower, since a box's key may be short.
    tied = Min(tied, Max<Ticket>(TicketOf(keys.low, 0), kLanes) - kLanes);
    LowerTo(UpperHalf(keys.high));
  }

  // Wants nothing whose key has an upper half above `upper`.
  VERNIER_INLINE void LowerTo(uint32_t upper) {
    farthest = Min(farthest, upper | kLaneBits);
    tied = Min(tied, farthest);
  }
};

// A node on the way down. Each lane has a child, with a ticket until it is visited or ruled out.
template <typename Team>
struct alignas(16) OpenNode {
  typename Team::template Lanes<Ticket> tickets;
  typename Team::template Lanes<int32_t> firsts;  // Of each child's contents.
  typename Team::template Lanes<int32_t> counts;
  int32_t first_box;

  template <typename Probe>
  VERNIER_INLINE static OpenNode Of(Team team, const Probe& probe, Stretch boxes) {
    const auto keys =
        team.Map(boxes.count, [&](int lane) { return probe.NearKey(boxes.first + lane); });
    const auto contents =
        team.Map(boxes.count, [&](int lane) { return probe.tree().contents[boxes.first + lane]; });
    OpenNode node;
    node.first_box = boxes.first;
    team.ForEachLane([&](int lane) {
      node.tickets[lane] = lane < boxes.count ? TicketOf(keys[lane], lane) : kNoTicket;
      node.firsts[lane] = contents[lane].first;
      node.counts[lane] = contents[lane].count;
    });
    return node;
  }
};

// Tickets are too coarse for boxes that nearly tie with the cutoff: duplicates, or all that a
// distant query sees. This rules out those that cannot come before it, judged by (exact distance,
// least row), and returns a ticket with the lane of the nearest that is left, or kNoTicket.
template <typename Team, typename Probe>
VERNIER_INLINE Ticket SettleTies(Team team, const Probe& probe, const Cutoff& cutoff,
                                 OpenNode<Team>& node) {
  typename Team::template Lanes<double> floors{};
  const uint32_t upper = team.Least([&](int lane) {
    if (node.tickets[lane] <= cutoff.farthest) {
      const int32_t box = node.first_box + lane;
      floors[lane] = probe.Floor(box);
      if (Found{floors[lane], probe.tree().least_rows[box]} < cutoff.last) {
        return UpperHalf(floors[lane]);
      }
    }
    return node.tickets[lane] = kNoTicket;
  });
  return team.Least([&](int lane) {
    if (node.tickets[lane] == kNoTicket || UpperHalf(floors[lane]) != upper) return kNoTicket;
    return (static_cast<uint32_t>(BitCast<uint64_t>(floors[lane])) >> 6 << 5) | lane;
  });
}

// Shows `visitor` every leaf that may hold a point before its cutoff. A visitor has
//
//   cutoff()       Which it may lower as it goes.
//   Enter(node)    Sees an OpenNode first, and may take any child's ticket.
//   Visit(places)  Sees a leaf.
template <typename Team, typename Probe, typename Visitor>
VERNIER_INLINE void Walk(Team team, const Probe& probe, Visitor& visitor) {
  OpenNode<Team> above[kMaxTreeHeight];
  const int lowest = probe.tree().height - 1;
  int depth = 0;
  Stretch contents = probe.tree().root;
  while (true) {
    OpenNode<Team> node = OpenNode<Team>::Of(team, probe, contents);
    visitor.Enter(node);
    while (true) {
      Ticket next = team.Least([&](int lane) { return node.tickets[lane]; });
      if (next >= visitor.cutoff().tied) {
        if (next > visitor.cutoff().farthest ||
            (next = SettleTies(team, probe, visitor.cutoff(), node)) == kNoTicket) {
          if (depth == 0) return;
          node = above[--depth];
          continue;
        }
      }
      const auto child = static_cast<int>(next & kLaneBits);
      team.ForEachLane([&](int lane) {
        if (lane == child) node.tickets[lane] = kNoTicket;
      });
      contents = {team.From(node.firsts, child), team.From(node.counts, child)};
      if (depth < lowest) break;
      visitor.Visit(contents);
    }
    above[depth++] = node;
  }
}

}  // namespace vernier::kernels
