// Reads neighbour lists of any length through a window of bounded size.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "kernels/engine.h"

namespace vernier::server {

// Decides what to ask the engine for next, so that every query's whole list comes out, in order,
// and no launch can return more neighbours than a window holds.
//
// When lengths are unknown it surveys first: it asks for a short list and the total of each query.
// Usually every list fits, and that is the answer. Otherwise it asks again from the first one that
// was cut, now for exact lengths. A list longer than the window is read a page at a time. So a
// query is searched at most twice, plus once for each window that its own list fills.
//
// Calls alternate: Next, then Accept. Not thread-safe.
class Pager {
 public:
  // A search of `count` queries from `first` on.
  struct Ask {
    int64_t hits() const;  // The most that it can return.

    kernels::Goal goal = kernels::Goal::kList;
    int64_t first = 0;
    int64_t count = 0;
    std::vector<int64_t> limits;  // One for each query, or one for all.
    kernels::Neighbor after = kernels::Reach().after;
  };

  // What to send of a result: its first `count` lists, which may be none.
  struct Page {
    int64_t first = 0;
    int64_t count = 0;
    int64_t offset = 0;           // How much of the first list earlier pages had.
    bool continues = false;       // Whether the next page goes on with the last list.
    std::vector<int64_t> totals;  // For each list, if the pager surveys.
  };

  // A survey asks for at least and at most this many neighbours of each query, if the limit and the
  // window allow. The most is low enough for hundreds of small requests to share a launch.
  static constexpr int64_t kShortList = 64;
  static constexpr int64_t kLongList = 4096;

  // Lists up to `limit` neighbours, at least 1, of each of `queries`. Without `survey` it expects
  // lists to be that long, and learns no totals.
  Pager(int64_t queries, int64_t limit, bool survey)
      : queries_(queries), limit_(limit), survey_(survey) {}

  bool done() const { return next_ == queries_; }

  // Asks for up to `max_queries` queries and `window` neighbours. Both are at least 1.
  const Ask& Next(int64_t max_queries, int64_t window);
  Page Accept(const kernels::SearchResult& result);

 private:
  int64_t Length(int64_t ahead) const;  // Of the list of query next_ + ahead, at most.

  int64_t queries_;
  int64_t limit_;
  bool survey_;

  Ask ask_;
  int64_t next_ = 0;            // The first query whose list is unfinished.
  int64_t offset_ = 0;          // How much of that list is out.
  kernels::Neighbor last_{};    // The end of that much.
  std::deque<int64_t> totals_;  // Of the queries from next_ on that have been surveyed.
};

}  // namespace vernier::server
