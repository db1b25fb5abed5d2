#include "server/scheduler/batch.h"

#include <algorithm>
#include <cstddef>
#include <functional>
#include <iterator>
#include <numeric>
#include <ranges>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "server/scheduler/joined_rows.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

using kernels::Goal;

const Search& SearchOf(const Entry& entry) { return std::get<Search>(entry.job.slice.work); }

bool Same(const kernels::Reach& a, const kernels::Reach& b) {
  const auto& [limit, max_distance, excluded_id, after] = a;
  return b.limit == limit && b.max_distance == max_distance && b.excluded_id == excluded_id &&
         b.after == after;
}

// Searches of one version, end to end.
class Joint {
 public:
  Joint(const Search& like, Goal goal) : like_(like), goal_(goal) {}

  int64_t count() const { return count_; }
  const kernels::Reach& ReachOf(int64_t query) const {
    return reaches_[std::min(query, std::ssize(reaches_) - 1)];
  }

  void Append(const Search& more) {
    if (!more.denied.empty()) denied_.resize(count_);
    denied_.insert(denied_.end(), more.denied.begin(), more.denied.end());
    queries_.insert(queries_.end(), more.queries.begin(), more.queries.end());
    reaches_.resize(count_, reaches_.empty() ? kernels::Reach() : reaches_.back());
    reaches_.insert(reaches_.end(), more.reaches.begin(), more.reaches.end());
    const std::span<const kernels::LiveSegment> view =
        more.view && more.view != more.data ? more.view->segments : kUnfiltered;
    if (filters_.empty() || filters_.back().set.data() != view.data())
      filters_.push_back({0, view});
    filters_.back().queries += more.count;
    count_ += more.count;
  }

  absl::StatusOr<kernels::SearchResult> Run(kernels::Engine& engine) {
    VERNIER_RETURN_IF_ERROR(JoinResidentRows(engine));
    if (!denied_.empty()) denied_.resize(count_);
    kernels::SearchRequest request = {like_.data->segments, like_.metric, goal_, queries_};
    request.denied_ids = denied_;
    // One reach for all spares the device a copy and a pass.
    const bool uniform = std::ranges::all_of(reaches_, std::bind_front(Same, reaches_.front()));
    if (!uniform) reaches_.resize(count_, reaches_.back());
    request.reaches = std::span(reaches_).first(uniform ? 1 : count_);
    if (filters_.size() > 1) {
      request.filters = filters_;
    } else if (!filters_.front().set.empty()) {
      request.set = filters_.front().set;
    }
    return engine.Search(request);
  }

 private:
  static constexpr std::span<const kernels::LiveSegment> kUnfiltered = {};
  static constexpr ptrdiff_t kFewRuns = 2;  // These cost the engine less than a copy would.

  absl::Status JoinResidentRows(kernels::Engine& engine) {
    const auto differ = [](const kernels::QueryRows& a, const kernels::QueryRows& b) {
      const auto* one = std::get_if<kernels::SegmentRows>(&a);
      const auto* other = std::get_if<kernels::SegmentRows>(&b);
      return !one || !other || one->segment->type() != other->segment->type();
    };
    auto kept = queries_.begin();
    for (auto first = queries_.begin(); first != queries_.end();) {
      const auto last =
          std::min(std::adjacent_find(first, queries_.end(), differ), queries_.end() - 1);
      if (last - first < kFewRuns) {
        *kept++ = *first++;
        continue;
      }
      VERNIER_ASSIGN_OR_RETURN(JoinedRows joined, JoinedRows::Of({first, last + 1}, engine));
      *kept++ = copies_.emplace_back(std::move(joined)).rows;
      first = last + 1;
    }
    queries_.erase(kept, queries_.end());
    return absl::OkStatus();
  }

  const Search& like_;
  Goal goal_;
  int64_t count_ = 0;
  std::vector<kernels::QueryRows> queries_;
  std::vector<kernels::Reach> reaches_;  // The last also stands for the queries after it.
  std::vector<std::span<const int64_t>> denied_;
  std::vector<kernels::Filtered> filters_;
  std::vector<JoinedRows> copies_;
};

// Gives totals to the searches that want them, after `all` of them were only listed. A list that
// is short of its limit is its own total, so only searches with a full one need counting.
absl::Status AddTotals(kernels::Engine& engine, const Entries& batch, const Joint& all,
                       kernels::SearchResult& found) {
  found.totals = found.counts;
  Joint again(SearchOf(batch.front()), Goal::kCount);
  std::vector<int64_t> places;
  for (const Entry& entry : batch) {
    const Search& search = SearchOf(entry);
    const auto queries = std::views::iota(entry.first, entry.first + search.count);
    const auto is_full = [&](int64_t i) { return found.counts[i] == all.ReachOf(i).limit; };
    if (search.goal == Goal::kList || std::ranges::none_of(queries, is_full)) continue;
    again.Append(search);
    std::ranges::copy(queries, std::back_inserter(places));
  }
  if (places.empty()) return absl::OkStatus();
  VERNIER_ASSIGN_OR_RETURN(const kernels::SearchResult counted, again.Run(engine));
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
  // To count for a query that has no radius would score every point, so a mixed batch only lists.
  const bool mixed = std::ranges::any_of(
      batch, [&](const Entry& entry) { return SearchOf(entry).goal != first.goal; });
  Joint all(first, mixed ? Goal::kList : first.goal);
  for (Entry& entry : batch) {
    entry.first = all.count();
    all.Append(SearchOf(entry));
  }
  VERNIER_ASSIGN_OR_RETURN(kernels::SearchResult found, all.Run(engine));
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
