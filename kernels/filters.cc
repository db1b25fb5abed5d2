#include "kernels/filters.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "kernels/queries.h"
#include "kernels/set.h"

namespace vernier::kernels {
namespace {

// Longer lists cost more than a launch saves, and so many queries fill a launch of their own.
constexpr int64_t kMaxSharedList = 256;
constexpr size_t kMaxSharedQueries = 64;

// The queries of a request that have one filter.
struct Group {
  std::span<const LiveSegment> set;
  double share = 1;  // Of the request's live rows.
  std::vector<int64_t> queries;
};

std::vector<Group> GroupByFilter(const SearchRequest& request, int64_t queries) {
  const Filtered all{.queries = queries};
  const auto live = static_cast<double>(CountLive(request.set));
  std::vector<Group> groups;
  std::map<std::vector<const Bitmap*>, size_t> places;
  int64_t query = 0;
  for (const Filtered& run : request.filters.empty() ? std::span(&all, 1) : request.filters) {
    const std::span<const LiveSegment> set = run.set.empty() ? request.set : run.set;
    std::vector<const Bitmap*> bitmaps;
    for (const LiveSegment& part : set) bitmaps.push_back(part.live.get());
    const auto [place, added] = places.emplace(std::move(bitmaps), groups.size());
    if (added) groups.push_back({set, static_cast<double>(CountLive(set)) / live});
    for (int64_t i = 0; i < run.queries; ++i) groups[place->second].queries.push_back(query++);
  }
  return groups;
}

// How long a list holds `limit` rows of a filter that keeps `share` of them at random, in all but
// about one case in a thousand. Infinite if it keeps none.
double WithSurplus(int64_t limit, double share) {
  const auto wanted = static_cast<double>(limit);
  return share == 1 ? wanted : std::ceil((wanted + 3 * std::sqrt(wanted) + 3) / share);
}

SearchResult NothingFound(const SearchRequest& request, int64_t queries) {
  SearchResult result;
  if (Lists(request.goal)) result.starts = result.counts = std::vector<int64_t>(queries);
  if (Counts(request.goal)) result.totals.resize(queries);
  if (request.goal == Goal::kMark) {
    for (const LiveSegment& part : request.set) {
      result.marks.emplace_back(CeilDiv(part.segment->rows(), 32));
    }
  }
  return result;
}

class FilteredRequest {
 public:
  FilteredRequest(const SearchRequest& request, int64_t queries, PlainSearch search)
      : request_(request),
        search_(search),
        groups_(GroupByFilter(request, queries)),
        group_of_(queries),
        result_(NothingFound(request, queries)) {
    for (Group& group : groups_) {
      for (const int64_t query : group.queries) group_of_[query] = &group;
    }
  }

  absl::StatusOr<SearchResult> Run() && {
    absl::Status status = Search(request_.set, TakeSharers(), /*shared=*/true);
    for (const Group& group : groups_) {
      if (status.ok() && group.share > 0) status = Search(group.set, group.queries, false);
    }
    if (!status.ok()) return status;
    return std::move(result_);
  }

 private:
  const Reach& ReachOf(int64_t query) const {
    return request_.reaches[request_.reaches.size() == 1 ? 0 : query];
  }

  // Takes the queries that should share one unfiltered search out of their groups.
  std::vector<int64_t> TakeSharers() {
    if (request_.goal != Goal::kList) return {};
    std::vector<Group*> mild;
    for (Group& group : groups_) {
      const auto is_short = [&](int64_t query) {
        return WithSurplus(ReachOf(query).limit, group.share) <= kMaxSharedList;
      };
      if (group.share == 1 || (group.queries.size() <= kMaxSharedQueries &&
                               std::ranges::all_of(group.queries, is_short))) {
        mild.push_back(&group);
      }
    }
    if (mild.size() < 2) return {};
    std::vector<int64_t> sharers;
    for (Group* group : mild) {
      sharers.insert(sharers.end(), group->queries.begin(), group->queries.end());
      group->queries.clear();
    }
    std::ranges::sort(sharers);
    return sharers;
  }

  // If `shared`, `set` is wider than the queries' filters, and those left short rejoin their
  // groups.
  absl::Status Search(std::span<const LiveSegment> set, std::span<const int64_t> queries,
                      bool shared) {
    if (queries.empty()) return absl::OkStatus();
    std::vector<std::span<const int64_t>> denied;
    if (!request_.denied_ids.empty()) {
      for (const int64_t query : queries) denied.push_back(request_.denied_ids[query]);
    }
    const Denials denials(denied);
    const std::vector<QueryRows> rows = PickRows(request_.queries, queries);
    const std::vector<Reach> reaches = Lengthen(queries, denials, shared);
    const absl::StatusOr<SearchResult> found =
        search_({set, request_.metric, request_.goal, rows, reaches}, denials);
    if (absl::IsResourceExhausted(found.status()) && queries.size() > 1) {
      const size_t half = queries.size() / 2;
      const absl::Status status = Search(set, queries.first(half), shared);
      return status.ok() ? Search(set, queries.subspan(half), shared) : status;
    }
    if (!found.ok()) return found.status();

    for (size_t segment = 0; segment < result_.marks.size(); ++segment) {
      std::vector<uint32_t>& marks = result_.marks[segment];
      std::ranges::transform(marks, found->marks[segment], marks.begin(), std::bit_or());
    }
    for (int64_t i = 0; i < std::ssize(queries); ++i) {
      const int64_t query = queries[i];
      if (Counts(request_.goal)) result_.totals[query] = found->totals[i];
      if (!Lists(request_.goal)) continue;
      const bool sifted = shared && group_of_[query]->share < 1;
      const bool full = Keep(query, found->Of(i), denials.Of(i), sifted);
      const bool cut = found->counts[i] == reaches[reaches.size() == 1 ? 0 : i].limit;
      if (sifted && cut && !full) group_of_[query]->queries.push_back(query);
    }
    return absl::OkStatus();
  }

  std::vector<Reach> Lengthen(std::span<const int64_t> queries, const Denials& denials,
                              bool shared) const {
    if (request_.reaches.size() == 1 && denials.empty() && !shared) return {ReachOf(0)};
    std::vector<Reach> reaches;
    reaches.reserve(queries.size());
    for (int64_t i = 0; i < std::ssize(queries); ++i) {
      Reach& reach = reaches.emplace_back(ReachOf(queries[i]));
      const double share = group_of_[queries[i]]->share;
      if (shared && share < 1) reach.limit = static_cast<int64_t>(WithSurplus(reach.limit, share));
      reach.limit += std::min(std::ssize(denials.Of(i)), kNoLimit - reach.limit);
    }
    return reaches;
  }

  // Makes the query's list of what it may return of `found`, and says whether that fills it.
  bool Keep(int64_t query, std::span<const Neighbor> found, std::span<const int64_t> denied,
            bool sifted) {
    const int64_t limit = ReachOf(query).limit;
    result_.starts[query] = std::ssize(result_.neighbors);
    int64_t& count = result_.counts[query] = 0;
    for (const Neighbor& neighbor : found) {
      if (count == limit) break;
      if (std::ranges::binary_search(denied, neighbor.id)) continue;
      if (sifted && !Locate(group_of_[query]->set, neighbor.id)) continue;
      result_.neighbors.push_back(neighbor);
      ++count;
    }
    return count == limit;
  }

  const SearchRequest& request_;
  PlainSearch search_;
  std::vector<Group> groups_;
  std::vector<Group*> group_of_;
  SearchResult result_;
};

// The set that all the queries see, if they see one.
std::optional<std::span<const LiveSegment>> CommonSet(const SearchRequest& request) {
  const auto set_of = [&](const Filtered& run) { return run.set.empty() ? request.set : run.set; };
  if (request.filters.empty()) return request.set;
  const std::span<const LiveSegment> first = set_of(request.filters.front());
  const bool common = std::ranges::all_of(request.filters, [&](const Filtered& run) {
    return std::ranges::equal(set_of(run), first, {}, &LiveSegment::live, &LiveSegment::live);
  });
  return common ? std::optional(first) : std::nullopt;
}

}  // namespace

absl::StatusOr<SearchResult> SearchFiltered(const SearchRequest& request, PlainSearch search) {
  const int64_t queries = CountRows(request.queries);
  const auto common = CommonSet(request);
  if (queries == 0 || CountLive(common.value_or(request.set)) == 0) {
    return NothingFound(request, queries);
  }
  if (common && !AnyDenied(request.denied_ids)) {
    absl::StatusOr<SearchResult> whole =
        search({*common, request.metric, request.goal, request.queries, request.reaches}, {});
    if (!absl::IsResourceExhausted(whole.status())) return whole;
  }
  return FilteredRequest(request, queries, search).Run();
}

}  // namespace vernier::kernels
