// Counts the pairs within each of several radii, a slice at a time.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <vector>

#include "server/options.h"
#include "server/rpc/neighbor_query.h"
#include "server/scheduler/pace.h"
#include "server/scheduler/work.h"

namespace vernier::server {

// Takes a run of queries through the radii, widest first, since a count of many points costs far
// less than their list. Once the points are few enough, one list serves all the radii that are
// left.
//
// Until it is done, calls alternate: Next, then Accept with the outcome.
class PairCounter {
 public:
  // It borrows `query` and `radii`, of which there is at least one.
  PairCounter(const NeighborQuery& query, std::span<const double> radii,
              const SliceOptions& options);

  bool done() const { return next_ == query_.operands.queries.count(); }
  Slice Next(int64_t window);
  void Accept(const Outcome& outcome);

  // For each radius, in the order given.
  std::vector<int64_t> Counts() const;

 private:
  // How many queries to list next, within `window`. None if counting is faster.
  int64_t QueriesToList(int64_t window) const;
  void AddLists(const kernels::SearchResult& found);

  const NeighborQuery& query_;
  const std::span<const double> given_;
  std::vector<double> radii_;    // Ascending, each once.
  std::vector<int64_t> counts_;  // For each of those.
  Pace pace_;

  // The queries from `next_` to `end_` have yet to be counted at the first `radii_left_` radii.
  int64_t begin_ = 0;
  int64_t next_ = 0;
  int64_t end_ = 0;
  int64_t radii_left_ = 0;
  std::vector<int64_t> totals_;  // From the last count, of the queries just before `end_`.
  std::chrono::nanoseconds last_count_{0};
  std::chrono::nanoseconds longest_{0};  // Of the run's slices.
  int64_t listing_ = 0;                  // The queries that the slice in flight lists.
};

}  // namespace vernier::server
