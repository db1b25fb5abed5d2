#include "server/rpc/reduce_source.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include "kernels/engine.h"
#include "server/scheduler/cost.h"
#include "server/scheduler/joined_rows.h"
#include "server/scheduler/pace.h"
#include "server/scheduler/pager.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

using kernels::Reduction;

// Folds neighbour lists on the host, nearest first. Its searches share launches as any others do.
class NearestSource final : public ReduceSource {
 public:
  NearestSource(const NeighborQuery& query, int64_t k, Fold fold, const SliceOptions& options)
      : query_(query),
        fold_(fold),
        pace_(options, query.operands.data.dim(), query.operands.metric),
        pager_(query.operands.queries.count(), k, /*survey=*/false) {}

  bool done() const override { return pager_.done(); }

  Slice Next(int64_t window) override {
    constexpr int64_t kHitBytes = sizeof(kernels::Neighbor);
    const Pager::Ask& ask = pager_.Next(pace_.queries(), window / kHitBytes);
    Search search = query_.MakeSearch(ask.goal, ask.first, ask.count, ask.limits);
    search.reaches.front().after = ask.after;
    return {std::move(search), ask.hits() * kHitBytes};
  }

  std::vector<Folded> Accept(const Outcome& outcome) override {
    const Pager::Page page = pager_.Accept(outcome.found);
    pace_.Record(page.count, outcome.elapsed);
    std::vector<Folded> values;
    values.reserve(page.count);
    for (int64_t list = 0; list < page.count; ++list) {
      for (const kernels::Neighbor& hit : outcome.found.Of(list)) Add({hit.distance, hit.id});
      if (!page.continues || list + 1 < page.count) values.push_back(Take());
    }
    return values;
  }

 private:
  void Add(const Folded& hit) {
    if (fold_ == Fold::kSum) {
      sum_.Add(hit.value);
    } else if (hit.Beats(extreme_, fold_)) {
      extreme_ = hit;
    }
  }

  Folded Take() {
    return fold_ == Fold::kSum ? Folded{std::exchange(sum_, {}).value()}
                               : std::exchange(extreme_, {});
  }

  const NeighborQuery& query_;
  const Fold fold_;
  Pace pace_;
  Pager pager_;
  // Of the list that is being read.
  CompensatedSum sum_;
  Folded extreme_;
};

// Has the engine fold over all the points.
class AllPointsSource final : public ReduceSource {
 public:
  AllPointsSource(const NeighborQuery& query, Fold fold, bool per_query,
                  const SliceOptions& options)
      : query_(query), reduction_(fold == Fold::kSum ? Reduction::kSums : Reduction::kFarthest) {
    if (query.operands.data.count() > 0) data_ = query.operands.data.view()->segments;
    if (query_count() == 0) return;
    // Where a total is no faster than its sums, adding those in order leaves slicing no say in it.
    const bool large =
        std::min(query_count(), query.operands.data.count()) >= kernels::kMinFarFieldPoints;
    if (fold == Fold::kSum && !per_query && IsLinear(Reduction::kTotal) &&
        (large || IsLinear(Reduction::kSums))) {
      reduction_ = Reduction::kSlicedTotal;
    }
    const int64_t dim = query.operands.data.dim();
    const int64_t points = std::max<int64_t>(query.operands.data.count(), 1);
    const int64_t queries = IsLinear(reduction_)
                                ? std::clamp(points, kMinLinearQueries, kMaxLinearQueries)
                                : options.reduce_terms / (points * dim) /
                                      CostOf(query.operands.metric, query.operands.data.dim());
    slice_queries_ = std::clamp<int64_t>(queries, 1, kMaxValues / dim);
  }

  bool done() const override { return next_ == query_count() && !resuming_; }

  Slice Next(int64_t window) override {
    if (resuming_) {
      asked_ = 0;
      return {[this](kernels::Engine& engine) { return Resume(engine); }, kQueryBytes};
    }
    // A total's bits depend on where it is cut, so the window must not move the cuts.
    const bool total = reduction_ == Reduction::kSlicedTotal;
    asked_ = std::min(slice_queries_, query_count() - next_);
    if (!total) asked_ = std::min(asked_, window / kQueryBytes);
    return {[this](kernels::Engine& engine) { return Compute(engine); },
            (total ? 1 : asked_) * kQueryBytes};
  }

  std::vector<Folded> Accept(const Outcome& /*outcome*/) override {
    next_ += asked_;
    resuming_ = !pending_.empty();
    return std::exchange(values_, {});
  }

 private:
  // A slice that takes linear time pays for all the points again, so it brings about as many.
  static constexpr int64_t kMinLinearQueries = 1 << 20;
  static constexpr int64_t kMaxLinearQueries = 1 << 24;
  static constexpr int64_t kMaxValues = 1 << 26;  // The engine makes working copies of queries.

  int64_t query_count() const { return query_.operands.queries.count(); }

  kernels::ReduceRequest RequestFor(Reduction reduction, const kernels::QueryRows& rows) const {
    return {data_, query_.operands.metric, reduction, rows};
  }

  bool IsLinear(Reduction reduction) const {
    return query_.denied.empty() &&
           TakesLinearTime(RequestFor(reduction, query_.operands.queries.Rows(0, 1).front()));
  }

  // The engine passes over dead and filtered rows too, so a few among many are worth copying out.
  // With no room for the copy, the answer is only slower.
  void Thicken(kernels::Engine& engine) {
    int64_t rows = 0;
    for (const kernels::LiveSegment& part : data_) rows += part.segment->rows();
    if (rows <= 4 * query_.operands.data.count()) return;
    const auto copy = engine.Compact(data_, {.box = query_.operands.box});
    if (copy.ok()) data_ = {{*copy}};
  }

  absl::Status Compute(kernels::Engine& engine) {
    if (next_ == 0) Thicken(engine);
    VERNIER_ASSIGN_OR_RETURN(JoinedRows queries,
                             JoinedRows::Of(query_.operands.queries.Rows(next_, asked_), engine));
    std::vector<int64_t> excluded(query_.exclude_self ? asked_ : 0);
    for (int64_t i = 0; i < std::ssize(excluded); ++i) excluded[i] = query_.ExcludedBy(next_ + i);
    const std::vector<std::span<const int64_t>> denied = query_.DeniedTo(next_, asked_);
    kernels::ReduceRequest request = RequestFor(reduction_, queries.rows);
    request.excluded_ids = excluded;
    request.denied_ids = denied;
    VERNIER_ASSIGN_OR_RETURN(const kernels::ReduceResult result, engine.Reduce(request));
    pending_ = result.pending;
    pending_queries_ = pending_.empty() ? JoinedRows() : std::move(queries);
    if (reduction_ == Reduction::kSlicedTotal) values_.push_back({result.total});
    for (int64_t i = 0; i < std::ssize(result.sums); ++i) values_.push_back({result.SumOf(i)});
    for (const auto& [distance, id] : result.farthest) {
      values_.push_back(id == kernels::kNoId ? Folded{} : Folded{distance, id});
    }
    return absl::OkStatus();
  }

  absl::Status Resume(kernels::Engine& engine) {
    VERNIER_ASSIGN_OR_RETURN(const std::optional<double> total, engine.Resume(*pending_.back()));
    if (total) {
      values_.push_back({*total});
      pending_.pop_back();
    }
    return absl::OkStatus();
  }

  const NeighborQuery& query_;
  Reduction reduction_;
  std::vector<kernels::LiveSegment> data_;
  int64_t slice_queries_ = 0;
  int64_t next_ = 0;
  int64_t asked_ = 0;
  bool resuming_ = false;
  JoinedRows pending_queries_;
  std::vector<std::shared_ptr<kernels::PendingTotal>> pending_;  // Of the queries before `next_`.
  std::vector<Folded> values_;  // Of the slice that is being computed.
};

}  // namespace

std::unique_ptr<ReduceSource> ReduceSource::Open(const NeighborQuery& query, Fold fold,
                                                 bool per_query, const SliceOptions& options) {
  if (fold == Fold::kMin) return std::make_unique<NearestSource>(query, 1, fold, options);
  if (query.limit < query.operands.data.count()) {
    return std::make_unique<NearestSource>(query, query.limit, fold, options);
  }
  return std::make_unique<AllPointsSource>(query, fold, per_query, options);
}

}  // namespace vernier::server
