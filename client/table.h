// A whole answer to a search.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "client/results.h"

namespace vernier {

namespace internal {
class ListCollector;
}  // namespace internal

// Every query's whole list.
class NeighborTable {
 public:
  const ReplyInfo& info() const { return info_; }
  int64_t size() const { return info_.query_count; }

  // `query` is below size(). The list's spans are valid while the table is.
  NeighborList operator[](int64_t query) const {
    const Share& share = *(std::ranges::upper_bound(shares_, query, {}, &Share::first) - 1);
    const int64_t i = query - share.first;
    const int64_t start = i == 0 ? 0 : share.ends[i - 1];
    const int64_t size = share.ends[i] - start;
    NeighborList list = {.query = query,
                         .query_id = share.query_ids.empty() ? query : share.query_ids[i]};
    if (share.string_ids.empty()) {
      list.ids = std::span(share.ids).subspan(start, size);
    } else {
      list.string_ids = std::span(share.string_ids).subspan(start, size);
    }
    if (!share.query_string_ids.empty()) list.query_string_id = share.query_string_ids[i];
    if (!share.distances.empty()) list.distances = std::span(share.distances).subspan(start, size);
    if (!share.totals.empty()) list.total = share.totals[i];
    return list;
  }

 private:
  friend class internal::ListCollector;

  // The lists of consecutive queries, end to end, as they came over one connection.
  struct Share {
    size_t hits() const { return ids.size() + string_ids.size(); }

    int64_t first = 0;
    std::vector<int64_t> ends;
    std::vector<int64_t> ids;
    std::vector<double> distances;
    std::vector<int64_t> totals;
    std::vector<int64_t> query_ids;
    std::vector<std::string> string_ids;
    std::vector<std::string> query_string_ids;
  };

  ReplyInfo info_;
  std::vector<Share> shares_;
};

}  // namespace vernier
