// The calls that reduce. Where the queries take several requests, they join the totals.
#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "client/client.h"
#include "client/internal/collect.h"
#include "client/internal/plan.h"
#include "client/internal/replies.h"
#include "client/internal/status_macros.h"
#include "client/internal/wire.h"

namespace vernier {
namespace {

using internal::Place;
using internal::Plan;

Plan PlanOf(const std::shared_ptr<const internal::Context>& context, const Side& data,
            const Side& queries, const ReduceOptions& options, bool per_query) {
  Plan plan = MakePlan(context, data, queries, options, &v1::TaggedQuery::mutable_reduce);
  v1::ReduceRequest& request = *plan.request.mutable_reduce();
  request.set_reduction(internal::Encode(options.reduction));
  request.set_per_query(per_query);
  if (options.k) request.set_k(*options.k);
  return plan;
}

template <bool kOfSums>
absl::StatusOr<ReducedBatch> ToBatch(const v1::TaggedAnswer& answer, const Place& place) {
  return internal::DecodeReduced(answer.reduce().per_query(), kOfSums, place);
}

// Joins the totals of consecutive runs of queries. A single one comes out as it went in.
class TotalCollector final : public internal::Collector {
 public:
  explicit TotalCollector(Reduction reduction) : reduction_(reduction) {}

  void Reset(int /*shares*/) override { *this = TotalCollector(reduction_); }

  absl::Status Add(int /*share*/, const v1::TaggedAnswer& answer, const Place& place) override {
    const ReducedTotal part = internal::DecodeTotal(answer.reduce().total(), place);
    all_.info = part.info;
    all_.count += part.count;
    if (!part.value) return absl::OkStatus();
    const double value = *part.value;
    if (reduction_ == Reduction::kSum) {
      running_ += value;
    } else if (reduction_ == Reduction::kMean) {
      running_ += (value - running_) * (static_cast<long double>(part.count) / all_.count);
    } else if (!all_.pair ||
               (reduction_ == Reduction::kMin ? value < running_ : value > running_)) {
      running_ = value;
      all_.pair = part.pair;
    }
    all_.value = static_cast<double>(running_);
    return absl::OkStatus();
  }

  absl::StatusOr<ReducedTotal> Finish() const {
    if (std::isfinite(all_.value.value_or(0))) return all_;
    return absl::OutOfRangeError("the sum is too large for float64: scale the points down");
  }

 private:
  Reduction reduction_;
  ReducedTotal all_;
  long double running_ = 0;
};

class PairCountCollector final : public internal::Collector {
 public:
  explicit PairCountCollector(size_t radii) : counts_(radii) {}

  void Reset(int /*shares*/) override { std::ranges::fill(counts_, 0); }

  absl::Status Add(int /*share*/, const v1::TaggedAnswer& answer, const Place& /*place*/) override {
    const auto& more = answer.reduce().pair_counts().counts();
    if (more.size() != std::ssize(counts_)) return internal::Malformed();
    std::ranges::transform(counts_, more, counts_.begin(), std::plus());
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<int64_t>> Finish() { return std::move(counts_); }

 private:
  std::vector<int64_t> counts_;
};

}  // namespace

absl::StatusOr<ReducedTotal> Client::Reduce(const Side& data, const Side& queries,
                                            const ReduceOptions& options) const {
  return Await(PlanOf(context_, data, queries, options, /*per_query=*/false),
               TotalCollector(options.reduction));
}

void Client::ReduceAsync(const Side& data, const Side& queries, const ReduceOptions& options,
                         Callback<ReducedTotal> done) const {
  CallBack(PlanOf(context_, data, queries, options, /*per_query=*/false),
           TotalCollector(options.reduction), std::move(done));
}

Stream<ReducedBatch> Client::ReducePerQuery(const Side& data, const Side& queries,
                                            const ReduceOptions& options) const {
  return StreamOf(PlanOf(context_, data, queries, options, /*per_query=*/true),
                  options.reduction == Reduction::kSum ? &ToBatch<true> : &ToBatch<false>);
}

absl::StatusOr<std::vector<int64_t>> Client::PairCounts(const Side& data, const Side& queries,
                                                        const PairCountOptions& options) const {
  Plan plan = MakePlan(context_, data, queries, options, &v1::TaggedQuery::mutable_reduce);
  v1::ReduceRequest& request = *plan.request.mutable_reduce();
  request.set_reduction(v1::REDUCTION_PAIR_COUNTS);
  request.mutable_radii()->Add(options.radii.begin(), options.radii.end());
  return Await(std::move(plan), PairCountCollector(options.radii.size()));
}

}  // namespace vernier
