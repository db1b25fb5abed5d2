#include "server/rpc/reduce_reply.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "server/rpc/errors.h"
#include "server/rpc/neighbor_query.h"
#include "server/rpc/reduce_pairs.h"
#include "server/rpc/reduce_source.h"
#include "server/status_macros.h"

namespace vernier::server {
namespace {

using Response = v1::ReduceResponse;

constexpr int kMaxRadii = 4096;

absl::Status CheckFields(const v1::ReduceRequest& request) {
  if (!v1::Reduction_IsValid(request.reduction()) ||
      request.reduction() == v1::REDUCTION_UNSPECIFIED) {
    return InvalidField("reduction must name a Reduction, such as REDUCTION_SUM.");
  }
  if (request.reduction() != v1::REDUCTION_PAIR_COUNTS) {
    if (!request.radii().empty()) return InvalidField("radii is only for REDUCTION_PAIR_COUNTS.");
    if (!request.has_k() || request.k() >= 1) return absl::OkStatus();
    return InvalidField("k is ", request.k(), ", and must be at least 1.");
  }
  if (request.has_k()) return InvalidField("k does not apply to REDUCTION_PAIR_COUNTS.");
  if (request.per_query()) {
    return InvalidField(
        "per_query does not apply to REDUCTION_PAIR_COUNTS; Radius counts for each query.");
  }
  if (!request.radii().empty() && request.radii_size() <= kMaxRadii) return absl::OkStatus();
  return InvalidField("radii has ", request.radii_size(), " values, and must have from 1 to ",
                      kMaxRadii, ".");
}

// For an answer that has no queries to compute, and must still be sent.
Slice Nothing() {
  return {[](kernels::Engine& /*engine*/) { return absl::OkStatus(); }};
}

Part<Response> OneMessage(Response whole) {
  return [whole = std::move(whole)](Response& message) {
    message.MergeFrom(whole);
    return false;
  };
}

// What the replies of every reduction have.
class ReduceReply : public Reply<Response> {
 public:
  explicit ReduceReply(NeighborQuery query) : query_(std::move(query)) {}

  void Introduce(Response& first) const final { *first.mutable_header() = operands().Header(); }

 protected:
  const NeighborQuery& query() const { return query_; }
  const Operands& operands() const { return query_.operands; }
  int64_t query_count() const { return operands().queries.count(); }

 private:
  const NeighborQuery query_;
};

// A sum, a mean, a minimum or a maximum.
class FoldReply : public ReduceReply {
 public:
  FoldReply(NeighborQuery query, const v1::ReduceRequest& request, const SliceOptions& options)
      : ReduceReply(std::move(query)),
        reduction_(request.reduction()),
        source_(ReduceSource::Open(this->query(), fold(), request.per_query(), options)) {}

 protected:
  Fold fold() const {
    if (reduction_ == v1::REDUCTION_MIN) return Fold::kMin;
    return reduction_ == v1::REDUCTION_MAX ? Fold::kMax : Fold::kSum;
  }
  ReduceSource& source() const { return *source_; }

  bool HasValue(int64_t pairs) const { return pairs > 0 || reduction_ == v1::REDUCTION_SUM; }

  double ValueOf(const Folded& folded, int64_t pairs) const {
    const bool divides = reduction_ == v1::REDUCTION_MEAN && pairs > 0;
    return static_cast<double>(divides ? folded.value / pairs : folded.value);
  }

  absl::Status Overflow(const std::string& whose) const {
    return Error(v1::ERROR_REASON_DISTANCE_OVERFLOW,
                 reduction_ == v1::REDUCTION_SUM ? "The sum" : "A distance", " of ", whose,
                 " is too large for float64; scale the points down.");
  }

 private:
  const v1::Reduction reduction_;
  const std::unique_ptr<ReduceSource> source_;
};

// A value for each query.
class PerQueryReply final : public FoldReply {
 public:
  using FoldReply::FoldReply;

  bool done() const override { return source().done(); }
  Slice Next(int64_t window) override { return source().Next(window); }

  absl::StatusOr<Part<Response>> Accept(Outcome outcome) override {
    std::vector<Folded> values = source().Accept(outcome);
    if (values.empty()) return nullptr;
    const int64_t first = next_;
    for (const Folded& folded : values) {
      if (!std::isfinite(ValueOf(folded, query().CountPairs(next_, 1)))) {
        return Overflow(absl::StrCat("query ", next_));
      }
      ++next_;
    }
    return [this, first, values = std::move(values), packed = int64_t{0}](Response& out) mutable {
      const int64_t bytes =
          2 * sizeof(int64_t) + operands().data.id_bytes() + operands().queries.id_bytes();
      const int64_t count = std::min(kMessagePayload / bytes, std::ssize(values) - packed);
      Pack(first + packed, std::span(values).subspan(packed, count), *out.mutable_per_query());
      packed += count;
      return packed < std::ssize(values);
    };
  }

 private:
  void Pack(int64_t first, std::span<const Folded> values, v1::ReducedQueries& out) const {
    out.set_first_query(first);
    for (int64_t i = 0; i < std::ssize(values); ++i) {
      const int64_t pairs = query().CountPairs(first + i, 1);
      out.add_counts(pairs);
      out.add_values(ValueOf(values[i], pairs));
      if (fold() == Fold::kSum) continue;
      if (pairs > 0) {
        operands().data.AppendId(values[i].id, *out.mutable_ids(), *out.mutable_string_ids());
      } else if (operands().data.has_string_ids()) {
        out.add_string_ids();
      } else {
        out.add_ids(0);
      }
    }
    const Side& queries = operands().queries;
    if (!queries.set()) return;
    queries.AppendIds(first, std::ssize(values), *out.mutable_query_ids(),
                      *out.mutable_query_string_ids());
  }

  int64_t next_ = 0;
};

// One value for all the queries, which it folds in their order.
class TotalReply final : public FoldReply {
 public:
  using FoldReply::FoldReply;

  bool done() const override { return done_; }
  Slice Next(int64_t window) override {
    return source().done() ? Nothing() : source().Next(window);
  }

  absl::StatusOr<Part<Response>> Accept(Outcome outcome) override {
    if (!source().done()) {
      for (const Folded& folded : source().Accept(outcome)) Add(folded);
    }
    done_ = source().done();
    if (!done_) return nullptr;

    const Folded all = fold() == Fold::kSum ? Folded{sum_.value()} : extreme_;
    Response response;
    v1::ReducedTotal& total = *response.mutable_total();
    total.set_count(query().CountPairs(0, query_count()));
    if (!std::isfinite(ValueOf(all, total.count()))) return Overflow("the pairs");
    if (HasValue(total.count())) total.set_value(ValueOf(all, total.count()));
    if (all.id != kernels::kNoId) Describe(*total.mutable_pair());
    return OneMessage(std::move(response));
  }

 private:
  void Add(const Folded& folded) {
    if (fold() == Fold::kSum) {
      sum_.Add(folded.value);
    } else if (folded.Beats(extreme_, fold())) {
      extreme_ = folded;
      extreme_query_ = next_;
    }
    ++next_;
  }

  void Describe(v1::ReducedTotal::Pair& pair) const {
    pair.set_query(extreme_query_);
    const Side& queries = operands().queries;
    if (queries.has_string_ids()) {
      *pair.mutable_query_string_id() = queries.set()->StringIdOf(queries.IdAt(extreme_query_));
    } else if (queries.set()) {
      pair.set_query_id(queries.IdAt(extreme_query_));
    }
    if (operands().data.has_string_ids()) {
      *pair.mutable_string_id() = operands().data.set()->StringIdOf(extreme_.id);
    } else {
      pair.set_id(extreme_.id);
    }
  }

  CompensatedSum sum_;
  Folded extreme_;
  int64_t extreme_query_ = 0;
  int64_t next_ = 0;
  bool done_ = false;
};

class PairCountReply final : public ReduceReply {
 public:
  PairCountReply(NeighborQuery query, std::span<const double> radii, const SliceOptions& options)
      : ReduceReply(std::move(query)), counter_(this->query(), radii, options) {}

  bool done() const override { return done_; }
  Slice Next(int64_t window) override {
    return counter_.done() ? Nothing() : counter_.Next(window);
  }

  absl::StatusOr<Part<Response>> Accept(Outcome outcome) override {
    if (!counter_.done()) counter_.Accept(outcome);
    done_ = counter_.done();
    if (!done_) return nullptr;
    const std::vector<int64_t> counts = counter_.Counts();
    Response response;
    response.mutable_pair_counts()->mutable_counts()->Add(counts.begin(), counts.end());
    return OneMessage(std::move(response));
  }

 private:
  PairCounter counter_;
  bool done_ = false;
};

}  // namespace

ReplyOr<Response> Answer(const v1::ReduceRequest& request, const Resources& resources) {
  VERNIER_RETURN_IF_ERROR(CheckFields(request));
  VERNIER_ASSIGN_OR_RETURN(NeighborQuery query, NeighborQuery::Parse(request, resources));
  if (request.reduction() == v1::REDUCTION_PAIR_COUNTS) {
    return std::make_unique<PairCountReply>(std::move(query),
                                            std::span(request.radii().data(), request.radii_size()),
                                            resources.slices);
  }
  if (request.per_query()) {
    return std::make_unique<PerQueryReply>(std::move(query), request, resources.slices);
  }
  return std::make_unique<TotalReply>(std::move(query), request, resources.slices);
}

}  // namespace vernier::server
