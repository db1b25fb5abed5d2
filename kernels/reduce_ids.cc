#include "kernels/reduce_ids.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "kernels/denials.h"
#include "kernels/queries.h"
#include "kernels/reduce/plan.h"

namespace vernier::kernels {
namespace {

ReduceResult NothingReduced(Reduction reduction, int64_t queries) {
  return {.sums = std::vector<double>(reduction == Reduction::kSums ? queries : 0),
          .farthest = std::vector(reduction == Reduction::kFarthest ? queries : 0, kNoFarthest)};
}

LiveSegment Without(Device& device, const LiveSegment& part, std::span<const int64_t> ids) {
  std::optional<RowMask> mask;
  for (const int64_t id : ids) {
    const std::optional<int64_t> row = part.segment->ids().RowOf(id);
    if (!row || !part.IsLive(*row)) continue;
    if (!mask) mask = part.Mask();
    mask->Clear(*row);
  }
  if (!mask) return part;
  return {part.segment, std::make_shared<const Bitmap>(device, *std::move(mask))};
}

// Consecutive queries of a request, which deny the same ids.
struct Run {
  int64_t first;
  PointsView points;  // On the device.
  std::span<const int64_t> excluded;
  std::span<const int64_t> denied;
};

// The segments with dense ids are reduced together, and each of the others alone, by row numbers.
void ReduceRun(Device& device, const ReduceRequest& request, const Run& run, ReduceResult& whole) {
  // Runs may be many, and each pending total holds a copy of the points.
  const bool finishes = request.reduction == Reduction::kSlicedTotal && !request.denied_ids.empty();
  const Reduction reduction = finishes ? Reduction::kTotal : request.reduction;
  const auto reduce = [&](std::span<const LiveSegment> set, std::span<const int64_t> excluded) {
    const auto copy = Array<int64_t>::CopyOf(device, excluded);
    return ReduceSet(device, set, request.metric, reduction, {run.points, copy.data()});
  };
  std::vector<LiveSegment> dense;
  for (const LiveSegment& given : request.set) {
    LiveSegment part = Without(device, given, run.denied);
    if (part.count() == 0) continue;
    const RowIds& ids = part.segment->ids();
    if (ids.dense()) {
      dense.push_back(std::move(part));
      continue;
    }
    std::vector<int64_t> rows(run.excluded.size());
    std::ranges::transform(run.excluded, rows.begin(),
                           [&](int64_t id) { return ids.RowOf(id).value_or(kNoId); });
    ReduceResult result = reduce({&part, 1}, rows);
    for (Neighbor& farthest : result.farthest) {
      if (farthest.id != kNoId) farthest.id = ids.IdOf(farthest.id);
    }
    JoinReduced(result, run.first, whole);
  }
  if (!dense.empty()) JoinReduced(reduce(dense, run.excluded), run.first, whole);
}

}  // namespace

void JoinReduced(const ReduceResult& part, int64_t first, ReduceResult& whole) {
  whole.total += part.total;
  whole.pending.insert(whole.pending.end(), part.pending.begin(), part.pending.end());
  if (!part.long_sums.empty() && whole.long_sums.empty()) {
    whole.long_sums.assign(whole.sums.begin(), whole.sums.end());
  }
  for (int64_t i = 0; i < std::ssize(part.sums); ++i) {
    if (whole.long_sums.empty()) {
      whole.sums[first + i] += part.sums[i];
    } else {
      whole.sums[first + i] = static_cast<double>(whole.long_sums[first + i] += part.SumOf(i));
    }
  }
  for (int64_t i = 0; i < std::ssize(part.farthest); ++i) {
    const Neighbor& offer = part.farthest[i];
    Neighbor& best = whole.farthest[first + i];
    if (offer.id == kNoId) continue;
    if (best.id == kNoId ||
        Neighbor{-offer.distance, offer.id} < Neighbor{-best.distance, best.id}) {
      best = offer;
    }
  }
}

ReduceResult ReduceByIds(Device& device, const ReduceRequest& request) {
  const int64_t queries = CountRows({&request.queries, 1});
  ReduceResult whole = NothingReduced(request.reduction, queries);
  if (queries == 0) return whole;
  const StagedQueries staged(device, {&request.queries, 1});
  const Denials denials(request.denied_ids);
  for (int64_t first = 0, end = 0; first < queries; first = end) {
    const std::span<const int64_t> denied = denials.Of(first);
    end = denials.empty() ? queries : first + 1;
    while (end < queries && std::ranges::equal(denials.Of(end), denied)) ++end;
    const std::span<const int64_t> excluded = request.excluded_ids;
    ReduceRun(device, request,
              {first, staged.views().front().Slice(first, end - first),
               excluded.empty() ? excluded : excluded.subspan(first, end - first), denied},
              whole);
  }
  return whole;
}

}  // namespace vernier::kernels
