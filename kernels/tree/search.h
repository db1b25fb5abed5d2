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
#include "kernels/tree/layout.h"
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
  int64_t* totals;
  Marks marks;

  VERNIER_INLINE Task<Probe> Plan(int64_t i) const { return Task<Probe>::Of(job, i); }

  template <typename Team>
  VERNIER_INLINE void Run(Team team, TrailRoom& room, const Task<Probe>& task) const {
    const Probe probe(job.tree, job.batch.formula, task.origin);
    RadiusVisitor visitor(team, probe, job.target, task.quest, marks);
    Walk(team, room, probe, visitor);
    if (totals != nullptr) team.Once([&] { totals[task.quest.query] = visitor.count(); });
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

// Gives each query room for its list, and returns those that are better left to direct tiles: one
// team would be slow to keep so long a list in order. Later pages of a list are such queries too.
template <typename Backend>
std::vector<int32_t> ReserveLists(Backend& device, Batch batch, int64_t rows, Answers& answers) {
  const Array<int32_t> declined(device, batch.size);
  const auto counter = Array<int32_t>::Zeros(device, 1);
  answers.counts = {device, batch.size};
  int32_t* others = declined.data();
  int32_t* other_count = counter.data();
  int64_t* rooms = answers.counts.data();
  const int64_t* totals = answers.totals.data();
  ForEach(device, batch.size, [=] VERNIER_KERNEL(int64_t query) {
    const Reach reach = batch.reaches[query];
    const int64_t room = Min(reach.limit, totals != nullptr ? totals[query] : rows);
    const bool taken = room <= Backend::kMaxTreeList && !reach.resumes();
    rooms[query] = taken ? room : 0;
    if (!taken) others[AtomicAdd(*other_count, 1)] = static_cast<int32_t>(query);
  });
  answers.starts = device.ExclusiveSum(answers.counts);

  // Small limits bound the room well enough to spare the host a wait.
  if (totals == nullptr && !batch.reaches.any_resumes) {
    answers.neighbors = {device, batch.size * batch.reaches.mean_limit};
    return {};
  }
  const int64_t last = batch.size - 1;
  answers.neighbors = {device, answers.starts.Read(last) + answers.counts.Read(last)};
  std::vector<int32_t> queries(counter.Read(0));
  if (!queries.empty()) device.CopyOut(queries.data(), others, queries.size() * sizeof(int32_t));
  return queries;
}

template <typename Backend, typename Probe>
class TreeSearch {
 public:
  TreeSearch(Backend& device, const TreeJob& job) : device_(device), job_(job) {}

  Answers Run() && {
    const Batch& batch = job_.batch;
    if (batch.goal == Goal::kMark) Mark();
    // A large limit is often only a cap on a small radius, which a count reveals.
    const bool long_lists = Lists(batch.goal) && batch.reaches.max_limit > Backend::kMaxTreeList;
    if (Counts(batch.goal) || long_lists) Count();
    if (Lists(batch.goal)) List();
    if (!Counts(batch.goal)) answers_.totals = {};
    return std::move(answers_);
  }

 private:
  void Mark() {
    answers_ = EmptyAnswers(device_, job_.target, job_.batch);
    const auto claims = Array<uint32_t>::Zeros(device_, job_.tree.boxes);
    const Marks marks{answers_.marks.data(), claims.data()};
    ForEachWalk(device_, job_.batch.size, RadiusKernel<Probe>{job_, nullptr, marks});
    MarkClaimedBoxes(device_, job_.tree, job_.target, marks);
  }

  void Count() {
    answers_.totals = {device_, job_.batch.size};
    int64_t* totals = answers_.totals.data();
    ForEachWalk(device_, job_.batch.size, RadiusKernel<Probe>{job_, totals, {}});
    if (!job_.batch.reaches.any_excludes) return;
    WithType(job_.target.points.type,
             [&]<typename T>(T) { UncountExcluded<T>(device_, job_.target, job_.batch, totals); });
  }

  void List() {
    const Batch& batch = job_.batch;
    const int64_t longest = std::min(batch.reaches.max_limit, job_.target.points.rows);
    const bool common = batch.reaches.each == nullptr && !batch.reaches.any_resumes &&
                        answers_.totals.size() == 0 && longest > 0;
    std::vector<int32_t> declined;
    if (common) {
      answers_.starts = {device_, batch.size};
      answers_.counts = {device_, batch.size};
      answers_.neighbors = {device_, batch.size * longest};
    } else {
      declined = ReserveLists(device_, batch, job_.target.points.rows, answers_);
    }

    const ListSlots slots{answers_.starts.data(), answers_.counts.data(), answers_.neighbors.data(),
                          common ? static_cast<int32_t>(longest) : 0};
    if (longest <= kLanes) {
      ForEachWalk(device_, batch.size,
                  NearestKernel<Probe, typename Backend::ShortList>{job_, slots});
    } else {
      ForEachWalk(device_, batch.size,
                  NearestKernel<Probe, typename Backend::LongList>{job_, slots});
    }
    if (!declined.empty()) ListDirectly(declined);
  }

  void ListDirectly(const std::vector<int32_t>& queries) {
    Batch lists = job_.batch;
    lists.goal = Goal::kList;
    Answers all = device_.Merge(lists, answers_, device_.SearchDirect(job_.target, lists, queries));
    all.totals = std::move(answers_.totals);
    answers_ = std::move(all);
  }

  Backend& device_;
  const TreeJob& job_;
  Answers answers_;
};

}  // namespace vernier::kernels
