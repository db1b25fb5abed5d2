// Runs a far-field total as a queue of short steps.
#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "kernels/device.h"
#include "kernels/memory.h"
#include "kernels/reduce/cells.h"
#include "kernels/reduce/far_field.h"
#include "kernels/reduce/job.h"
#include "kernels/reduce/partials.h"
#include "kernels/reduce/reduction.h"
#include "kernels/reduce/strays.h"

namespace vernier::kernels {

// A step is one pass over a cloud, or a fixed amount of work on pairs. So the steps, and with them
// the total's bits, depend on the points alone.
template <typename Backend>
class FarTotal final : public PendingTotal {
 public:
  // Each is a few milliseconds' work. Scratch memory is a fair guide to a backend's speed.
  static constexpr int64_t kScale = Backend::kScratchCandidates >> 22;
  static constexpr int64_t kNearPairsInStep = kScale * kScale << 25;
  static constexpr int64_t kFarPairsInStep = kScale * kScale << 15;
  static constexpr int64_t kCentroidPairsInStep = 32 * kFarPairsInStep;

  // Each cloud is as GatherCloud returns it, and not empty.
  FarTotal(Backend& device, Array<float> first, Array<float> second, double start)
      : total_(Array<double>::CopyOf(device, {&start, 1})) {
    if (first.size() < second.size()) std::swap(first, second);  // `a_` has more groups to share.
    a_.points = std::move(first);
    b_.points = std::move(second);
    for (Cells* cells : {&a_, &b_}) {
      Then([=, this](Backend& on) { depths_ = SortCloud(on, cells->points); });
      Then([=, this](Backend& on) { Cut(on, *cells); });
      Then([=](Backend& on) { MeasureCells(on, *cells); });
    }
    Then([this](Backend& on) { PlanPasses(on); });
  }

  std::optional<double> Step(Device& device) override {
    const Work work = std::move(steps_.front());
    steps_.pop_front();
    later_ = steps_.begin();
    work(static_cast<Backend&>(device));
    return steps_.empty() ? std::optional(total_.Read(0)) : std::nullopt;
  }

 private:
  using Work = std::function<void(Backend&)>;

  // What a step adds runs before the steps that were waiting already.
  void Then(Work work) { steps_.insert(later_, std::move(work)); }

  // Calls body(first, count) for equal runs of `cells` cells of `a_`, none of much over `pairs`
  // pairs of cells.
  template <typename Body>
  void ForEachRun(int64_t cells, int64_t pairs, const Body& body) const {
    const int64_t run = CeilDiv(cells, CeilDiv(cells * b_.balls.size(), pairs));
    for (int64_t first = 0; first < cells; first += run) body(first, Min(run, cells - first));
  }

  void Cut(Backend& device, Cells& cells) {
    // Balances the cost of the expansions against that of the near pairs.
    const auto most = static_cast<int>(2.7 * std::cbrt(cells.points.size() / kCellDim));
    cells = CutIntoCells(device, std::move(cells.points), std::exchange(depths_, {}),
                         static_cast<int>(RoundUp(most, kRootGroup)));
  }

  // A pass takes as many cells of `a_` as it has room for the bitmaps of.
  void PlanPasses(Backend& device) {
    const int64_t cells = a_.balls.size();
    const double pairs =
        static_cast<double>(a_.points.size()) * b_.points.size() / (kCellDim * kCellDim);
    ForEachRun(cells, kCentroidPairsInStep, [&](int64_t first, int64_t count) {
      Then([=, this](Backend& on) {
        least_mean_ += TotalOf(on, LeastTotals(on, a_.view(), b_.view(), first, count)) / pairs;
      });
    });
    const int64_t words = CeilDiv(b_.balls.size(), kLanes);
    const int64_t pass = Min(cells, CeilDiv(kMaxPartials<Backend>, words));
    near_ = {device, pass * words};
    for (int64_t first = 0; first < cells; first += pass) {
      const CellPairs some{a_.view(), b_.view(),   first, Min(pass, cells - first),
                           words,     near_.data()};
      Then([=, this](Backend& /*on*/) { PlanFarPairs(some); });
      Then([=, this](Backend& on) { PlanNearPairs(on, some); });
    }
  }

  void PlanFarPairs(const CellPairs& pairs) {
    ForEachRun(pairs.count, kFarPairsInStep, [&](int64_t first, int64_t count) {
      Then([this, some = pairs.Slice(first, count)](Backend& on) {
        AddRows(on, SumFarPairs(on, some, least_mean_), 1, total_.data());
      });
    });
  }

  void PlanNearPairs(Backend& device, const CellPairs& pairs) {
    const std::vector<int64_t> counts = CountNearPairs(device, pairs).ToHost();
    for (int64_t first = 0, end = 0; first < pairs.count; first = end) {
      for (int64_t work = 0; end < pairs.count && work < kNearPairsInStep;) work += counts[end++];
      Then([this, some = pairs.Slice(first, end - first)](Backend& on) {
        AddRows(on, SumNearPairs(on, some), 1, total_.data());
      });
    }
  }

  std::list<Work> steps_;
  typename std::list<Work>::iterator later_ = steps_.end();
  Cells a_;
  Cells b_;
  Array<Depth> depths_;  // Of the cloud that is being cut.
  double least_mean_ = 0;
  Array<uint32_t> near_;
  Array<double> total_;
};

// Null if the job is better done pair by pair: if the points are few, or the queries are and their
// pairs take only a step.
template <typename Backend>
std::shared_ptr<PendingTotal> BeginFarTotal(Backend& device, const ReduceJob& job) {
  const Target queries{job.queries.points};
  int64_t rows = 0;
  for (const Target& target : job.targets) rows += target.points.rows;
  if (queries.points.rows < kMinFarFieldPoints &&
      queries.points.rows * rows <= FarTotal<Backend>::kNearPairsInStep) {
    return nullptr;
  }
  Array<float> points = GatherCloud(device, job.targets);
  if (points.size() < kMinFarFieldPoints * kCellDim) return nullptr;
  const double start =
      job.queries.excluded_ids != nullptr ? SetAsideExcluded(device, job, points) : 0;
  return std::make_shared<FarTotal<Backend>>(device, GatherCloud(device, {&queries, 1}),
                                             std::move(points), start);
}

}  // namespace vernier::kernels
