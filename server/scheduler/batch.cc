#include "server/scheduler/batch.h"

#include <algorithm>
#include <iterator>
#include <numeric>
#include <ranges>
#include <span>
#include <variant>
#include <vector>

#include "server/status_macros.h"

namespace vernier::server {
namespace {

using kernels::Goal;

const Search& SearchOf(const Entry& entry) { return std::get<Search>(entry.job.slice.work); }

// One with the same data and metric, and no queries yet.
Search Like(const Search& search, Goal goal) {
  return {.data = search.data, .metric = search.metric, .goal = goal};
}

void Append(Search& all, const Search& more) {
  all.count += more.count;
  all.queries.insert(all.queries.end(), more.queries.begin(), more.queries.end());
  all.reaches.insert(all.reaches.end(), more.reaches.begin(), more.reaches.end());
  all.reaches.resize(all.count, more.reaches.back());  // If it gave one for all.
}

absl::StatusOr<kernels::SearchResult> Run(kernels::Engine& engine, const Search& search) {
  // One reach for all spares the device a copy and a pass.
  const auto is_first = [&](const kernels::Reach& reach) {
    const auto& [limit, max_distance, excluded_id, after] = search.reaches.front();
    return reach.limit == limit && reach.max_distance == max_distance &&
           reach.excluded_id == excluded_id && reach.after == after;
  };
  const std::span<const kernels::Reach> reaches = search.reaches;
  return engine.Search(
      {.set = search.data->segments,
       .metric = search.metric,
       .goal = search.goal,
       .queries = search.queries,
       .reaches = std::ranges::all_of(reaches, is_first) ? reaches.first(1) : reaches});
}

// Gives totals to the searches that want them, after `all` of them were only listed. A list that
// is short of its limit is its own total, so only searches with a full one need counting.
absl::Status AddTotals(kernels::Engine& engine, const Entries& batch, const Search& all,
                       kernels::SearchResult& found) {
  found.totals = found.counts;
  Search again = Like(all, Goal::kCount);
  std::vector<int64_t> places;
  for (const Entry& entry : batch) {
    const Search& search = SearchOf(entry);
    const auto queries = std::views::iota(entry.first, entry.first + search.count);
    const auto is_full = [&](int64_t i) { return found.counts[i] == all.reaches[i].limit; };
    if (search.goal == Goal::kList || std::ranges::none_of(queries, is_full)) continue;
    Append(again, search);
    std::ranges::copy(queries, std::back_inserter(places));
  }
  if (places.empty()) return absl::OkStatus();
  VERNIER_ASSIGN_OR_RETURN(const kernels::SearchResult counted, Run(engine, again));
  for (size_t i = 0; i < places.size(); ++i) found.totals[places[i]] = counted.totals[i];
  return absl::OkStatus();
}

}  // namespace

bool CanShare(const Slice& a, const Slice& b) {
  const auto* one = std::get_if<Search>(&a.work);
  const auto* other = std::get_if<Search>(&b.work);
  if (one == nullptr || other == nullptr) return false;
  if (one->data != other->data || one->metric != other->metric) return false;
  return one->goal == Goal::kCount ? other->goal == Goal::kCount
                                   : Lists(one->goal) && Lists(other->goal);
}

absl::StatusOr<kernels::SearchResult> SearchTogether(kernels::Engine& engine, Entries& batch) {
  const Search& first = SearchOf(batch.front());
  if (batch.size() == 1) return Run(engine, first);

  // To count for a query that has no radius would score every point, so a mixed batch only lists.
  const bool mixed = std::ranges::any_of(
      batch, [&](const Entry& entry) { return SearchOf(entry).goal != first.goal; });
  Search all = Like(first, mixed ? Goal::kList : first.goal);
  for (Entry& entry : batch) {
    entry.first = all.count;
    Append(all, SearchOf(entry));
  }
  VERNIER_ASSIGN_OR_RETURN(kernels::SearchResult found, Run(engine, all));
  if (mixed) {
    VERNIER_RETURN_IF_ERROR(AddTotals(engine, batch, all, found));
  }
  return found;
}

kernels::SearchResult Extract(const kernels::SearchResult& result, int64_t first, int64_t count) {
  kernels::SearchResult part;
  if (!result.totals.empty()) {
    part.totals.assign(result.totals.begin() + first, result.totals.begin() + first + count);
  }
  if (result.counts.empty()) return part;
  part.counts.assign(result.counts.begin() + first, result.counts.begin() + first + count);
  part.starts.reserve(count);
  part.neighbors.reserve(std::reduce(part.counts.begin(), part.counts.end()));
  for (int64_t query = first; query < first + count; ++query) {
    const std::span<const kernels::Neighbor> list = result.Of(query);
    part.starts.push_back(std::ssize(part.neighbors));
    part.neighbors.insert(part.neighbors.end(), list.begin(), list.end());
  }
  return part;
}

}  // namespace vernier::server
