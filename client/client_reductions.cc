// The calls that reduce. Where the queries take several requests, they join the totals.
#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "client/client.h"
#include "client/internal/plan.h"
#include "client/internal/query_source.h"
#include "client/internal/status_macros.h"
#include "client/internal/wire.h"

namespace vernier {
namespace {

using internal::Place;
using Message = std::shared_ptr<const v1::ReduceResponse>;

v1::ReduceRequest RequestOf(const ReduceOptions& options, bool per_query) {
  v1::ReduceRequest request;
  request.set_reduction(internal::Encode(options.reduction));
  request.set_per_query(per_query);
  request.set_exclude_self(options.exclude_self);
  if (options.k) request.set_k(*options.k);
  return request;
}

template <bool kOfSums>
absl::StatusOr<ReducedBatch> ToBatch(const Message& response, const Place& place) {
  return internal::DecodeReduced(response->per_query(), kOfSums, place);
}

absl::StatusOr<ReducedTotal> ToTotal(const Message& response, const Place& place) {
  return internal::DecodeTotal(response->total(), place);
}

absl::StatusOr<std::vector<int64_t>> ToCounts(const Message& response, const Place& /*place*/) {
  const auto& counts = response->pair_counts().counts();
  return std::vector(counts.begin(), counts.end());
}

// Joins the totals of consecutive runs of queries. A single one comes out as it went in.
class TotalJoiner {
 public:
  explicit TotalJoiner(Reduction reduction) : reduction_(reduction) {}

  void Add(const ReducedTotal& part) {
    all_.info = part.info;
    all_.count += part.count;
    if (!part.value) return;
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

}  // namespace

absl::StatusOr<ReducedTotal> Client::Reduce(const Side& data, const Side& queries,
                                            const ReduceOptions& options) const {
  internal::Query query = Plan(data, queries, options);
  query.needs_one_version = true;
  TotalJoiner joiner(options.reduction);
  for (const auto& part : Run(std::move(query), RequestOf(options, /*per_query=*/false), ToTotal)) {
    VERNIER_RETURN_IF_ERROR(part.status());
    joiner.Add(*part);
  }
  return joiner.Finish();
}

Stream<ReducedBatch> Client::ReducePerQuery(const Side& data, const Side& queries,
                                            const ReduceOptions& options) const {
  return Run(Plan(data, queries, options), RequestOf(options, /*per_query=*/true),
             options.reduction == Reduction::kSum ? &ToBatch<true> : &ToBatch<false>);
}

absl::StatusOr<std::vector<int64_t>> Client::PairCounts(const Side& data, const Side& queries,
                                                        const PairCountOptions& options) const {
  internal::Query query = Plan(data, queries, options);
  query.needs_one_version = true;
  query.max_request_bytes -= std::ssize(std::as_bytes(std::span(options.radii)));
  v1::ReduceRequest request;
  request.set_reduction(v1::REDUCTION_PAIR_COUNTS);
  request.set_exclude_self(options.exclude_self);
  request.mutable_radii()->Add(options.radii.begin(), options.radii.end());

  std::vector<int64_t> counts(options.radii.size());
  for (const auto& part : Run(std::move(query), std::move(request), ToCounts)) {
    VERNIER_RETURN_IF_ERROR(part.status());
    if (part->size() != counts.size()) return internal::Malformed();
    std::ranges::transform(counts, *part, counts.begin(), std::plus());
  }
  return counts;
}

}  // namespace vernier
