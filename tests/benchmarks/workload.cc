#include "tests/benchmarks/workload.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/str_cat.h"

namespace vernier::benchmarks {
namespace {

using kernels::DataType;
using kernels::Goal;
using kernels::MetricKind;
using kernels::Path;
using test::Random;

constexpr int64_t kTreeRows = 15 * kMillion;
constexpr int64_t kHits = 32;
constexpr double kUniformRadius = 0.00799;  // Holds kHits of kTreeRows in the unit cube.

Cloud Cube(int64_t rows = kTreeRows, DataType type = DataType::kFloat32) {
  return {"uniform", test::Uniform, rows, 3, type};
}

Workload Matrix(std::string id, Cloud cloud, int64_t queries) {
  return {.id = std::move(id),
          .figure = Figure::kMatrix,
          .cloud = std::move(cloud),
          .queries = queries};
}

void FirstFar(Random& random, int64_t index, std::span<double> row) {
  test::Gaussian(random, index, row);
  if (index == 0) row[0] = 1e9;
}

void AddTiles(Workloads& all) {
  for (const auto& [variant, draw] :
       {std::pair("", &test::Gaussian), std::pair("/clustered", &test::Clustered),
        std::pair("/offset", &test::Offset)}) {
    const Cloud cloud{absl::StrCat("tile", variant), draw, 16'384, 128};
    const test::Space cityblock{{MetricKind::kCityblock}};
    all.push_back(Matrix(absl::StrCat("tile/matrix/euclidean", variant), cloud, cloud.rows));
    all.emplace_back(Matrix(absl::StrCat("tile/matrix/cityblock", variant), cloud, cloud.rows))
        .space = cityblock;
    all.emplace_back(Nearest(absl::StrCat("tile/knn/cityblock", variant),
                             {cloud.name, draw, kMillion, 128}, 10, 1024))
        .space = cityblock;
  }
  all.push_back(
      Matrix("tile/matrix/euclidean/outlier", {"first-far", FirstFar, 16'384, 128}, 16'384));
  all.push_back(
      Matrix("tile/matrix/one-by-100M", {"uniform", test::Uniform, 100 * kMillion, 2}, 1));
  all.emplace_back(Matrix("tile/matrix/paired", Gaussian(64, 1 << 20), 64)).paired = true;
}

void AddSums(Workloads& all) {
  for (const auto& [variant, draw] : {std::pair<std::string, test::Distribution>("", test::Uniform),
                                      {"/clustered", test::Clustered},
                                      {"/offset", test::Affine(test::Uniform, 100, 1e6)}}) {
    const auto add = [&](const char* name, Figure figure, int64_t rows) -> Workload& {
      return all.emplace_back(Workload{.id = absl::StrCat("tile/sum/", name, variant),
                                       .figure = figure,
                                       .cloud = {"sum" + variant, draw, rows, 3},
                                       .queries = rows});
    };
    add("total/200k", Figure::kTotal, 200'000);
    add("per-query/1M", Figure::kSums, kMillion);
    add("total/1M", Figure::kTotal, kMillion);
    add("total/10M", Figure::kTotal, 10 * kMillion);
    add("squared/10M", Figure::kTotal, 10 * kMillion).space = {{MetricKind::kSquaredEuclidean}};
  }
  const auto add = [&](const char* id, const Cloud& cloud, int64_t queries) {
    all.push_back({.id = id, .figure = Figure::kSums, .cloud = cloud, .queries = queries});
  };
  add("tile/sum/one/100M", {"uniform", test::Uniform, 100 * kMillion, 2}, 1);
  add("tile/sum/d128/m1", Gaussian(kMillion, 128), 1);
  add("tile/sum/d128/m1024", Gaussian(kMillion, 128), 1024);
  for (const auto& [name, kind] : {std::pair("cityblock", MetricKind::kCityblock),
                                   {"canberra", MetricKind::kCanberra},
                                   {"braycurtis", MetricKind::kBrayCurtis},
                                   {"jensenshannon", MetricKind::kJensenShannon},
                                   {"hamming", MetricKind::kHamming},
                                   {"jaccard", MetricKind::kJaccard}}) {
    all.push_back({.id = absl::StrCat("tile/metric/", name),
                   .figure = Figure::kSums,
                   .cloud = {"uniform", test::Uniform, 100'000, 128},
                   .space = {{kind}},
                   .queries = 1024});
  }
}

void AddTrees(Workloads& all) {
  const auto add_queries = [&](const Cloud& cloud, double radius) {
    const std::string prefix = "tree/" + cloud.name;
    all.push_back(Nearest(prefix + "/k1", cloud, 1));
    all.push_back(Nearest(prefix + "/k16", cloud, 16));
    all.push_back(Within(prefix + "/count", cloud, radius, Goal::kCount));
    all.push_back(Within(prefix + "/list", cloud, radius));
  };
  all.push_back(Build("tree/uniform/build", Cube()));
  add_queries(Cube(), kUniformRadius);
  all.push_back(Nearest("tree/uniform/k64", Cube(), 64));
  all.push_back(Nearest("tree/uniform/one", Cube(), 16, 1));
  all.push_back(Build("tree/uniform/self-k16", Cube(), Figure::kSelfJoin));
  all.push_back(Build("tree/bytes-per-point", Cube(), Figure::kBytesPerPoint));
  add_queries({"clustered", test::Clustered, kTreeRows, 3}, 0.0005);
  all.push_back(Nearest("tree/assign", Cube(200), 1, kMillion));
}

void AddTreeMetrics(Workloads& all) {
  const auto add = [&](const char* name, const Cloud& cloud, const test::Space& space) {
    all.emplace_back(Nearest(absl::StrCat("tree/metric/", name, "/k16"), cloud, 16)).space = space;
  };
  add("cityblock", Cube(), {{MetricKind::kCityblock}});
  add("chebyshev", Cube(), {{MetricKind::kChebyshev}});
  add("minkowski", Cube(), {{MetricKind::kMinkowski, 3}});
  add("periodic", Cube(), {.box = {1, 1, 1}});
  add("2d", {"uniform", test::Uniform, kTreeRows, 2}, {});
  add("haversine", {"globe", test::Globe, kTreeRows, 2, DataType::kFloat64},
      {{MetricKind::kHaversine}});
}

// On the sphere of `radius` about the centre of the unit cube.
test::Distribution Sphere(double radius) {
  return [=](Random& random, int64_t index, std::span<double> row) {
    test::Gaussian(random, index, row);
    const double scale = radius / std::hypot(row[0], row[1], row[2]);
    for (double& value : row) value = 0.5 + scale * value;
  };
}

// Of unit length, and along no axis or diagonal.
void Line(Random& random, int64_t /*index*/, std::span<double> row) {
  const double along = random.Uniform();
  std::ranges::copy(std::array{0.48 * along, 0.6 * along, 0.64 * along}, row.begin());
}

// A 100 m cube at an easting, a northing and a height.
void Utm(Random& random, int64_t /*index*/, std::span<double> row) {
  std::ranges::transform(std::array{5e5, 5.6e6, 200.0}, row.begin(),
                         [&](double corner) { return random.Uniform(corner, corner + 100); });
}

constexpr double kHeap = 0.3;  // Each coordinate of the identical points.

void HalfIdentical(Random& random, int64_t /*index*/, std::span<double> row) {
  const bool on_heap = random.OneIn(2);
  for (double& value : row) value = on_heap ? kHeap : random.Uniform();
}

test::Distribution UniformClearOfHeap(double clearance) {
  return [=](Random& random, int64_t index, std::span<double> row) {
    do {
      test::Uniform(random, index, row);
    } while (std::hypot(row[0] - kHeap, row[1] - kHeap, row[2] - kHeap) <= clearance);
  };
}

// Each has as many hits for a query as tree/shape/uniform, which is the figure to compare it with.
void AddTreeShapes(Workloads& all) {
  // Returns the radius case.
  const auto add = [&](const std::string& shape, const Cloud& cloud, double radius,
                       const test::Distribution& queries = nullptr) -> Workload& {
    const std::string prefix = "tree/shape/" + shape;
    all.push_back(Build(prefix + "/build", cloud));
    all.emplace_back(Nearest(prefix + "/k16", cloud, 16)).draw_queries = queries;
    all.emplace_back(Within(prefix + "/list", cloud, radius)).draw_queries = queries;
    return all.back();
  };
  constexpr double kShare = static_cast<double>(kHits) / kTreeRows;

  add("uniform", Cube(), kUniformRadius);
  // No one radius suits queries from afar, so each gets its own. Sending the radii takes time too:
  // compare far/list with uniform/list-each.
  all.emplace_back(Within("tree/shape/uniform/list-each", Cube(), 0)).hits_each = kHits;
  add("far", Cube(), 0, Sphere(10)).hits_each = kHits;

  add("surface", {"surface", Sphere(0.5), kTreeRows, 3}, std::sqrt(kShare));
  add("line", {"line", Line, kTreeRows, 3}, kShare / 2);
  add("utm", {"utm", Utm, kTreeRows, 3, DataType::kFloat64}, 100 * kUniformRadius);
  add("outlier", {"outlier", test::Outlier, kTreeRows, 3}, kUniformRadius, test::Uniform);

  // A ball that touches the heap holds half the set. So `list` keeps its queries clear of the heap,
  // while `k16` and `capped`, whose answers are bounded, put half of theirs on it.
  const Cloud identical = {"identical", HalfIdentical, kTreeRows, 3};
  const double radius = kUniformRadius * std::cbrt(2);
  add("identical", identical, radius).draw_queries = UniformClearOfHeap(1.01 * radius);
  all.emplace_back(Within("tree/shape/identical/capped", identical, radius, Goal::kList))
      .reach.limit = kHits;
}

void AddLargeTrees(Workloads& all) {
  const Cloud cloud = Cube(10 * kTreeRows);
  all.push_back(Build("tree/150M/build", cloud));
  all.push_back(Nearest("tree/150M/k16", cloud, 16));
  all.push_back(Within("tree/150M/list", cloud, kUniformRadius / std::cbrt(10)));
  all.push_back(Nearest("tree/200M-float64/k16", Cube(200 * kMillion, DataType::kFloat64), 16));
}

// The measurements behind Device::TreeCrossover.
void AddCrossover(Workloads& all, const Cloud& cloud, const char* size) {
  for (const auto& [name, kind, other] :
       {std::tuple("euclidean", MetricKind::kEuclidean, Path::kScan),
        std::tuple("cityblock", MetricKind::kCityblock, Path::kDirect)}) {
    for (const Path path : {Path::kTree, other}) {
      for (const int64_t m : {1, 10'000}) {
        all.push_back({.id = absl::StrCat("crossover/", name, "/d", cloud.dim, "/n", size, "/m", m,
                                          path == Path::kTree ? "/tree" : "/other"),
                       .cloud = cloud,
                       .space = {{kind}},
                       .path = path,
                       .queries = m,
                       .reach = {.limit = 10}});
      }
    }
  }
}

}  // namespace

Workloads AllWorkloads() {
  Workloads all;
  AddScans(all);
  AddTiles(all);
  AddSums(all);
  AddTrees(all);
  AddTreeMetrics(all);
  AddTreeShapes(all);
  AddLargeTrees(all);
  AddCpuPeers(all);
  for (const int dim : {2, 3, 4, 5, 6, 7, 8, 10, 12, 16}) {
    AddCrossover(all, Gaussian(10'000, dim), "10k");
    AddCrossover(all, Gaussian(kMillion, dim), "1M");
  }
  return all;
}

void Shrink(Workload& workload, int64_t factor) {
  workload.cloud.rows = kernels::CeilDiv(workload.cloud.rows, factor);
  workload.queries = kernels::CeilDiv(workload.queries, factor);
  if (workload.reach.max_distance < kernels::kInfinity) workload.hits_each = kHits;
}

}  // namespace vernier::benchmarks
