#include "tests/benchmarks/survey/service.h"

#include <algorithm>

#include "tests/support/generate.h"

namespace vernier::benchmarks {
namespace {

PointsView ForClient(const test::PointSet& points) {
  const bool single = points.type() == kernels::DataType::kFloat32;
  return {points.bytes(), single ? DataType::kFloat32 : DataType::kFloat64, points.dim()};
}

Metric ForClient(const kernels::Metric& metric) {
  static_assert(static_cast<int>(MetricKind::kMahalanobis) ==
                static_cast<int>(kernels::MetricKind::kMahalanobis));
  Metric named{static_cast<MetricKind>(metric.kind)};
  if (named.kind == MetricKind::kMinkowski) named.p = metric.p;
  if (metric.whitening) {
    const std::span<const double> values = metric.whitening->parameters();
    (metric.whitening->diagonal() ? named.variances : named.inverse_covariance)
        .assign(values.begin(), values.end());
  }
  return named;
}

}  // namespace

Service::Service(kernels::Backend backend, uint64_t seed)
    : backend_(backend),
      seed_(seed),
      server_({test::Sibling("vernier-server"), "--listen", "127.0.0.1:0", "--data-dir",
               scratch_.path() / "data", "--backend",
               backend == kernels::Backend::kCpu ? "cpu" : "cuda"}),
      address_(server_.ReadAfter("Listening on ")),
      client_(address_),
      pipelined_(address_, {.pipelines = 2}) {
  Require(!address_.empty(), "vernier-server did not start: " + server_.output());
}

void Service::Load(const Workload& workload) {
  const Cloud& cloud = workload.cloud;
  if (loaded_ && loaded_->cloud == cloud && loaded_->space.metric == workload.space.metric &&
      loaded_->space.box == workload.space.box) {
    return;
  }
  loaded_.reset();
  client_.DeleteSet(kSet).IgnoreError();
  points_ = test::Generate(cloud.draw, cloud.type, cloud.rows, cloud.dim, seed_);
  const PointsView points = ForClient(points_);
  schema_ = {.dimension = cloud.dim,
             .type = points.type(),
             .metrics = {ForClient(workload.space.metric)},
             .box = workload.space.box,
             .ephemeral = true};
  Must(client_.CreateSet(kSet, schema_));

  constexpr int64_t kBatchRows = 1000 * kLabelPeriod;
  std::vector<Labels> labels(kBatchRows);
  labelled_ = {cloud.rows, false};
  for (int64_t row = 0; row < cloud.rows; row += kLabelPeriod) {
    labels[row % kBatchRows] = {kLabel};
    labelled_.Set(row);
  }
  std::vector<WriteBatch> batches;
  for (int64_t first = 0; first < cloud.rows; first += kBatchRows) {
    const int64_t rows = std::min(kBatchRows, cloud.rows - first);
    batches.push_back({points.Slice(first, rows), {}, std::span(labels).first(rows)});
  }
  Must(client_.Write(kSet, batches));
  loaded_ = workload;
}

// The median of a few queries' own.
double Service::RadiusFor(int64_t hits, PointsView queries) const {
  const PointsView few = queries.Slice(0, std::min<int64_t>(queries.rows(), 9));
  const NeighborTable table = Must(client_.NearestTable(kSet, few, {.k = hits}));
  std::vector<double> radii;
  radii.reserve(table.size());
  for (int64_t i = 0; i < table.size(); ++i) radii.push_back(table[i].distances.back());
  std::ranges::sort(radii);
  return radii[radii.size() / 2];
}

Service::Timed Service::Measure(const Workload& workload, const Call& call, Care care) {
  Load(workload);
  const Cloud& cloud = workload.cloud;
  const test::PointSet queries =
      test::Generate(cloud.draw, cloud.type, workload.queries, cloud.dim, ~seed_);
  Scene scene{.address = address_,
              .client = client_,
              .pipelined = pipelined_,
              .scratch = scratch_,
              .schema = schema_,
              .points = ForClient(points_),
              .queries = ForClient(queries),
              .reach = workload.reach,
              .problem = {workload.space, points_, queries,
                          workload.live_share < 1 ? &labelled_ : nullptr, seed_}};
  labelled_.ForEach([&](int64_t row) { scene.labelled.push_back(row); });
  if (workload.hits_each > 0) {
    scene.reach.max_distance = RadiusFor(workload.hits_each, scene.queries);
  }

  Outcome outcome;
  const double ms = MedianMs(care, [&] { outcome = call(scene); }, [&] { outcome = {}; });
  if (care != Care::kGlance) outcome.check();
  return {ms, ServiceBound(backend_, workload, outcome.hits, outcome.traffic)};
}

}  // namespace vernier::benchmarks
