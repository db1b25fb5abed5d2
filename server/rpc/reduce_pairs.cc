#include "server/rpc/reduce_pairs.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace vernier::server {
namespace {

constexpr int64_t kQueryBytes = 3 * sizeof(int64_t);
constexpr int64_t kHitBytes = sizeof(kernels::Neighbor);

// A list takes about as long as this many counts, and this much more to order and read each hit.
constexpr int64_t kCountsInList = 2;
constexpr std::chrono::nanoseconds kHitTime{5};

}  // namespace

PairCounter::PairCounter(const NeighborQuery& query, std::span<const double> radii,
                         const SliceOptions& options)
    : query_(query),
      given_(radii),
      radii_(radii.begin(), radii.end()),
      pace_(options, query.operands.data.dim(), query.operands.metric) {
  std::ranges::sort(radii_);
  radii_.erase(std::ranges::unique(radii_).begin(), radii_.end());
  counts_ = std::vector<int64_t>(radii_.size());
}

Slice PairCounter::Next(int64_t window) {
  if (next_ == end_) {
    begin_ = next_;
    end_ += std::min({pace_.queries(), query_.operands.queries.count() - next_,
                      std::max<int64_t>(window / kQueryBytes, 1)});
    radii_left_ = std::ssize(radii_);
    totals_.clear();
    longest_ = {};
  }
  listing_ = QueriesToList(window);
  const int64_t count = listing_ > 0 ? listing_ : end_ - next_;
  Search search = query_.MakeSearch(
      listing_ > 0 ? kernels::Goal::kListAndCount : kernels::Goal::kCount, next_, count);
  for (kernels::Reach& reach : search.reaches) reach.max_distance = radii_[radii_left_ - 1];

  int64_t bytes = count * kQueryBytes;
  if (listing_ > 0) {
    const auto totals = std::span(totals_).last(end_ - next_).first(listing_);
    bytes += std::reduce(totals.begin(), totals.end()) * kHitBytes;
  }
  return {std::move(search), bytes};
}

int64_t PairCounter::QueriesToList(int64_t window) const {
  if (totals_.empty()) return 0;
  int64_t queries = 0;
  int64_t hits = 0;
  for (const int64_t total : std::span(totals_).last(end_ - next_)) {
    if ((queries + 1) * kQueryBytes + (hits + total) * kHitBytes > window) break;
    ++queries;
    hits += total;
  }
  const auto saved = (radii_left_ - kCountsInList) * last_count_ * queries / std::ssize(totals_);
  return saved > hits * kHitTime ? queries : 0;
}

void PairCounter::Accept(const Outcome& outcome) {
  if (listing_ > 0) {
    AddLists(outcome.found);
    next_ += listing_;
  } else {
    totals_ = outcome.found.totals;
    last_count_ = outcome.elapsed;
    const int64_t pairs = std::reduce(totals_.begin(), totals_.end());
    counts_[--radii_left_] += pairs;
    if (radii_left_ == 0 || pairs == 0) next_ = end_;
  }
  longest_ = std::max(longest_, outcome.elapsed);
  if (next_ == end_) pace_.Record(end_ - begin_, longest_);
}

void PairCounter::AddLists(const kernels::SearchResult& found) {
  std::vector<int64_t> shells(radii_left_);
  for (int64_t query = 0; query < listing_; ++query) {
    auto radius = radii_.begin();
    for (const kernels::Neighbor& hit : found.Of(query)) {
      if (*radius < hit.distance) radius = std::lower_bound(radius, radii_.end(), hit.distance);
      ++shells[radius - radii_.begin()];
    }
  }
  int64_t within = 0;
  for (int64_t i = 0; i < radii_left_; ++i) counts_[i] += within += shells[i];
}

std::vector<int64_t> PairCounter::Counts() const {
  std::vector<int64_t> counts(given_.size());
  std::ranges::transform(given_, counts.begin(), [&](double radius) {
    return counts_[std::ranges::lower_bound(radii_, radius) - radii_.begin()];
  });
  return counts;
}

}  // namespace vernier::server
