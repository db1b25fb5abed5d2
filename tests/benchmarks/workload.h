// What a benchmark measures.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "kernels/options.h"
#include "kernels/points.h"
#include "kernels/query.h"
#include "tests/support/generate.h"
#include "tests/support/oracle.h"

namespace vernier::benchmarks {

// How to generate a point set.
struct Cloud {
  // `name` stands for `draw`, which cannot be compared.
  friend bool operator==(const Cloud& a, const Cloud& b) {
    return a.name == b.name && a.rows == b.rows && a.dim == b.dim && a.type == b.type;
  }

  std::string name;
  test::Distribution draw;
  int64_t rows = 0;
  int dim = 0;
  kernels::DataType type = kernels::DataType::kFloat32;
};

enum class Figure : uint8_t {
  kSearch,         // Milliseconds to answer the queries.
  kBuild,          // Milliseconds to index the points.
  kSelfJoin,       // Milliseconds to index the points and then answer each as a query.
  kMatrix,         // Milliseconds for the matrix of the queries and the points, in their type.
  kSums,           // Milliseconds for the sum of each query's distances.
  kTotal,          // Milliseconds for the sum of all the distances.
  kFarthest,       // Milliseconds for each query's farthest point.
  kBytesPerPoint,  // On the device, index included.
  kSizeRatio,      // Those bytes, over the points' own.
  kNone,           // For a call that leaves the engine next to nothing to do.
};

struct Workload {
  std::string id;
  Figure figure = Figure::kSearch;

  Cloud cloud;
  test::Space space;
  kernels::Path path = kernels::Path::kAuto;
  bool portable = false;
  bool paired = false;    // For a matrix.
  double live_share = 1;  // Of the points, for a search.

  // A figure that times no queries still uses a few, to check the index.
  int64_t queries = 64;
  test::Distribution draw_queries;  // The cloud's, if null.
  kernels::Goal goal = kernels::Goal::kList;
  kernels::Reach reach = {.limit = 16};
  // If not 0, gives each query a radius of its own: the one that holds this many points. If the
  // goal lists nothing, all get the median of a few such radii.
  int64_t hits_each = 0;
};

using Workloads = std::vector<Workload>;

inline constexpr int64_t kMillion = 1'000'000;
inline constexpr int64_t kTreeQueries = 300'000;

inline Cloud Gaussian(int64_t rows, int dim, kernels::DataType type = kernels::DataType::kFloat32) {
  return {"gaussian", test::Gaussian, rows, dim, type};
}

inline Workload Nearest(std::string id, Cloud cloud, int64_t k, int64_t queries = kTreeQueries) {
  return {
      .id = std::move(id), .cloud = std::move(cloud), .queries = queries, .reach = {.limit = k}};
}

inline Workload Within(std::string id, Cloud cloud, double radius,
                       kernels::Goal goal = kernels::Goal::kListAndCount) {
  return {.id = std::move(id),
          .cloud = std::move(cloud),
          .queries = kTreeQueries,
          .goal = goal,
          .reach = {.max_distance = radius}};
}

inline Workload Build(std::string id, Cloud cloud, Figure figure = Figure::kBuild) {
  return {.id = std::move(id), .figure = figure, .cloud = std::move(cloud)};
}

// Those that share points are adjacent, so that a run generates and indexes them once.
Workloads AllWorkloads();
void AddScans(Workloads& all);
void AddCpuPeers(Workloads& all);
// Searches a file of raw float32 rows for its first ones, and Gaussian rows of the same shape.
void AddScansOfFile(Workloads& all, const std::string& path, int dim);

// Divides the numbers of points and queries by `factor`, and widens any radius to keep some hits.
void Shrink(Workload& workload, int64_t factor);

}  // namespace vernier::benchmarks
