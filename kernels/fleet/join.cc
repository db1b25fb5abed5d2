#include "kernels/fleet/join.h"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

namespace vernier::kernels {

SearchResult JoinQueries(std::span<const SearchResult> parts) {
  const auto append = [](const auto& from, auto& to) {
    to.insert(to.end(), from.begin(), from.end());
  };
  SearchResult whole;
  for (const SearchResult& part : parts) {
    for (const int64_t start : part.starts) {
      whole.starts.push_back(std::ssize(whole.neighbors) + start);
    }
    append(part.counts, whole.counts);
    append(part.neighbors, whole.neighbors);
    append(part.totals, whole.totals);
  }
  return whole;
}

SearchResult JoinPoints(std::span<const SearchResult> parts, std::span<const Reach> reaches) {
  SearchResult whole = {.totals = std::vector<int64_t>(parts.front().totals.size())};
  for (const SearchResult& part : parts) {
    std::ranges::transform(whole.totals, part.totals, whole.totals.begin(), std::plus());
  }
  std::vector<std::span<const Neighbor>> lists;
  for (int64_t query = 0; query < std::ssize(parts.front().counts); ++query) {
    lists.clear();
    for (const SearchResult& part : parts) {
      if (part.counts[query] > 0) lists.push_back(part.Of(query));
    }
    const int64_t limit = reaches[reaches.size() == 1 ? 0 : query].limit;
    whole.starts.push_back(std::ssize(whole.neighbors));
    int64_t& count = whole.counts.emplace_back(0);
    for (; count < limit && !lists.empty(); ++count) {
      const auto nearest = std::ranges::min_element(lists, std::less(),
                                                    [](const auto& list) { return list.front(); });
      whole.neighbors.push_back(nearest->front());
      *nearest = nearest->subspan(1);
      if (nearest->empty()) lists.erase(nearest);
    }
  }
  return whole;
}

}  // namespace vernier::kernels
