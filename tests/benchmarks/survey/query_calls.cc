// Each form of query, through the client library.
#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "tests/benchmarks/survey/cases.h"
#include "tests/benchmarks/survey/service.h"

namespace vernier::benchmarks {
namespace {

using kernels::Goal;
using kernels::Reach;

constexpr double kHitBytes = 16;

std::vector<kernels::Neighbor> ListOf(const NeighborList& list) {
  std::vector<kernels::Neighbor> neighbors;
  neighbors.reserve(list.size());
  for (size_t i = 0; i < list.size(); ++i) neighbors.push_back({list.distances[i], list.ids[i]});
  return neighbors;
}

// `excluding` says that query i is point i, and leaves that out.
Outcome Listed(const Scene& scene, absl::StatusOr<NeighborTable> answer, bool excluding = false) {
  const auto table = std::make_shared<NeighborTable>(Must(std::move(answer)));
  double hits = 0;
  for (int64_t i = 0; i < table->size(); ++i) hits += static_cast<double>((*table)[i].size());
  const auto check = [=, &scene] {
    Problem problem = scene.problem;
    std::vector<Reach> reaches(table->size(), scene.reach);
    if (excluding) {
      problem.queries = problem.points.Slice(0, table->size());
      for (int64_t i = 0; i < table->size(); ++i) reaches[i].excluded_id = i;
    }
    CheckLists(problem, reaches, [&](int64_t query) { return ListOf((*table)[query]); });
  };
  return {{.parallel = (excluding ? 0 : SizeOf(scene.queries)) + hits * kHitBytes},
          check,
          hits / static_cast<double>(table->size())};
}

Outcome Nearest(const Scene& scene, Filter filter) {
  return Listed(scene,
                scene.client.NearestTable(kSet, scene.queries,
                                          {.k = scene.reach.limit, .filter = std::move(filter)}));
}

Outcome Plain(const Scene& scene) { return Nearest(scene, {}); }
Outcome ByLabel(const Scene& scene) { return Nearest(scene, {.any_labels = {kLabel}}); }
Outcome ByIds(const Scene& scene) { return Nearest(scene, {.allowed = scene.labelled}); }

Outcome InSubset(const Scene& scene) {
  return Listed(scene, scene.client.NearestTable(Subset{kSet, scene.labelled}, scene.queries,
                                                 {.k = scene.reach.limit}));
}

std::vector<int64_t> FirstIds(const Scene& scene) {
  std::vector<int64_t> ids(std::min(scene.queries.rows(), scene.points.rows()));
  std::iota(ids.begin(), ids.end(), 0);
  return ids;
}

Outcome Resident(const Scene& scene) {
  const std::vector<int64_t> ids = FirstIds(scene);
  const NearestOptions options = {.k = scene.reach.limit, .exclude_self = true};
  return Listed(scene, scene.client.NearestTable(kSet, Subset{kSet, ids}, options), true);
}

Outcome Denying(const Scene& scene) {
  std::vector<IdList> denied;
  for (const int64_t id : FirstIds(scene)) denied.push_back({id});
  const NearestOptions options = {.k = scene.reach.limit, .denied_per_query = denied};
  const PointsView queries = scene.points.Slice(0, std::ssize(denied));
  return Listed(scene, scene.client.NearestTable(kSet, queries, options), true);
}

Outcome Streamed(const Scene& scene) {
  std::vector<std::vector<kernels::Neighbor>> lists(scene.queries.rows());
  for (auto& batch : scene.client.Nearest(kSet, scene.queries, {.k = scene.reach.limit})) {
    for (const Neighbor& hit : Must(std::move(batch))) {
      lists[hit.query].push_back({hit.distance, hit.id});
    }
  }
  const auto hits = static_cast<double>(lists.front().size());
  return {{.serial = SizeOf(scene.queries) + static_cast<double>(lists.size()) * hits * kHitBytes},
          [&scene, lists = std::move(lists)] {
            CheckLists(scene.problem, {&scene.reach, 1}, [&](int64_t i) { return lists[i]; });
          },
          hits};
}

Outcome Pipelined(const Scene& scene) {
  std::vector<Client::Future<NeighborTable>> futures;
  futures.reserve(scene.queries.rows());
  for (int64_t i = 0; i < scene.queries.rows(); ++i) {
    futures.push_back(
        scene.pipelined.NearestAsync(kSet, scene.queries.Slice(i, 1), {.k = scene.reach.limit}));
  }
  std::vector<NeighborTable> tables;
  tables.reserve(futures.size());
  for (auto& future : futures) tables.push_back(Must(future.get()));
  const auto hits = static_cast<double>(scene.reach.limit);
  return {{.serial = SizeOf(scene.queries) + static_cast<double>(tables.size()) * hits * kHitBytes},
          [&scene, tables = std::move(tables)] {
            CheckLists(scene.problem, {&scene.reach, 1},
                       [&](int64_t i) { return ListOf(tables[i][0]); });
          },
          hits};
}

Outcome List(const Scene& scene) {
  RadiusOptions options = {.radius = scene.reach.max_distance};
  if (scene.reach.limit != kernels::kNoLimit) options.limit = scene.reach.limit;
  return Listed(scene, scene.client.RadiusTable(kSet, scene.queries, options));
}

Traffic NumberEach(const Scene& scene) {
  return {.serial = SizeOf(scene.queries) + 8 * static_cast<double>(scene.queries.rows())};
}

std::vector<int64_t> CountsWithin(const Scene& scene, double radius) {
  std::vector<int64_t> counts;
  for (auto& batch : scene.client.RadiusCounts(kSet, scene.queries, {.radius = radius})) {
    for (const NeighborCount& each : Must(std::move(batch))) counts.push_back(each.count);
  }
  return counts;
}

Outcome Count(const Scene& scene) {
  const std::vector<int64_t> counts = CountsWithin(scene, scene.reach.max_distance);
  return {NumberEach(scene),
          [=, &scene] {
            CheckCounts(scene.problem, {&scene.reach, 1}, [&](int64_t i) { return counts.at(i); });
          },
          std::reduce(counts.begin(), counts.end(), 0.0) / static_cast<double>(counts.size())};
}

Outcome Union(const Scene& scene) {
  const double radius = scene.reach.max_distance;
  IdList found = Must(scene.client.RadiusUnion(kSet, scene.queries, {.radius = radius}));
  return {{.serial = SizeOf(scene.queries) + 8 * static_cast<double>(found.ids.size())},
          [&scene, radius, ids = std::move(found.ids)] {
            CheckUnion(scene.problem, radius,
                       [&](int64_t row) { return std::ranges::binary_search(ids, row); });
          }};
}

Outcome PairCounts(const Scene& scene) {
  PairCountOptions options;
  for (int i = 0; i < 16; ++i) options.radii.push_back(scene.reach.max_distance * (1 - i / 32.0));
  const std::vector<int64_t> pairs = Must(scene.client.PairCounts(kSet, scene.queries, options));
  return {{.serial = SizeOf(scene.queries)},
          [=, &scene] {
            const std::vector<int64_t> counts = CountsWithin(scene, options.radii[1]);
            Require(pairs[1] == std::reduce(counts.begin(), counts.end()), "wrong pair count");
          },
          static_cast<double>(pairs[0]) / static_cast<double>(scene.queries.rows())};
}

Call Matrix(const MatrixOptions& options) {
  // It outlasts a call, so that only the first pays for its pages.
  const auto entries = std::make_shared<std::vector<float>>();
  return [=](const Scene& scene) -> Outcome {
    entries->resize(scene.queries.rows() * (options.paired ? 1 : scene.points.rows()));
    Must(scene.client.MatrixInto(kSet, scene.queries, std::span(*entries), options));
    const double sent = SizeOf(scene.queries);
    return {{.serial = sent, .parallel = 4 * static_cast<double>(entries->size())}, [=, &scene] {
              CheckMatrix(scene.problem, options.paired, [&](int64_t i) { return (*entries)[i]; });
            }};
  };
}

std::vector<ReducedQuery> ReduceEach(const Scene& scene, const ReduceOptions& options) {
  std::vector<ReducedQuery> all;
  for (auto& piece : scene.client.ReducePerQuery(kSet, scene.queries, options)) {
    const ReducedBatch batch = Must(std::move(piece));
    all.insert(all.end(), batch.begin(), batch.end());
  }
  return all;
}

Call Reduce(Reduction reduction) {
  return [=](const Scene& scene) -> Outcome {
    auto check = [&scene, reduction, all = ReduceEach(scene, {reduction})] {
      const auto found = [&](int64_t i) { return kernels::Neighbor{*all[i].value, *all[i].id}; };
      if (reduction == Reduction::kSum) {
        CheckSums(scene.problem, [&](int64_t i) { return *all[i].value; });
      } else if (reduction == Reduction::kMax) {
        CheckFarthest(scene.problem, found);
      } else {
        CheckLists(scene.problem, {&scene.reach, 1},
                   [&](int64_t i) { return std::vector{found(i)}; });
      }
    };
    return {NumberEach(scene), std::move(check), 1};
  };
}

Call Total(std::optional<int64_t> k) {
  return [=](const Scene& scene) -> Outcome {
    const double total = *Must(scene.client.Reduce(kSet, scene.queries, {.k = k})).value;
    const auto check = [=, &scene] {
      double expected = 0;
      for (const ReducedQuery& each : ReduceEach(scene, {.k = k})) expected += *each.value;
      CheckTotal(total, expected);
    };
    return {{.serial = SizeOf(scene.queries)}, check, static_cast<double>(k.value_or(0))};
  };
}

}  // namespace

std::vector<Form> QueryCalls() {
  constexpr double kLabelled = 1.0 / kLabelPeriod;
  Form capped = InRadius("capped", Goal::kListAndCount, 300, 100, List);
  capped.workload.reach.limit = 20;
  return {
      KNearest("one", 10, 0, Plain),
      KNearest("k10", 10, 1000, Plain),
      KNearest("k10-stream", 10, 500, Streamed),
      KNearest("k3000", 3000, 5, Plain),
      KNearest("one-k500000", 500'000, 0, Plain),
      KNearest("resident", 10, 1000, Resident),
      KNearest("denied", 10, 100, Denying),
      KNearest("pipeline", 10, 50, Pipelined),
      Keeping(kLabelled, KNearest("label", 10, 500, ByLabel)),
      Keeping(kLabelled, KNearest("allowed", 10, 500, ByIds)),
      Keeping(kLabelled, KNearest("subset", 10, 500, InSubset)),
      InRadius("list", Goal::kListAndCount, 20, 100, List),
      InRadius("list-20000", Goal::kListAndCount, 20'000, 1, List),
      capped,
      InRadius("count", Goal::kCount, 40, 1000, Count),
      InRadius("union", Goal::kMark, 40, 1000, Union),
      InRadius("pair-counts", Goal::kCount, 200, 100, PairCounts),
      Other("matrix", Figure::kMatrix, 1000, Matrix({})),
      Paired("paired", Matrix({.paired = true})),
      Other("sums", Figure::kSums, 50, Reduce(Reduction::kSum)),
      Other("max", Figure::kFarthest, 20, Reduce(Reduction::kMax)),
      KNearest("min", 1, 1000, Reduce(Reduction::kMin)),
      Other("total", Figure::kTotal, 50, Total(std::nullopt)),
      KNearest("total-k10", 10, 1000, Total(10)),
  };
}

}  // namespace vernier::benchmarks
