// Answers a batch from a tree, with one team for each query.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "kernels/atomic.h"
#include "kernels/batch.h"
#include "kernels/memory.h"
#include "kernels/metric/score.h"
#include "kernels/team.h"
#include "kernels/tree/branches.h"
#include "kernels/tree/layout.h"
#include "kernels/tree/live_rows.h"
#include "kernels/tree/probe.h"
#include "kernels/tree/visitors.h"
#include "kernels/tree/walk.h"

namespace vernier::kernels {

struct TreeJob {
  TreeView tree;
  Target target;
  Batch batch;
  const int32_t* order = nullptr;  // The queries along the curve. Null for the order given.
};

// All that a team needs to start on a query. One thread prepares it: whatever a team does that its
// lanes cannot share out costs 32 times as much.
template <typename Probe>
struct alignas(16) Task {
  typename Probe::Origin origin;
  Quest quest;
  Neighbor* out;  // For a list,
  int32_t room;   // and how long it may be.

  VERNIER_INLINE static Task Of(const TreeJob& job, int64_t i) {
    const int32_t query = job.order != nullptr ? job.order[i] : static_cast<int32_t>(i);
    const Probe probe(job.tree, job.batch.formula, job.batch.Query(query));
    const Reach reach = job.batch.reaches[query];
    return {
        probe.origin(),
        {Cutoff::Within(probe, reach.max_distance), job.target.RowOf(reach.excluded_id), query}};
  }
};

// Where the lists go.
struct ListSlots {
  int64_t* starts = nullptr;
  int64_t* counts = nullptr;
  Neighbor* neighbors = nullptr;
  // If not 0, each list has this much room. Otherwise `starts` is set, and `counts` holds the room.
  int32_t common_room = 0;
};

template <typename Probe>
struct RadiusKernel {
  static constexpr bool kLight = false;

  TreeJob job;
  const int32_t* populations;
  int64_t* totals;
  Marks marks;
  uint32_t* gave_up = nullptr;  // See RadiusVisitor.

  VERNIER_INLINE Task<Probe> Plan(int64_t i) const { return Task<Probe>::Of(job, i); }

  template <typename Team>
  VERNIER_INLINE void Run(Team team, TrailRoom& room, const Task<Probe>& task) const {
    const Probe probe(job.tree, job.batch.formula, task.origin);
    RadiusVisitor visitor(team, probe, job.target, task.quest, populations, marks);
    Walk(team, room, probe, visitor);
    if (totals == nullptr) return;
    team.Once([&] {
      totals[task.quest.query] = visitor.count();
      if (visitor.count() < 0) AtomicOr(*gave_up, 1);
    });
  }
};

template <typename Probe, typename Shortlist>
struct NearestKernel {
  static constexpr bool kLight = Probe::kPlain && Shortlist::kShort;  // On registers.

  TreeJob job;
  ListSlots slots;

  VERNIER_INLINE Task<Probe> Plan(int64_t i) const {
    Task<Probe> task = Task<Probe>::Of(job, i);
    const int64_t query = task.quest.query;
    const bool common = slots.common_room != 0;
    if (common) slots.starts[query] = query * slots.common_room;
    task.out = slots.neighbors + slots.starts[query];
    task.room = common ? slots.common_room : static_cast<int32_t>(slots.counts[query]);
    return task;
  }

  template <typename Team>
  VERNIER_INLINE void Run(Team team, TrailRoom& room, const Task<Probe>& task) const {
    if (task.room == 0) return;
    const Probe probe(job.tree, job.batch.formula, task.origin);
    NearestVisitor<Team, Probe, Shortlist> visitor(team, probe, job.target, task.quest, task.out,
                                                   task.room);
    Walk(team, room, probe, visitor);
    const int32_t count = visitor.Finish();
    team.Once([&] { slots.counts[task.quest.query] = count; });
  }
};

// RadiusVisitor counts whole boxes, so it cannot tell whether it counted the excluded point.
template <typename T, typename Backend>
void UncountExcluded(Backend& device, Target target, Batch batch,
                     int64_t* totals) {  // NOLINT(readability-non-const-parameter)
  ForEach(device, batch.size, [=] VERNIER_KERNEL(int64_t query) {
    const Reach reach = batch.reaches[query];
    const int32_t row = target.RowOf(reach.excluded_id);
    if (row < 0 || !target.IsLive(row)) return;
    const double distance = Score(Solo{}, batch.formula, batch.Query(query),
                                  target.points.Row<T>(row), target.points.dim);
    if (distance <= reach.max_distance) --totals[query];
  });
}

// The queries that no walk lists.
struct Declined {
  std::vector<int32_t> queries;
  int64_t mean_room = 0;
};

// Gives each query room for its list, unless one team would be slow to keep so long a list in
// order, or it is a later page.
template <typename Backend>
Declined ReserveLists(Backend& device, Batch batch, int64_t rows, int64_t longest,
                      Answers& answers) {
  const Array<int32_t> declined(device, batch.size);
  const auto counters = Array<int64_t>::Zeros(device, 2);
  answers.counts = {device, batch.size};
  int32_t* others = declined.data();
  int64_t* other_count = counters.data();
  int64_t* other_room = counters.data() + 1;
  int64_t* rooms = answers.counts.data();
  const int64_t* totals = answers.totals.data();
  ForEach(device, batch.size, [=] VERNIER_KERNEL(int64_t query) {
    const Reach reach = batch.reaches[query];
    const int64_t room = Min(reach.limit, totals != nullptr ? totals[query] : rows);
    const bool taken = room <= longest && !reach.resumes();
    rooms[query] = taken ? room : 0;
    if (taken) return;
    others[AtomicAdd<int64_t>(*other_count, 1)] = static_cast<int32_t>(query);
    AtomicAdd(*other_room, room);
  });
  answers.starts = device.ExclusiveSum(answers.counts);

  // Small limits bound the room well enough to spare the host a wait.
  if (totals == nullptr && !batch.reaches.any_resumes) {
    answers.neighbors = {device, batch.size * batch.reaches.mean_limit};
    return {};
  }
  const int64_t last = batch.size - 1;
  answers.neighbors = {device, answers.starts.Read(last) + answers.counts.Read(last)};
  const std::vector<int64_t> sums = counters.ToHost();
  if (sums[0] == 0) return {};
  std::vector<int32_t> queries(sums[0]);
  device.CopyOut(queries.data(), others, queries.size() * sizeof(int32_t));
  return {std::move(queries), CeilDiv(sums[1], sums[0])};
}

template <typename Backend, typename T, int kWidth>
class TreeSearch {
  using Probe = kernels::Probe<T, kWidth>;

 public:
  TreeSearch(Backend& device, const TreeJob& job) : device_(device), job_(job) {}

  Answers Run() && {
    const Batch& batch = job_.batch;
    if (batch.goal == Goal::kMark) Mark();
    // A large limit is often only a cap on a small radius, which a count reveals.
    const bool long_lists = Lists(batch.goal) && batch.reaches.max_limit > LongestWalked();
    if (Counts(batch.goal) || long_lists) Count();
    if (Lists(batch.goal)) List();
    if (!Counts(batch.goal)) answers_.totals = {};
    return std::move(answers_);
  }

 private:
  // In more dimensions the corners of boxes say little about a limit.
  static constexpr int kMaxBoundedWidth = 3;

  // A small batch waits for its slowest team, and can afford to test every branch.
  int64_t LongestWalked() const {
    constexpr int64_t kFewQueries = 1024;
    constexpr int64_t kFewTests = 1 << 24;
    const int64_t queries = job_.batch.size;
    const bool small = job_.tree.width <= kMaxBoundedWidth && queries <= kFewQueries &&
                       queries * job_.tree.branches().count <= kFewTests;
    return Backend::kMaxTreeList / (small ? 4 : 1);
  }

  void Mark() {
    answers_ = EmptyAnswers(device_, job_.target, job_.batch);
    const auto claims = Array<uint32_t>::Zeros(device_, job_.tree.boxes);
    const Marks marks{answers_.marks.data(), claims.data()};
    ForEachWalk(device_, job_.batch.size,
                RadiusKernel<Probe>{job_, job_.tree.populations, nullptr, marks});
    MarkClaimedBoxes(device_, job_.tree, job_.target, marks);
  }

  void Count() {
    answers_.totals = {device_, job_.batch.size};
    int64_t* totals = answers_.totals.data();
    // With dead rows, small radii are done before the live ones could be counted.
    bool counted = false;
    if (job_.target.live != nullptr) {
      const auto gave_up = Array<uint32_t>::Zeros(device_, 1);
      ForEachWalk(device_, job_.batch.size,
                  RadiusKernel<Probe>{job_, nullptr, totals, {}, gave_up.data()});
      counted = gave_up.Read(0) == 0;
    }
    if (!counted) {
      ForEachWalk(device_, job_.batch.size, RadiusKernel<Probe>{job_, Populations(), totals, {}});
    }
    if (!job_.batch.reaches.any_excludes) return;
    WithType(job_.target.points.type, [&]<typename Row>(Row) {
      UncountExcluded<Row>(device_, job_.target, job_.batch, totals);
    });
  }

  void List() {
    const Batch& batch = job_.batch;
    const int64_t longest = std::min<int64_t>(batch.reaches.max_limit, job_.tree.size);
    const bool common = batch.reaches.each == nullptr && !batch.reaches.any_resumes &&
                        answers_.totals.size() == 0 && longest > 0;
    Declined declined;
    if (common) {
      answers_.starts = {device_, batch.size};
      answers_.counts = {device_, batch.size};
      answers_.neighbors = {device_, batch.size * longest};
    } else {
      declined = ReserveLists(device_, batch, job_.tree.size, LongestWalked(), answers_);
    }
    if (std::ssize(declined.queries) == batch.size) return KeepLists(ListWithNoWalk(declined));

    const ListSlots slots{answers_.starts.data(), answers_.counts.data(), answers_.neighbors.data(),
                          common ? static_cast<int32_t>(longest) : 0};
    if (longest <= kLanes) {
      ForEachWalk(device_, batch.size,
                  NearestKernel<Probe, typename Backend::ShortList>{job_, slots});
    } else {
      ForEachWalk(device_, batch.size,
                  NearestKernel<Probe, typename Backend::LongList>{job_, slots});
    }
    if (declined.queries.empty()) return;
    KeepLists(device_.Merge(ForLists(), answers_, ListWithNoWalk(declined)));
  }

  Answers ListWithNoWalk(const Declined& declined) {
    constexpr int64_t kLeastPruning = 8;
    const TreeView& tree = job_.tree;
    const bool bounded =
        tree.width <= kMaxBoundedWidth || job_.batch.reaches.common.max_distance < kInfinity;
    if (!bounded || declined.mean_room * kLeastPruning > job_.target.points.rows) {
      return device_.SearchDirect(job_.target, ForLists(), declined.queries);
    }
    const BranchJob<kernels::Probe<T, kAnySpace>> branches{tree, job_.target, ForLists(),
                                                           Populations()};
    return ListFromBranches(device_, branches, std::max<int64_t>(declined.mean_room, 1),
                            declined.queries);
  }

  Batch ForLists() const {
    Batch lists = job_.batch;
    lists.goal = Goal::kList;
    return lists;
  }

  void KeepLists(Answers lists) {
    lists.totals = std::move(answers_.totals);
    answers_ = std::move(lists);
  }

  // Of live rows.
  const int32_t* Populations() {
    if (job_.target.live == nullptr) return job_.tree.populations;
    if (live_populations_.size() == 0) {
      live_populations_ = CountLiveRows(device_, job_.tree, job_.target);
    }
    return live_populations_.data();
  }

  Backend& device_;
  const TreeJob& job_;
  Answers answers_;
  Array<int32_t> live_populations_;
};

}  // namespace vernier::kernels
