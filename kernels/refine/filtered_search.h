// Bound, collect, score, order: the search that the scan and the direct tiles share.
//
// A filter has Plan(queries, again), which gives a FilterPlan for a first or a later try of that
// many, and Begin(members, plan), which gives the pass that shortlists.h describes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "kernels/batch.h"
#include "kernels/memory.h"
#include "kernels/refine/candidates.h"
#include "kernels/refine/plan.h"
#include "kernels/refine/refine.h"
#include "kernels/refine/shortlists.h"

namespace vernier::kernels {

// Answers queries in passes, each as large as the backend's scratch memory allows. A query whose
// candidates overflow their list runs again with the room that it turned out to need.
template <typename Backend, typename Filter>
class FilteredSearch {
 public:
  // Answers `only` those queries, or all if it is empty.
  FilteredSearch(Backend& device, const Target& target, const Batch& batch, const Filter& filter,
                 std::span<const int32_t> only = {})
      : device_(device),
        target_(target),
        batch_(batch),
        filter_(filter),
        refiner_(device, target, batch, only.empty()) {
    for (const int32_t query : only) waiting_.push_back({0, query});
  }

  Answers Run() && {
    if (waiting_.empty()) TryAll();
    while (!waiting_.empty()) TryWaiting();
    return std::move(refiner_).Finish();
  }

 private:
  struct Waiting {
    int64_t capacity;
    int32_t query;
  };

  static int64_t PassSize(const FilterPlan& plan) {
    return std::max<int64_t>(1, Backend::kSpeeds.refine.scratch / (plan.capacity + plan.scratch));
  }

  // `listed` is members.list on the host.
  void Pass(const Members& members, std::span<const int32_t> listed, const FilterPlan& plan) {
    const Shortlists found(device_, target_, batch_, members, plan);
    if (plan.unfiltered) {
      found.TakeEveryRow(device_);
    } else {
      found.Fill(device_, plan, filter_.Begin(members, plan));
    }
    refiner_.Refine(found);
    if (plan.capacity >= target_.points.rows) return;

    const std::vector<uint32_t> counts = found.counts.ToHost();
    for (int32_t member = 0; member < members.size; ++member) {
      const int64_t needed = counts[member];
      if (needed <= plan.capacity) continue;
      // With a margin, since the next try may have another plan.
      waiting_.push_back({std::min(needed + needed / 2, target_.points.rows),
                          listed.empty() ? members[member] : listed[member]});
    }
  }

  void TryAll() {
    const FilterPlan plan = filter_.Plan(batch_.size, false);
    const int64_t step = CeilDiv(batch_.size, CeilDiv(batch_.size, PassSize(plan)));
    for (int64_t first = 0; first < batch_.size; first += step) {
      const auto size = static_cast<int32_t>(std::min(step, batch_.size - first));
      Pass({nullptr, static_cast<int32_t>(first), size}, {}, plan);
    }
  }

  void TryWaiting() {
    std::vector<Waiting> round = std::exchange(waiting_, {});
    std::ranges::sort(round, std::greater(), &Waiting::capacity);
    for (std::span<const Waiting> rest = round; !rest.empty();) {
      FilterPlan plan = filter_.Plan(std::ssize(rest), true);
      plan.capacity = std::max(plan.capacity, rest.front().capacity);
      std::vector<int32_t> queries(std::min(PassSize(plan), std::ssize(rest)));
      std::ranges::transform(rest.first(queries.size()), queries.begin(), &Waiting::query);
      const auto list = Array<int32_t>::CopyOf(device_, queries);
      Pass({list.data(), 0, static_cast<int32_t>(queries.size())}, queries, plan);
      rest = rest.subspan(queries.size());
    }
  }

  Backend& device_;
  const Target& target_;
  const Batch& batch_;
  const Filter& filter_;
  Refiner<Backend> refiner_;
  std::vector<Waiting> waiting_;
};

}  // namespace vernier::kernels
