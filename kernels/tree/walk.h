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

// The node that a walk is in. Each lane has a child, with a ticket until it is visited or ruled
// out.
template <typename Team>
struct OpenNode {
  template <typename T>
  using Lanes = typename Team::template Lanes<T>;

  int32_t first_box;
  Lanes<Ticket> tickets;
  Lanes<Stretch> contents;

  template <typename Probe>
  VERNIER_INLINE static OpenNode Of(Team team, const Probe& probe, Stretch boxes) {
    const auto keys =
        team.Map(boxes.count, [&](int lane) { return probe.NearKey(boxes.first + lane); });
    const auto ticket = [&](int lane) {
      return lane < boxes.count ? TicketOf(keys[lane], lane) : kNoTicket;
    };
    const auto holds = [&](int lane) { return probe.tree().contents[boxes.first + lane]; };
    return {boxes.first, team.Map(kLanes, ticket), team.Map(boxes.count, holds)};
  }

  VERNIER_INLINE static OpenNode Again(Team team, const TreeView& tree, int32_t first_box,
                                       const Lanes<Ticket>& tickets) {
    const auto holds = [&](int lane) {
      return tree.contents[first_box + (tickets[lane] != kNoTicket ? lane : 0)];
    };
    return {first_box, tickets, team.Map(kLanes, holds)};
  }

  VERNIER_INLINE Ticket Nearest(Team team) const {
    return team.Least([&](int lane) { return tickets[lane]; });
  }

  // Cancels a ticket, and returns what its child holds.
  VERNIER_INLINE Stretch Take(Team team, Ticket ticket) {
    const auto child = static_cast<int>(ticket & kLaneBits);
    team.ForEachLane([&](int lane) {
      if (lane == child) tickets[lane] = kNoTicket;
    });
    return team.From(contents, child);
  }
};

// The memory of a Trail. On the GPU it is shared memory, since a thread's own is written through to
// the L2 cache, whose bandwidth would then bound the walk. A lane reads only what it wrote.
struct TrailRoom {
  Ticket tickets[kMaxTreeHeight - 1][kLanes];
  int32_t first_boxes[kMaxTreeHeight - 1][kLanes];
  Ticket nearest[kLanes];
};

// The nodes above the open one. Lane d knows the nearest ticket of the one at depth d, so a walk
// climbs in one step past all that have nothing left to offer, which is most of them.
template <typename Team>
class Trail {
 public:
  VERNIER_INLINE Trail(Team team, TrailRoom& room) : team_(team), room_(room) {}

  VERNIER_INLINE int depth() const { return depth_; }

  VERNIER_INLINE void Descend(const OpenNode<Team>& node) {
    const Ticket nearest = node.Nearest(team_);
    team_.ForEachLane([&](int lane) {
      room_.tickets[depth_][lane] = node.tickets[lane];
      room_.first_boxes[depth_][lane] = node.first_box;
      room_.nearest[lane] = lane >= depth_ ? nearest : room_.nearest[lane];
    });
    ++depth_;
  }

  // Reopens the deepest node that has a ticket up to `farthest`, if one has.
  VERNIER_INLINE bool Climb(const TreeView& tree, Ticket farthest, OpenNode<Team>& node) {
    const uint32_t open = team_.Vote([&](int lane) { return room_.nearest[lane] <= farthest; }) &
                          ((1U << depth_) - 1);
    if (open == 0) return false;
    depth_ = kLanes - 1 - LeadingZeros(open);
    const auto first_boxes =
        team_.Map(kLanes, [&](int lane) { return room_.first_boxes[depth_][lane]; });
    const auto tickets = team_.Map(kLanes, [&](int lane) { return room_.tickets[depth_][lane]; });
    node = OpenNode<Team>::Again(team_, tree, team_.From(first_boxes, 0), tickets);
    return true;
  }

 private:
  Team team_;
  TrailRoom& room_;
  int depth_ = 0;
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
VERNIER_INLINE void Walk(Team team, TrailRoom& room, const Probe& probe, Visitor& visitor) {
  Trail<Team> trail(team, room);
  Stretch contents = probe.tree().root;
  while (true) {
    OpenNode<Team> node = OpenNode<Team>::Of(team, probe, contents);
    visitor.Enter(node);
    while (true) {
      const Cutoff& cutoff = visitor.cutoff();
      Ticket next = node.Nearest(team);
      if (next >= cutoff.tied) {
        next = next <= cutoff.farthest ? SettleTies(team, probe, cutoff, node) : kNoTicket;
        if (next == kNoTicket) {
          if (!trail.Climb(probe.tree(), cutoff.farthest, node)) return;
          continue;
        }
      }
      contents = node.Take(team, next);
      if (trail.depth() + 1 < probe.tree().height) break;
      visitor.Visit(contents);
    }
    trail.Descend(node);
  }
}

}  // namespace vernier::kernels
