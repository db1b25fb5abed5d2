// Bound, collect, score, order: the search that the scan and the direct tiles share.
//
// A filter supplies the first two steps. filter.Begin(members) returns a pass, which has
//
//   levels()        A functor from (member, distance) to an Interval<float>. A row whose own
//                   interval lies below it scores less than `distance`; above it, more.
//   Bound(sample)   Fills in sample.best.
//   Collect(lists)  Appends every live row whose interval reaches down to its member's ceiling.
#pragma once

#include <algorithm>
#include <cmath>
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
#include "kernels/team.h"

namespace vernier::kernels {

// Runs body(member, candidate) over the lists that did not overflow.
template <typename Backend, typename Body>
void ForEachCandidate(Backend& device, Members members, CandidateLists lists, Body body) {
  static constexpr int64_t kSlice = 256;
  const int64_t slices = CeilDiv(lists.capacity, kSlice);
  ForEachTeam(device, members.size * slices, [=] VERNIER_KERNEL(auto team, int64_t i) {
    const int64_t member = i / slices;
    const int64_t first = i % slices * kSlice;
    const int64_t count = lists.counts[member];
    if (count > lists.capacity) return;
    team.ForEach(Min(count - first, kSlice), [&](int64_t slot) {
      body(member, lists.slots[member * lists.capacity + first + slot]);
    });
  });
}

template <typename Backend, typename Levels>
Array<float> CeilingsAtMaxDistance(Backend& device, Reaches reaches, Members members,
                                   Levels levels) {
  Array<float> ceilings(device, members.size);
  float* out = ceilings.data();
  ForEach(device, members.size, [=] VERNIER_KERNEL(int64_t member) {
    out[member] = levels(member, reaches[members[member]].max_distance).high;
  });
  return ceilings;
}

// Drops the rows that earlier pages surely took. Those that they may have taken stay, but cannot
// count towards a bound.
template <typename Backend, typename Levels>
void SetAsideEarlierPages(Backend& device, Reaches reaches, Members members, Levels levels,
                          CandidateLists lists) {
  ForEachCandidate(device, members, lists, [=] VERNIER_KERNEL(int64_t member, Candidate& next) {
    const Reach reach = reaches[members[member]];
    if (!reach.resumes()) return;
    const Interval<float> last = levels(member, reach.after.distance);
    if (next.low > last.high) return;
    if (next.high < last.low) next.low = NAN;
    next.high = kFloatInfinity;
  });
}

// Writes the candidates that are still under their ceilings to `out`, and their number to `count`.
template <typename Backend>
void ListSurvivors(Backend& device, Members members, CandidateLists lists, Pair* out,
                   uint32_t* count) {  // NOLINT(readability-non-const-parameter): the kernel adds.
  ForEachCandidate(device, members, lists, [=] VERNIER_KERNEL(int64_t member, Candidate& next) {
    if (next.low <= lists.ceilings[member]) {
      out[AtomicAdd(*count, 1U)] = {static_cast<int32_t>(member), next.row};
    }
  });
}

// Answers queries in passes, each as large as the backend's scratch memory allows. A query whose
// candidates overflow their list runs again with the room that it turned out to need.
template <typename Backend, typename Filter>
class FilteredSearch {
 public:
  FilteredSearch(Backend& device, const Target& target, const Batch& batch, const Filter& filter)
      : device_(device),
        target_(target),
        batch_(batch),
        filter_(filter),
        plan_(PlanFilter(target.points.rows, batch, Filter::kPairCost)),
        answers_(EmptyAnswers(device, target, batch)) {}

  Answers All() && {
    const int64_t step = PassSize(plan_.capacity);
    for (int64_t first = 0; first < batch_.size; first += step) {
      const auto size = static_cast<int32_t>(std::min(step, batch_.size - first));
      Pass({nullptr, static_cast<int32_t>(first), size}, {}, plan_.capacity);
    }
    return Finish();
  }

  // Leaves the other queries' answers empty.
  Answers Only(std::span<const int32_t> queries) && {
    for (const int32_t query : queries) waiting_.push_back({plan_.capacity, query});
    return Finish();
  }

 private:
  struct Waiting {
    int64_t capacity;
    int32_t query;
  };

  int64_t PassSize(int64_t capacity) const {
    return std::max<int64_t>(1, Backend::kScratchCandidates / (capacity + plan_.groups / 4));
  }

  // `listed` is members.list on the host.
  void Pass(const Members& members, std::span<const int32_t> listed, int64_t capacity) {
    const auto pass = filter_.Begin(members);
    const Array<float> ceilings =
        CeilingsAtMaxDistance(device_, batch_.reaches, members, pass.levels());
    if (plan_.groups > 0) {
      const Array<float> best(device_, int64_t{members.size} * plan_.groups);
      const Sample sample{plan_.stride, plan_.groups, best.data()};
      pass.Bound(sample);
      device_.Tighten({members, batch_.reaches, ceilings.data(), sample, {}});
    }

    const Array<Candidate> slots(device_, members.size * capacity);
    const auto counts = Array<uint32_t>::Zeros(device_, members.size + 1);  // The last: survivors.
    const CandidateLists lists{ceilings.data(), slots.data(), counts.data(), capacity};
    pass.Collect(lists);
    if (batch_.goal == Goal::kList) {
      if (batch_.reaches.any_resumes) {
        SetAsideEarlierPages(device_, batch_.reaches, members, pass.levels(), lists);
      }
      device_.Tighten({members, batch_.reaches, ceilings.data(), {}, lists});
    }
    const Array<Pair> survivors(device_, slots.size());
    ListSurvivors(device_, members, lists, survivors.data(), counts.data() + members.size);

    const std::vector<uint32_t> found = counts.ToHost();
    for (int32_t member = 0; member < members.size; ++member) {
      const int64_t needed = found[member];
      if (needed <= capacity) continue;
      // With a margin, since a smaller pass may take a kernel that rounds differently.
      waiting_.push_back({std::min(needed + needed / 16, target_.points.rows),
                          listed.empty() ? members[member] : listed[member]});
    }
    if (found.back() > 0) Refine(members, survivors.data(), found.back());
  }

  void Refine(const Members& members, const Pair* pairs, int64_t count) {
    Array<Hit> hits = WithType(target_.points.type, [&]<typename T>(T) {
      return ScorePairs<T>(device_, target_, batch_, members, pairs, count, answers_);
    });
    if (!Lists(batch_.goal)) return;
    pieces_.push_back(
        OrderHits(device_, target_, batch_, members, std::move(hits), listed_, answers_));
    listed_ += pieces_.back().size();
  }

  Answers Finish() {
    while (!waiting_.empty()) {
      std::vector<Waiting> round = std::exchange(waiting_, {});
      std::ranges::sort(round, std::greater(), &Waiting::capacity);
      for (std::span<const Waiting> rest = round; !rest.empty();) {
        const int64_t capacity = rest.front().capacity;
        std::vector<int32_t> queries(std::min(PassSize(capacity), std::ssize(rest)));
        std::ranges::transform(rest.first(queries.size()), queries.begin(), &Waiting::query);
        const auto list = Array<int32_t>::CopyOf(device_, queries);
        Pass({list.data(), 0, static_cast<int32_t>(queries.size())}, queries, capacity);
        rest = rest.subspan(queries.size());
      }
    }
    answers_.neighbors = Concatenate(device_, std::move(pieces_));
    return std::move(answers_);
  }

  Backend& device_;
  const Target& target_;
  const Batch& batch_;
  const Filter& filter_;
  FilterPlan plan_;
  Answers answers_;
  std::vector<Waiting> waiting_;
  std::vector<Array<Neighbor>> pieces_;  // One from each pass,
  int64_t listed_ = 0;                   // and their total size.
};

}  // namespace vernier::kernels
