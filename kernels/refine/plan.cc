#include "kernels/refine/plan.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace vernier::kernels {
namespace {

constexpr int kMaxStride = 512;
constexpr int kMaxRounds = 4;
// With fewer groups for each neighbour, the neighbours crowd into the same groups.
constexpr double kGroupsPerRank = 3;
constexpr double kSharpenedShare = 1.3;  // What a candidate costs if it is also selected by Middle.
constexpr int64_t kMinCapacity = 2048;
constexpr int64_t kAmpleCapacity = 32768;
constexpr int64_t kUsualRadiusHits = 256;  // A query bounded by a radius alone may have any number.
constexpr double kLeastScoredBytes = 512;  // A shorter row takes as long.

class Model {
 public:
  Model(const FilterCosts& filter, const RefineSpeeds& speeds, PointsView points, int64_t queries)
      : filter_(filter),
        rows_(static_cast<double>(points.rows)),
        // A round also starts a selection for each query.
        round_((1 + static_cast<double>(queries) / 4096) / speeds.rounds),
        candidate_(std::max<double>(queries, speeds.queries_at_once) / speeds.candidates),
        score_(queries * std::max<double>(points.dim * SizeOf(points.type), kLeastScoredBytes) /
               speeds.scored_bytes) {}

  // The rows under the bound of the `rank`-th neighbour. The surplus grows a little more slowly
  // than the rank, since the tail of the distances flattens.
  double Under(double rank) const {
    const double root = std::sqrt(rank / kProbeRank);
    const double surplus = filter_.surplus * root * std::sqrt(root);
    return std::min(rank + surplus, rows_);
  }

  // The same, if the bound is a score. That leaves half the slack, which is little help with
  // rows that the filter cannot tell apart at all.
  double UnderExactly(double rank) const {
    return std::max(std::sqrt(rank * Under(rank)), Under(rank) / 5);
  }

  double Nanoseconds(double sweeps, int rounds, double candidates, double scores) const {
    return sweeps * rows_ * filter_.row + rounds * round_ + candidates * candidate_ +
           scores * score_;
  }

  // Bounds on one row in `stride`, from a sample's groups or else by listing them all.
  FilterPlan Nearest(double rank, int stride, bool sampled, int rounds, bool sharpens) const {
    FilterPlan plan{.stride = stride, .rounds = rounds + (sampled || stride == 1 ? 0 : 1)};
    plan.sharpens = sharpens;
    plan.growth = std::pow(stride, 1.0 / rounds);
    if (sampled) plan.groups = static_cast<int>(CeilDiv(filter_.tiles, stride) * kGroupsPerTile);

    double all = sampled ? plan.groups / 8.0 : rows_ / stride;
    double most = sampled ? 0 : all;
    double known = 1.0 / stride;  // The share of the rows that bounds a round.
    for (int round = 0; round < rounds && (sampled || stride > 1); ++round, known *= plan.growth) {
      const double held = Under(rank / known) * known * plan.growth;
      const bool is_sharp = sharpens && (round > 0 || !sampled);
      all += is_sharp ? UnderExactly(rank / known) * known * plan.growth : held;
      most = std::max(most, 3 * held);
    }
    plan.capacity = static_cast<int64_t>(std::min(rows_, most + kMinCapacity));
    plan.scratch = plan.groups / 8;
    const double left = sharpens ? UnderExactly(rank) : Under(rank);
    plan.scores = static_cast<int64_t>(left);
    const int sharpenings = sharpens ? plan.rounds : 0;
    plan.nanoseconds = Nanoseconds(
        sampled ? 1 + 1.0 / stride : 1, plan.rounds + (sampled ? 1 : 0) + 2 * sharpenings,
        sharpens ? kSharpenedShare * all : all, left + rank * sharpenings);
    return plan;
  }

 private:
  FilterCosts filter_;
  double rows_;
  double round_;
  double candidate_;
  double score_;
};

// The quickest of `best` and the plans that begin with one row in `stride`.
FilterPlan Quicker(FilterPlan best, const Model& model, const FilterCosts& filter, double rank,
                   int stride, bool sampled) {
  for (int rounds = 1; rounds <= (filter.in_rounds && stride > 1 ? kMaxRounds : 1); ++rounds) {
    for (const bool sharpens : {false, true}) {
      // Planning is part of a small search's latency, so it skips what cannot win.
      const int steps = (sharpens ? 3 : 1) * rounds + (stride > 1 ? 1 : 0);
      if (model.Nanoseconds(1, steps, 0, 0) >= best.nanoseconds) break;
      const FilterPlan plan = model.Nearest(rank, stride, sampled, rounds, sharpens);
      if (plan.nanoseconds < best.nanoseconds) best = plan;
    }
  }
  return best;
}

FilterPlan QuickestNearest(const Model& model, const FilterCosts& filter, const Reaches& reaches) {
  const auto rank = static_cast<double>(reaches.mean_limit + 1);
  // A query with a far longer limit than the rest overflows, and runs again without them.
  const double highest = std::min<double>(reaches.max_limit + 1, 4 * rank);
  FilterPlan best = model.Nearest(rank, 1, false, 1, false);
  const auto consider = [&](int stride, bool sampled) {
    best = Quicker(best, model, filter, rank, stride, sampled);
  };
  for (int stride = std::bit_floor(std::min<uint64_t>(kMaxStride, filter.tiles)); stride > 0;
       stride /= 2) {
    const auto tiles = static_cast<double>(CeilDiv(filter.tiles, stride)) / filter.parts;
    // A sample does not tell the rows that earlier pages took from the rest.
    if (tiles * kGroupsPerTile >= kGroupsPerRank * highest && !reaches.any_resumes) {
      consider(stride, true);
    }
    if (filter.in_rounds && stride > 1 && tiles >= 1 && tiles * kTileRows >= 2 * highest) {
      consider(stride, false);
    }
  }
  return best;
}

// Whether the lists take so many of the rows that a filter would not repay its own cost.
bool ScoresEveryRow(const RefineSpeeds& speeds, PointsView points, const Batch& batch,
                    int64_t queries) {
  constexpr int64_t kLongList = 256;
  const Reaches& reaches = batch.reaches;
  const int64_t kept = std::min(reaches.mean_limit, points.rows);
  if (batch.goal != Goal::kList || reaches.common.max_distance < kInfinity || kept < kLongList ||
      points.rows > kMostBinned) {
    return false;
  }
  // A filter's rounds would take longer than it takes to read the rows.
  constexpr double kRounds = 10;
  constexpr int64_t kThinnest = 16;
  const double reading = static_cast<double>(queries * points.bytes()) / speeds.scored_bytes;
  if (reading < kRounds / speeds.rounds && queries <= speeds.queries_at_once) {
    return kept * kThinnest >= points.rows;
  }
  const bool shared = SuitsPatches(batch.formula, points.dim) || points.dim <= kShortRow;
  return kept * 2 * (shared ? speeds.patch_gain : 1) >= points.rows;
}

}  // namespace

int32_t FilterPlan::TilesBefore(int round, int32_t tiles) const {
  if (round == 0) return 0;
  return static_cast<int32_t>(std::ceil(tiles / std::pow(growth, rounds - round)));
}

FilterPlan PlanFilter(const FilterCosts& filter, const RefineSpeeds& speeds, PointsView points,
                      const Batch& batch, int64_t queries) {
  if (ScoresEveryRow(speeds, points, batch, queries)) {
    return {.unfiltered = true, .scores = points.rows, .capacity = points.rows, .nanoseconds = 0};
  }
  const Model model(filter, speeds, points, queries);
  if (batch.goal != Goal::kList || batch.reaches.mean_limit >= points.rows) {
    const bool within = batch.reaches.common.max_distance < kInfinity || batch.goal != Goal::kList;
    const double hits =
        within ? model.UnderExactly(kUsualRadiusHits) : static_cast<double>(points.rows);
    const int64_t room = std::clamp(speeds.scratch / queries, kMinCapacity, kAmpleCapacity);
    return {.scores = static_cast<int64_t>(hits),
            .capacity = std::min(points.rows, std::max(room, static_cast<int64_t>(hits))),
            .nanoseconds = model.Nanoseconds(1, 1, hits, hits)};
  }
  FilterPlan best = QuickestNearest(model, filter, batch.reaches);
  // Room is cheap for a small batch, and spares it a second try where the model is wrong.
  const int64_t ample = std::min({points.rows, kAmpleCapacity, speeds.scratch / 8 / queries});
  best.capacity = std::max(best.capacity, ample);
  return best;
}

}  // namespace vernier::kernels
