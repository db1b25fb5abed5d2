#include "client/bench/traffic.h"

#include <algorithm>
#include <array>
#include <limits>
#include <string_view>
#include <utility>

#include "absl/strings/str_format.h"
#include "client/bench/random.h"
#include "client/internal/status_macros.h"
#include "client/internal/text.h"

namespace vernier::bench {
namespace {

constexpr Nanos kSampleStep = std::chrono::milliseconds(5);
constexpr int64_t kAll = std::numeric_limits<int64_t>::max();

// The contract's tolerance for reductions, and a little for the brute force.
constexpr double kTotalTolerance = 3e-6;

}  // namespace

absl::StatusOr<std::vector<Weighted>> ParseMix(std::span<const std::string> words) {
  constexpr std::array<std::string_view, 5> kNames = {"knn", "radius", "count", "mean", "sum"};
  std::vector<Weighted> mix;
  for (const std::string_view word : words) {
    const size_t colon = word.find(':');
    const auto* name = std::ranges::find(kNames, word.substr(0, colon));
    const std::optional<int> weight =
        colon == std::string_view::npos ? 1 : internal::ParseNumber<int>(word.substr(colon + 1));
    if (name == kNames.end() || weight.value_or(0) < 1) {
      return absl::InvalidArgumentError(absl::StrFormat(
          "--mix: %s is not one of %s, with a whole weight if any, as in knn:9,radius:1",
          internal::Quote(word), internal::Join(kNames, ", ")));
    }
    mix.push_back({static_cast<Kind>(name - kNames.begin()), *weight});
  }
  if (mix.empty()) mix.emplace_back();
  return mix;
}

Traffic::Traffic(Client client, Workload workload, uint64_t seed, int samples)
    : client_(std::move(client)),
      workload_(std::move(workload)),
      data_(workload_.set.name),
      seed_(seed),
      capacity_(samples) {
  for (const Weighted& each : workload_.mix) total_weight_ += each.weight;
}

Traffic::Choice Traffic::Choose(Nanos due) const {
  Random random(seed_, due.count());
  auto chosen = workload_.mix.begin();
  for (int64_t left = random.Below(total_weight_); (left -= chosen->weight) >= 0;) ++chosen;
  const int64_t first = random.Below(workload_.queries.rows() - workload_.batch + 1);
  return {chosen->kind, workload_.queries.Slice(first, workload_.batch)};
}

void Traffic::Send(Loop& loop, Nanos due) {
  if (loop_ != &loop) loop_ = &loop;  // Kept here, so that a callback is small enough to be free.
  const auto [kind, queries] = Choose(due);
  const auto done = [this, due](auto answer) { Receive(due, std::move(answer)); };
  const Workload& w = workload_;
  const NearestOptions nearest = {.k = w.k, .metric = w.metric, .priority = w.priority};
  const RadiusOptions radius = {.radius = w.radius, .metric = w.metric, .priority = w.priority};
  ReduceOptions reduce = {.metric = w.metric, .priority = w.priority};
  switch (kind) {
    case Kind::kKnn:
      blocks() ? done(client_.NearestTable(data_, queries, nearest))
               : client_.NearestAsync(data_, queries, nearest, done);
      break;
    case Kind::kRadius:
      blocks() ? done(client_.RadiusTable(data_, queries, radius))
               : client_.RadiusAsync(data_, queries, radius, done);
      break;
    case Kind::kCount:
      blocks() ? done(client_.RadiusCountsAsync(data_, queries, radius).get())
               : client_.RadiusCountsAsync(data_, queries, radius, done);
      break;
    case Kind::kMean:
      reduce.reduction = Reduction::kMean;
      reduce.k = w.k;
      [[fallthrough]];
    case Kind::kSum:
      blocks() ? done(client_.Reduce(data_, queries, reduce))
               : client_.ReduceAsync(data_, queries, reduce, done);
  }
}

template <typename Answer>
void Traffic::Receive(Nanos due, absl::StatusOr<Answer> answer) {
  const absl::StatusCode code = answer.status().code();
  if (!answer.ok()) {
    if (!has_failed_ && !has_failed_.exchange(true)) first_failure_ = answer.status();
  } else if (due >= next_sample_.load()) {
    const std::scoped_lock lock(mutex_);
    next_sample_ = due + kSampleStep;
    // Reservoir sampling.
    const int64_t slot = Random(seed_, candidates_).Below(candidates_ + 1);
    if (candidates_++ < capacity_) {
      samples_.push_back({due, *std::move(answer)});
    } else if (slot < capacity_) {
      samples_[slot] = {due, *std::move(answer)};
    }
  }
  loop_.load()->Finish(due, code);
}

absl::StatusOr<int> Traffic::Check(const Client& client) const {
  if (candidates_ == 0) VERNIER_RETURN_IF_ERROR(first_failure_);
  int checked = 0;
  for (const Sample& sample : samples_) {
    VERNIER_ASSIGN_OR_RETURN(const bool current, Check(client, sample));
    if (current) ++checked;
  }
  return checked;
}

absl::StatusOr<bool> Traffic::Check(const Client& client, const Sample& sample) const {
  const Choice choice = Choose(sample.due);
  const auto truth_of = [&](int64_t query) {
    return Truth::Find(client, workload_.set, choice.queries.Slice(query, 1),
                       workload_.metric.value_or(workload_.set.metric));
  };

  if (const auto* total = std::get_if<ReducedTotal>(&sample.answer)) {
    double sum = 0;
    double magnitude = 1;  // Under dot the terms of a sum cancel, and their errors do not.
    for (int64_t query = 0; query < workload_.batch; ++query) {
      VERNIER_ASSIGN_OR_RETURN(const Truth truth, truth_of(query));
      if (!truth.Covers(total->info)) return false;
      sum += truth.SumOfNearest(choice.kind == Kind::kMean ? workload_.k : kAll);
      if (choice.kind == Kind::kSum) magnitude += truth.SumOfMagnitudes();
    }
    const double scale = choice.kind == Kind::kMean ? static_cast<double>(total->count) : 1;
    VERNIER_RETURN_IF_ERROR(
        CheckNear("a sum", total->value.value_or(0) * scale, sum, kTotalTolerance, magnitude));
    return true;
  }

  const int64_t query = sample.due.count() % workload_.batch;
  VERNIER_ASSIGN_OR_RETURN(const Truth truth, truth_of(query));
  if (const auto* counts = std::get_if<CountBatch>(&sample.answer)) {
    if (!truth.Covers(counts->info)) return false;
    VERNIER_RETURN_IF_ERROR(truth.CheckCount(counts->counts.at(query).count, workload_.radius));
    return true;
  }
  const auto& table = std::get<NeighborTable>(sample.answer);
  if (!truth.Covers(table.info())) return false;
  VERNIER_RETURN_IF_ERROR(choice.kind == Kind::kKnn
                              ? truth.CheckList(table[query], workload_.k)
                              : truth.CheckList(table[query], kAll, workload_.radius));
  return true;
}

}  // namespace vernier::bench
