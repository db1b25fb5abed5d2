#include "server/rpc/neighbor_reply.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "server/rpc/list_packer.h"
#include "server/rpc/neighbor_query.h"
#include "server/scheduler/pace.h"
#include "server/scheduler/pager.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

using kernels::Goal;

// What the replies of every form have.
template <typename Response>
class NeighborReply : public Reply<Response> {
 public:
  NeighborReply(NeighborQuery query, const SliceOptions& options)
      : query_(std::move(query)),
        pace_(options, query_.operands.data.dim(), query_.operands.metric) {}

  void Introduce(Response& first) const final {
    *first.mutable_header() = query_.operands.Header();
  }

 protected:
  const NeighborQuery& query() const { return query_; }
  int64_t query_count() const { return query_.operands.queries.count(); }
  Pace& pace() { return pace_; }

 private:
  const NeighborQuery query_;
  Pace pace_;
};

// A list of neighbours for each query.
template <typename Response>
class ListReply final : public NeighborReply<Response> {
 public:
  ListReply(NeighborQuery query, bool survey, const SliceOptions& options)
      : NeighborReply<Response>(std::move(query), options),
        pager_(this->query_count(), LongestList(this->query()), survey) {}

  static int64_t LongestList(const NeighborQuery& query) {
    return std::clamp<int64_t>(query.operands.data.count(), 1, query.limit);
  }

  bool done() const override { return pager_.done(); }

  Slice Next(int64_t window) override {
    constexpr int64_t kHitBytes = sizeof(kernels::Neighbor);
    const Pager::Ask& ask = pager_.Next(this->pace().queries(), window / kHitBytes);
    asked_ = ask.count;
    Search search = this->query().MakeSearch(ask.goal, ask.first, ask.count, ask.limits);
    search.reaches.front().after = ask.after;
    return {std::move(search), ask.hits() * kHitBytes};
  }

  absl::StatusOr<Part<Response>> Accept(Outcome outcome) override {
    this->pace().Record(asked_, outcome.elapsed);
    Pager::Page page = pager_.Accept(outcome.found);
    if (page.count == 0) return nullptr;
    ListPacker packer(this->query(), std::move(page), std::move(outcome.found));
    VERNIER_RETURN_IF_ERROR(packer.CheckRange());
    return [packer = std::move(packer)](Response& message) mutable {
      return packer.Pack(*message.mutable_lists());
    };
  }

 private:
  Pager pager_;
  int64_t asked_ = 0;
};

// A count for each query. Each slice is one message.
class CountReply final : public NeighborReply<v1::RadiusResponse> {
 public:
  using NeighborReply::NeighborReply;

  bool done() const override { return next_ == query_count(); }

  Slice Next(int64_t window) override {
    const int64_t bytes = sizeof(int64_t) + query().operands.queries.id_bytes();  // With a total.
    const int64_t count = std::min(
        {pace().queries(), query_count() - next_, std::min(window, kMessagePayload) / bytes});
    return {query().MakeSearch(Goal::kCount, next_, count), count * bytes};
  }

  absl::StatusOr<Part<v1::RadiusResponse>> Accept(Outcome outcome) override {
    const int64_t first = next_;
    next_ += std::ssize(outcome.found.totals);
    pace().Record(next_ - first, outcome.elapsed);
    return [&queries = query().operands.queries, first,
            totals = std::move(outcome.found.totals)](v1::RadiusResponse& message) {
      v1::NeighborCounts& counts = *message.mutable_counts();
      counts.set_first_query(first);
      counts.mutable_totals()->Add(totals.begin(), totals.end());
      if (queries.set()) {
        queries.AppendIds(first, std::ssize(totals), *counts.mutable_query_ids(),
                          *counts.mutable_query_string_ids());
      }
      return false;
    };
  }

 private:
  int64_t next_ = 0;
};

// The points that any query reaches. Nothing can be sent until every query has been searched.
class UnionReply final : public NeighborReply<v1::RadiusResponse> {
 public:
  using NeighborReply::NeighborReply;

  bool done() const override { return next_ == query_count(); }

  Slice Next(int64_t /*window*/) override {
    asked_ = std::min(pace().queries(), query_count() - next_);
    return {query().MakeSearch(Goal::kMark, next_, asked_),
            query().operands.data.all()->rows() / 8};
  }

  absl::StatusOr<Part<v1::RadiusResponse>> Accept(Outcome outcome) override {
    pace().Record(asked_, outcome.elapsed);
    next_ += asked_;
    std::swap(marks_, outcome.found.marks);
    for (size_t segment = 0; segment < outcome.found.marks.size(); ++segment) {
      std::ranges::transform(marks_[segment], outcome.found.marks[segment], marks_[segment].begin(),
                             std::bit_or());
    }
    if (!done()) return nullptr;
    words_.resize(marks_.size());
    return [this](v1::RadiusResponse& message) { return Pack(*message.mutable_reached()); };
  }

 private:
  // Merges the segments' marks, each of which are in id order.
  bool Pack(v1::IdList& reached) {
    const Side& data = query().operands.data;
    for (int64_t room = kMessagePayload / data.id_bytes();; --room) {
      std::optional<std::pair<int64_t, size_t>> least;
      for (size_t segment = 0; segment < marks_.size(); ++segment) {
        const std::optional<int64_t> id = NextIdIn(segment);
        if (id && (!least || *id < least->first)) least = {*id, segment};
      }
      if (!least || room == 0) return least.has_value();
      data.AppendId(least->first, *reached.mutable_ids(), *reached.mutable_string_ids());
      uint32_t& bits = marks_[least->second][words_[least->second]];
      bits &= bits - 1;
    }
  }

  std::optional<int64_t> NextIdIn(size_t segment) {
    constexpr int kWordBits = 32;
    const std::vector<uint32_t>& marks = marks_[segment];
    int64_t& word = words_[segment];
    while (word < std::ssize(marks) && marks[word] == 0) ++word;
    if (word == std::ssize(marks)) return std::nullopt;
    const kernels::RowIds& ids = query().operands.data.all()->segments[segment].segment->ids();
    return ids.IdOf(word * kWordBits + std::countr_zero(marks[word]));
  }

  int64_t next_ = 0;
  int64_t asked_ = 0;
  std::vector<std::vector<uint32_t>> marks_;  // As in SearchResult. Packing clears them.
  std::vector<int64_t> words_;                // For each segment, where packing has got to.
};

}  // namespace

ReplyOr<v1::NearestResponse> Answer(const v1::NearestRequest& request, const Resources& resources) {
  using Lists = ListReply<v1::NearestResponse>;
  VERNIER_ASSIGN_OR_RETURN(NeighborQuery query, NeighborQuery::Parse(request, resources));
  // A huge k beside a maximum distance is a radius query, and says nothing of the lists' lengths.
  const bool survey = request.has_max_distance() && Lists::LongestList(query) > Pager::kLongList;
  return std::make_unique<Lists>(std::move(query), survey, resources.slices);
}

ReplyOr<v1::RadiusResponse> Answer(const v1::RadiusRequest& request, const Resources& resources) {
  VERNIER_ASSIGN_OR_RETURN(NeighborQuery query, NeighborQuery::Parse(request, resources));
  switch (request.form()) {
    case v1::RADIUS_FORM_COUNTS:
      return std::make_unique<CountReply>(std::move(query), resources.slices);
    case v1::RADIUS_FORM_UNION:
      return std::make_unique<UnionReply>(std::move(query), resources.slices);
    default:
      return std::make_unique<ListReply<v1::RadiusResponse>>(std::move(query), /*survey=*/true,
                                                             resources.slices);
  }
}

}  // namespace vernier::server
